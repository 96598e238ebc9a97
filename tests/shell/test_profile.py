import os
import sys

import pytest

from clai.core.errors import ClaiError
from clai.shell import probe, profile
from clai.shell.detection import Shell
from clai.shell.profile import BEGIN, END


@pytest.fixture
def path(home):
    return home / "profile"


@pytest.mark.parametrize(
    "content", [b"", b"a\r\nb\n", b"# caf\xe9\n", b"\xef\xbb\xbfa\n", b"# >>> clai >>>\nalias a=clai\n# <<< clai <<<\n"]
)
def test_other_bytes_survive_adding_replacing_and_removing(path, content):
    path.write_bytes(content)
    profile.put_block(path, "one\n", powershell=False)
    path.write_bytes(path.read_bytes() + b"later")
    profile.put_block(path, "two\n", powershell=False)
    assert path.read_bytes() == content + f"{BEGIN}\ntwo\n{END}\nlater".encode()
    profile.remove_block(path)
    assert path.read_bytes() == content + b"later"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_powershell_keeps_its_encoding_and_line_endings(path, encoding):
    path.write_bytes("\ufeff# é\r\nlast".encode(encoding))
    profile.put_block(path, "ü\n", powershell=True)
    assert path.read_bytes() == f"\ufeff# é\r\nlast\r\n{BEGIN}\r\nü\r\n{END}\r\n".encode(encoding)
    assert profile.read(path).block == "ü\n"


def test_a_new_powershell_profile_gets_one_mark(path):
    profile.put_block(path, "one\n", powershell=True)
    profile.put_block(path, "two\n", powershell=True)
    assert path.read_bytes() == f"\ufeff{BEGIN}\ntwo\n{END}\n".encode()


def test_a_powershell_profile_in_a_code_page_gets_no_mark(path):
    path.write_bytes(b"# caf\xe9\n")
    profile.put_block(path, "plain\n", powershell=True)
    assert path.read_bytes().startswith(b"# caf\xe9\n")


@pytest.mark.parametrize(
    "content",
    [
        *(text.encode() for text in (f"{BEGIN}\na\n", f"a\n{END}\n", f"{END}\n{BEGIN}\n", f"{BEGIN}\n{END}\n" * 2)),
        b"# caf\xe9\n",
        b"\xff\xfea",
        b"# SIG # Begin signature block\n",
    ],
)
def test_a_profile_that_cannot_be_changed_safely_is_left_alone(path, content):
    path.write_bytes(content)
    with pytest.raises(ClaiError):
        profile.put_block(path, "ü\n", powershell=True)
    assert path.read_bytes() == content


def test_a_link_stays_a_link_and_its_target_keeps_its_mode(path, work):
    target = work / "bashrc"
    target.write_text("mine\n")
    target.chmod(0o640)
    path.symlink_to(target)
    profile.put_block(path, "one\n", powershell=False)
    assert path.is_symlink()
    assert (profile.read(target).block, target.stat().st_mode & 0o777) == ("one\n", 0o640)
    assert os.listdir(work) == ["bashrc"]


def test_a_read_only_profile_is_not_replaced(path):
    path.touch(0o444)
    with pytest.raises(ClaiError, match="read-only"):
        profile.put_block(path, "one\n", powershell=False)


def test_on_macos_bash_uses_the_first_login_profile_that_exists(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert probe.profile_of(Shell("bash", "bash")) == home / ".bash_profile"
    for name in (".profile", ".bash_login", ".bash_profile"):
        (home / name).touch()
        assert probe.profile_of(Shell("bash", "bash")) == home / name
