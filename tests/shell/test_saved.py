import pytest

from clai import __version__
from clai.shell import saved


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_an_upgrade_rewrites_the_scripts_for_the_same_executable(shell, monkeypatch):
    saved.save(shell, "/opt/it's\né/clai")
    saved.on_path(shell).write_text("old")
    saved.refresh()
    assert saved.on_path(shell).read_text() == "old"
    monkeypatch.setattr(saved, "__version__", f"{__version__}.1")
    saved.refresh()
    assert saved.stamp(shell) == (f"{__version__}.1", "/opt/it's\né/clai")
    assert "_clai_run" in saved.on_path(shell).read_text(encoding="utf-8")


def test_refreshing_creates_nothing(home):
    saved.refresh()
    assert not list(home.iterdir())


@pytest.mark.parametrize("content", [b"", b"\xff", b"# []", b"# {}"])
def test_a_damaged_script_is_left_for_setup(content):
    saved.save("zsh", "clai")
    saved.pinned("zsh").write_bytes(content)
    saved.refresh()
    assert saved.pinned("zsh").read_bytes() == content
