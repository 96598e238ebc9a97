import shutil
from pathlib import Path

import pytest

from clai.core.errors import ClaiError, Kind
from clai.runner.bash import find, find_on_windows

STUBS = ["Windows/System32/bash.exe", "Local/Microsoft/WindowsApps/bash.exe"]


def windows(root, programs):
    for program in programs:
        (root / program).parent.mkdir(parents=True, exist_ok=True)
        (root / program).touch()
    on_path = [str((root / program).parent) for program in programs if "Git/bin" not in program]
    return {"PATH": ";".join(on_path), "PROGRAMFILES": str(root / "Programs"), "LOCALAPPDATA": str(root / "Local")}


def test_the_setting_beats_the_path(home):
    (home / "mine").symlink_to(shutil.which("bash"))
    assert find("~/mine") == home / "mine"
    assert find("") == Path(shutil.which("bash"))


@pytest.mark.parametrize("configured", ["", "~/missing", "~"])
def test_a_missing_bash_is_explained(configured, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(ClaiError) as caught:
        find(configured)
    assert caught.value.kind is Kind.SHELL


@pytest.mark.parametrize(
    "programs",
    [
        ["Programs/Git/bin/bash.exe"],
        ["Local/Programs/Git/bin/bash.exe"],
        ["D/Git/cmd/git.exe", "D/Git/bin/bash.exe"],
        ["D/Git/usr/bin/bash.exe", "D/Git/mingw64/bin/git.exe", "D/Git/bin/bash.exe"],
        ["msys64/usr/bin/bash.exe"],
    ],
)
def test_windows_gets_git_bash_although_wsl_is_first_on_the_path(programs, tmp_path):
    assert find_on_windows(windows(tmp_path, STUBS + programs)) == tmp_path / programs[-1]


def test_wsl_alone_will_not_do(tmp_path):
    with pytest.raises(ClaiError, match="Git Bash"):
        find_on_windows(windows(tmp_path, STUBS))
