import os
import subprocess
import time

import pytest

from clai.context.examples import bank, searches

DAY = 24 * 60 * 60
FILES = {
    "top.log": (10, 0),
    "kit/big.log": (3_000_000, 0),
    "kit/old.log": (20, 40),
    "kit/deep/old.txt": (2000, 40),
    "kit/deep/void.txt": (0, 0),
}


@pytest.fixture
def tree(work):
    for name, (size, days) in FILES.items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text("x" * size, encoding="utf-8")
        os.utime(work / name, (time.time() - days * DAY,) * 2)
    return work


def composed(asked):
    return searches.compose(bank.read(asked), "GNU")


def run(asked):
    search = composed(asked)
    assert search.likeness == 1
    return subprocess.run(["bash", "-c", search.command], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("asked", "printed"),
    [
        ("find log files in kit older than 2 weeks", ["kit/old.log"]),
        ("files under kit larger than 1MB", ["kit/big.log"]),
        ("find .txt files smaller than 1MB", ["./kit/deep/old.txt", "./kit/deep/void.txt"]),
        ("count the non-empty files in kit", ["3"]),
        ("find log files, excluding the kit folder", ["./top.log"]),
        ("find the largest file under kit", ["3000000 kit/big.log"]),
    ],
)
def test_conditions_combine(tree, asked, printed):
    assert sorted(run(asked).splitlines()) == printed


@pytest.mark.parametrize(
    ("asked", "gone"),
    [
        ("delete the log files in kit that are older than 30 days", {"kit/old.log"}),
        ("delete all log files here", {"top.log"}),
        ("delete all log files here recursively", {"top.log", "kit/big.log", "kit/old.log"}),
    ],
)
def test_a_deletion_takes_no_more_than_was_asked(tree, asked, gone):
    assert composed(asked).changes
    run(asked)
    assert {name for name in FILES if not (tree / name).exists()} == gone


@pytest.mark.parametrize(
    "asked", ["list files", "delete the file notes.txt", "find files in kit named '$(id)'", "find 7 files in kit"]
)
def test_nothing_is_composed_without_a_place_for_every_name(tree, asked):
    assert composed(asked) is None


def test_words_that_are_not_understood_make_a_search_less_alike(tree):
    assert composed("find log files in kit that nobody needs").likeness < 0.7


@pytest.mark.parametrize("asked", ["delete the log files in kit that nobody needs", "find log files, but never ours"])
def test_a_change_or_a_negation_that_is_not_understood_is_not_whole(tree, asked):
    assert not composed(asked).is_whole
