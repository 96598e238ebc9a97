import pytest
from hypothesis import given
from hypothesis import strategies as st

from clai.core.text import visible
from clai.ui import command


def marked(cmd, wanted):
    return [segment.text for segment in command.draw(cmd) if segment.style and wanted(segment.style)]


@given(
    st.text(st.sampled_from(" \n\t\r\x1b\u202e'\"\\$(){}<>|&;#`=-a1é"), max_size=39).filter(lambda c: "\n" * 6 not in c)
)
def test_colouring_keeps_every_character_and_dims_none(cmd):
    assert "".join(segment.text for segment in command.draw(cmd)) == visible(cmd)
    assert not marked(cmd, lambda style: style.dim or style.conceal)


@pytest.mark.parametrize(
    ("cmd", "programs"),
    [
        ("ls -l | sort; echo $(date) done", ["ls", "sort", "echo", "date"]),
        ("LC_ALL=C sudo rm a 2>&1 b", ["sudo", "rm"]),
        ("echo 'a; b' \\\n c # d; e", ["echo"]),
        ("cat <<'END'\nit's text\nEND\nrm a", ["cat", "rm"]),
    ],
)
def test_programs_are_bold(cmd, programs):
    assert marked(cmd, lambda style: style.bold and not style.color) == programs


@pytest.mark.parametrize(
    ("cmd", "spelled"),
    [
        ("rm a #\r\x1b[2Kls \u202e", ["<\\r><\\e>", "<U+202E>"]),
        ("ls" + " " * 300 + "; rm a", ["<300 spaces>"]),
        ("echo '<\\r>' é", []),
    ],
)
def test_only_what_was_hidden_stands_out(cmd, spelled):
    assert marked(cmd, lambda style: style.reverse) == spelled


def test_what_the_encoding_lacks_is_named_rather_than_shown_as_a_wildcard():
    assert "".join(segment.text for segment in command.draw("rm é→", "latin-1")) == "rm é<U+2192>"
