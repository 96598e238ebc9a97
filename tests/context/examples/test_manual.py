import sys

import pytest

from clai.context.examples import bank, manual, nearest
from clai.context.examples.example import Example
from tests.support.manuals import install, page

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX programs and manuals")

PAGES = {
    "fold": ".SH NAME\nfold \\- wrap lines\n.SH OPTIONS\n"
    + page("-s, --spaces", "-w, --width=WIDTH", "-o, --output=FILE", "-d, --delete", "--help"),
    "nproc": '.Sh NAME\n.Nm nproc\n.Nd Count "ready" processors, $(id)\n.Sh SYNOPSIS\n.Nm\n',
    "rmdir": ".SH NAME\nrmdir \\- drop bare folders\n",
    "uptime": None,
    "who": ".SH OPTIONS\nIt has no summary.\n",
}


def forget():
    for module in (manual, bank):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch, work):
    for name, source in PAGES.items():
        install(tmp_path / "prefix", name, source)
    monkeypatch.setenv("PATH", str(tmp_path / "prefix/bin"))
    forget()
    yield
    forget()


def commands(asked):
    return [example.command for example in nearest.examples(asked, "GNU")]


def test_each_installed_program_with_a_summary_gives_an_example_in_plain_words():
    assert list(manual.examples()) == [
        Example("count ready processors id", "nproc", changes=False),
        Example("wrap lines essay.txt", "fold essay.txt", changes=False),
        Example("drop bare folders drafts", "rmdir drafts", changes=True),
    ]


@pytest.mark.parametrize(
    ("asked", "command"),
    [
        ("wrap memo.txt", "fold memo.txt"),
        ("wrap memo.txt at spaces", "fold -s memo.txt"),
        ("wrap memo.txt to a width of 33", "fold -w 33 memo.txt"),
    ],
)
def test_an_option_is_added_when_the_request_has_its_long_name(asked, command):
    assert commands(asked)[0] == command


@pytest.mark.parametrize("asked", ["wrap memo.txt to its width", "wrap memo.txt as output", "wrap memo.txt, delete"])
def test_an_option_that_lacks_its_value_or_would_change_things_is_not_added(asked):
    assert [command for command in commands(asked) if command.startswith("fold")] == ["fold memo.txt"]
