"""The scripts and their quoting, judged by the shells themselves."""

import subprocess
import sys

import pytest

from clai.shell import scripts
from clai.shell.quoting import quote
from tests.support.programs import require

AWKWARD = ["", "''", "it's", "a\\", "\\'", '"$HOME" `id` $(id) (id) !! *', "\u2018a\u2019 \u201ab\u201b", "a\nb"]


def output(shell, script):
    plain = {"bash": [], "zsh": ["-f"], "fish": ["--no-config"], "pwsh": ["-NoProfile"]}[shell]
    done = subprocess.run([require(shell), *plain, "-c", script], capture_output=True, encoding="utf-8", input="")
    assert done.stderr == ""
    return done.stdout


def shell_init(*words):
    return subprocess.run([sys.executable, "-m", "clai", "shell-init", *words], capture_output=True, encoding="utf-8")


@pytest.fixture
def echo(tmp_path):
    """Stands in for clai, and shows the words that it was given."""
    path = tmp_path / "it's $an echo"
    path.write_text('#!/bin/sh\nprintf "<%s>" "$@"\n')
    path.chmod(0o700)
    return str(path)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "pwsh"])
def test_quoted_text_arrives_unchanged(shell, echo):
    words = " ".join(quote(shell, text) for text in [echo, *AWKWARD])
    assert output(shell, f"& {words}" if shell == "pwsh" else words) == "".join(f"<{text}>" for text in AWKWARD)


@pytest.mark.parametrize("shell", scripts.SHELLS)
def test_shell_init_prints_the_script(shell):
    done = shell_init(shell)
    assert (done.returncode, done.stdout) == (0, scripts.render(shell))
    assert "_clai_run" in done.stdout
    assert "@CLAI_EXECUTABLE@" not in done.stdout


@pytest.mark.parametrize("words", [[], ["tcsh"]])
def test_a_missing_or_unknown_shell_is_wrong_usage(words):
    done = shell_init(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert "bash, zsh, fish, pwsh" in done.stderr


def test_the_bash_script_passes_shellcheck():
    done = subprocess.run([require("shellcheck"), "-"], input=scripts.render("bash"), capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def typed(shell, echo, line):
    script = quote(shell, scripts.render(shell, executable=echo))
    aliases = "shopt -s expand_aliases" if shell == "bash" else ":"
    return output(
        shell, f"set -euC; {aliases}; eval {script}; eval {script}; alias ask=clai; eval {quote(shell, line)}"
    )


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("clai 3 * pi? [ab] */*", "<3><*><pi?><[ab]><*/*>"),
        ("ask 3 * pi; echo *", "<3><*><pi>a pie\n"),
        ("echo in | clai * | cat", "<*>"),
        ("true || clai *; false || clai ?", "<?>"),
        ('echo "$(clai *)" `clai ?`', "<*> <?>\n"),
        ("A=1 clai * 2>&1", "<*>"),
        ("clai is * > out; cat out", "<is><*>"),
        ("""v='b c'; clai "it's $v" 'a  *' \\* "${v}"* {1,2}* ''""", "<it's b c><a  *><*><b c*><1*><2*><>"),
        (": > log; clai * $(echo once >> log; echo x) y; cat log", "<*><x><y>once\n"),
        ("clai * '$(touch made)' 'a\nb'; echo *", "<*><$(touch made)><a\nb>a pie\n"),
        ("set -- one; clai * $1", "<*><one>"),
        ("IFS=:; clai a * b", "<a><*><b>"),
    ],
)
def test_wildcards_arrive_as_typed_wherever_clai_stands(shell, echo, work, line, expected):
    (work / "a").touch()
    (work / "pie").touch()
    assert typed(shell, echo, line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("shopt -s nullglob; clai why?; clai a b? c", "<why?><a><b?><c>"),
        ("set -f; clai *; echo /*", "<*>/*\n"),
        ("trap 'clai in a trap' EXIT; clai a *", "<a><*><in><a><trap>"),
        ("trap 'echo mine' INT; clai a; trap -p INT", "<a>trap -- 'echo mine' SIGINT\n"),
        ("TMPDIR=/missing; clai a", "<a>"),
    ],
)
def test_bash_keeps_its_options_and_traps(echo, work, line, expected):
    assert typed("bash", echo, line) == expected


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_files_are_ignored_without_ready(shell, tmp_path, work):
    unfinished = tmp_path / "unfinished"
    unfinished.write_text('#!/bin/sh\nprintf / > "$CLAI_HANDOFF/folder"; exit 7\n')
    unfinished.chmod(0o700)
    assert typed(shell, str(unfinished), "clai || echo $? $PWD") == f"7 {work}\n"
