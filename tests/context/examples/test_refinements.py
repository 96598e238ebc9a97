import pytest

from clai.context.examples import nearest


def first(asked):
    return nearest.examples(asked, "GNU")[0]


@pytest.mark.parametrize(
    ("asked", "command"),
    [
        ("search boot.log for 'oops' in any case, with 2 lines of context", "grep -C 2 -i 'oops' boot.log"),
        ("how many files are tracked by git", "git ls-files | wc -l"),
        ("list the git tags that mention 'rc'", "git tag | grep -i 'rc'"),
        ("copy memo.txt to /opt/kit without overwriting", "cp -n memo.txt /opt/kit"),
    ],
)
def test_options_and_last_steps_are_added(asked, command):
    assert first(asked).command.rstrip("/") == command


def test_saving_the_output_makes_an_example_a_change():
    example = first("list the git remotes and save the output to remotes.txt")
    assert (example.command, example.changes) == ("git remote -v > remotes.txt", True)


def test_text_that_bash_would_read_is_not_added():
    assert not any("$(" in example.command for example in nearest.examples("git tags matching '$(id)'", "GNU"))
