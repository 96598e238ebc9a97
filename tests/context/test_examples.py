import subprocess

import pytest

from clai.context import examples, wishes
from clai.core.risk import Risk
from clai.safety import judge


def commands(request, tools="GNU"):
    return [example.command for example in examples.nearest(request, tools)]


def test_every_example_is_valid_bash():
    script = "\n".join(example.command for example in examples.bank())
    assert subprocess.run(["bash", "-n"], input=script, text=True, check=False).returncode == 0


def test_no_example_that_is_filed_as_harmless_changes_anything(work):
    harmless = [example.command for example in examples.bank() if not example.changes]
    assert [cmd for cmd in harmless if judge.judge(cmd, work).risk in {Risk.REVERSIBLE, Risk.DANGER}] == []


@pytest.mark.parametrize(
    ("asked", "command"),
    [
        ("display the last 4 lines of boot.log", "tail -n 4 boot.log"),
        ("locate empty directories in /opt/kit", "find /opt/kit -type d -empty"),
        ("how many words does memo.txt have", "wc -w memo.txt"),
    ],
)
def test_the_nearest_example_takes_the_users_names(asked, command):
    assert commands(asked)[0] == command


def test_examples_suit_the_machines_tools():
    asked = "replace 'a' with 'b' in memo.txt"
    assert commands(asked, "GNU")[0] == "sed -i 's/a/b/g' memo.txt"
    assert commands(asked, "BSD")[0] == "sed -i '' 's/a/b/g' memo.txt"


def test_an_example_needs_its_program(monkeypatch, work):
    monkeypatch.setenv("PATH", str(work))
    assert commands("display the last 4 lines of boot.log") == []


@pytest.mark.parametrize("text", ["$(id)", "a;b", "it's", "-rf"])
def test_text_that_bash_would_read_never_enters_an_example(text):
    found = commands(f'search for "{text}" in boot.log')
    assert found
    assert not any(text in command for command in found)


@pytest.mark.parametrize(
    ("asked", "only_looks"),
    [
        ("find empty files", True),
        ("show the archive", True),
        ("Lists 'remove me'", True),
        ("find empty files and delete them", False),
        ("recursively removes logs", False),
    ],
)
def test_looking_is_told_from_changing(asked, only_looks):
    assert wishes.only_looks(asked) is only_looks
    assert not (only_looks and any(example.changes for example in examples.nearest(asked, "GNU")))


def test_a_forgotten_last_step_is_noticed():
    assert wishes.unmet("show the logs, sorted", "cat *.log")
    assert not wishes.unmet("show the logs, sorted", "cat *.log | sort")
