import os

import pytest

from clai.shell.handoff import Handoff


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "handoff"
    folder.mkdir(mode=0o700)
    monkeypatch.setenv("CLAI_HANDOFF", str(folder))
    monkeypatch.setenv("CLAI_HANDOFF_SHELL", "bash")
    monkeypatch.setenv("CLAI_HANDOFF_MODE", "prompt")
    return folder


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.iterdir()}


@pytest.mark.parametrize(("status", "number"), [("2", 2), ("-1", -1), ("", None), ("oops", None)])
def test_the_variables_are_read_and_kept_from_children(folder, monkeypatch, status, number):
    monkeypatch.setenv("CLAI_LAST_COMMAND", "gti status")
    monkeypatch.setenv("CLAI_LAST_STATUS", status)
    assert Handoff.from_environment() == Handoff(folder, "bash", "prompt", "gti status", number)
    assert not [name for name in os.environ if name.startswith("CLAI_")]


@pytest.mark.parametrize("fault", ["shared", "missing", "link", "file", "foreign", "shell"])
def test_only_a_private_folder_of_our_own_is_used(folder, monkeypatch, fault):
    other = folder.with_name("other")
    if fault == "shared":
        folder.chmod(0o750)
    elif fault == "foreign":
        monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    elif fault == "shell":
        monkeypatch.setenv("CLAI_HANDOFF_SHELL", "tcsh")
    else:
        folder.rename(other)
        if fault == "link":
            folder.symlink_to(other)
        if fault == "file":
            folder.touch(mode=0o600)
    assert Handoff.from_environment() is None
    assert "CLAI_HANDOFF" not in os.environ


def test_everything_is_left_as_private_data(folder):
    handoff = Handoff(folder, "zsh", "prompt")
    handoff.remember("date")
    handoff.remember("echo 'é\n2'")
    handoff.enter("/first")
    handoff.enter("/$(second)")
    assert handoff.offer("top")
    assert "ready" not in contents(folder)
    handoff.finish()
    assert contents(folder) == {
        "history.1": "date",
        "history.2": "echo 'é\n2'",
        "folder": "/$(second)",
        "prompt": "bash -o errexit -o pipefail -c 'top'",
        "ready": "",
    }
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}


@pytest.mark.parametrize("cmd", ["", "a\nb", "a\tb", "a\x1b[2K", "a\u202eb", "a\udcff", "é" * 32769], ids=range(7))
def test_what_cannot_be_reviewed_on_a_prompt_is_not_offered(folder, cmd):
    assert not Handoff(folder, "bash", "prompt").offer(cmd)
    assert contents(folder) == {}


def test_nothing_is_offered_without_a_prompt(folder):
    assert not Handoff(folder, "bash").offer("top")


def test_a_file_that_is_already_there_is_neither_replaced_nor_vouched_for(folder):
    (folder / "prompt").write_text("planted")
    handoff = Handoff(folder, "bash", "prompt")
    assert not handoff.offer("top")
    handoff.finish()
    assert contents(folder) == {"prompt": "planted"}


@pytest.mark.parametrize(
    ("shell", "cmd", "unwrapped"),
    [
        ("bash", "for a in *; do echo $a; done", True),
        ("zsh", "export A=1", True),
        ("fish", "find . -name '*.py' | wc -l", True),
        ("fish", "ls *.py", False),
        ("fish", "export A=1", False),
        ("fish", "A=1 make", False),
        ("fish", r"grep 'a\\b' c", False),
        ("fish", 'grep "$A" c', False),
        ("pwsh", "du -sh docs | sort -h", True),
        ("pwsh", "cut -d, -f1,2 a", False),
        ("pwsh", "echo a b", False),
        ("pwsh", "cc -o.a b", False),
    ],
)
def test_the_hotkey_leaves_a_command_unwrapped_where_it_means_the_same(folder, shell, cmd, unwrapped):
    assert Handoff(folder, shell, "hotkey").offer(cmd)
    assert contents(folder)["prompt"].startswith(cmd if unwrapped else "bash -o errexit")


def test_a_change_to_the_shell_is_not_offered_to_one_that_cannot_read_it(folder):
    assert not Handoff(folder, "fish", "prompt").offer("source .venv/bin/activate", bare=True)
