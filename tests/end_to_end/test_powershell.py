"""The integration in a real PowerShell. It starts slowly, so each session checks several things."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from clai.shell import scripts
from tests.support.programs import require
from tests.support.terminal import Terminal

ASK = "execute command?"
LOAD = "clai shell-init pwsh | Out-String | Invoke-Expression"
HOTKEYS = {"Emacs": "\x18\x01", "Vi": "\x18\x01", "Windows": "\x1bo"}
PROFILE = """
Set-StrictMode -Version Latest
Set-PSReadLineOption -PredictionSource None -BellStyle None
function global:prompt { "PS$((Get-History | Measure-Object).Count)>" }
"""


class PowerShell(Terminal):
    """Its prompt counts the lines that have run, so a test can wait for the next one."""

    def __init__(self, work):
        argv = [require("pwsh"), "-NoLogo", "-NoProfile", "-NoExit", "-Command", PROFILE + LOAD]
        super().__init__(argv, cwd=work, columns=200)
        self._numbers = itertools.count(1)
        self.next_prompt()

    def next_prompt(self, holding=""):
        self.prompt = f"PS{next(self._numbers)}>"
        self.wait_for_line(holding)

    def wait_for_line(self, text):
        self.wait_for_last_line(self.prompt + text)

    def start(self, line):
        self.type(line)
        self.wait_for_line(line)
        self.enter()

    def run(self, line):
        """What the line printed."""
        before = self.prompt + line
        self.start(line)
        self.next_prompt()
        return self.text.rpartition(before)[2].removesuffix(self.prompt).strip()

    def answer(self, line, key, holding=""):
        asked = self.text.count(ASK)
        self.start(line)
        self.wait_for(ASK, count=asked + 1)
        self.enter(key)
        self.next_prompt(holding)

    def clear_line(self):
        self.type("\x7f" * len(self.text.rpartition(self.prompt)[2]))
        self.wait_for_line("")


@pytest.fixture
def temporary(tmp_path):
    folder = tmp_path / "temporary"
    folder.mkdir()
    return folder


@pytest.fixture(autouse=True)
def no_calls_home(monkeypatch):
    monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
    monkeypatch.setenv("POWERSHELL_UPDATECHECK", "Off")


@pytest.fixture
def shell(clai, model, temporary, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("PATH", str(Path(clai.path).parent), prepend=os.pathsep)
    with PowerShell(clai.work) as powershell:
        yield powershell
        assert not list(temporary.glob("clai*"))
        assert powershell.run('"$($Error.Count) errors $Error$(Get-ChildItem env:CLAI_*)"') == "0 errors"


def last_request(model):
    return model.requests[-1].body["messages"][-1]["content"]


def test_words_options_and_pipes_reach_clai(clai, model, shell):
    (clai.work / "a").touch()
    words = "is 3 * 007 ? -v -e -a:b 1.10 1kb a,b c, d -- -c:d é"
    quoted = """'say "a b" c:\\x y\\' '$(ni made)'"""
    for passing in ("Legacy", "Standard"):
        shell.run(f"$PSNativeCommandArgumentPassing = '{passing}'")
        model.reply("echo fine")
        assert shell.run(f"clai --print {words} {quoted} 2>$null") == "echo fine"
        assert last_request(model) == f'{words} say "a b" c:\\x y\\ $(ni made)'

    model.reply("echo fine")
    shell.run("_clai_alias computer")
    assert shell.run("computer --print -- --version 2>$null | % ToUpper") == "ECHO FINE"
    assert last_request(model) == "--version"

    model.reply("cat; exit 7")
    assert shell.run("$out = 'é', 'b' | clai --yes --stdin repeat 2>$null; \"$out $LASTEXITCODE\"").endswith("é b 7")


def test_the_shell_follows_what_clai_did(clai, model, shell, temporary):
    folder = clai.work / "it's [a] $(ni made)"
    folder.mkdir()
    model.reply("cd it*")
    shell.answer("clai go there", "y")
    shell.press("up")
    shell.wait_for_line("cd it*")
    shell.clear_line()
    assert shell.run("Split-Path -Leaf $PWD") == folder.name

    model.reply("echo 'é b' > handed")
    shell.answer("clai write it", "t", holding="bash -o errexit -o pipefail -c 'echo ''é b'' > handed'")
    assert not (folder / "handed").exists()
    shell.enter()
    shell.next_prompt()
    assert (folder / "handed").read_text(encoding="utf-8") == "é b\n"

    model.reply("touch interrupted")
    shell.start("clai touch it")
    shell.wait_for(ASK, count=3)
    assert len(list(temporary.glob("clai*"))) == 1
    shell.press("ctrl-c")
    shell.next_prompt()
    assert not list(clai.work.rglob("made"))


def test_fix_is_given_the_last_failure(model, shell):
    shell.run("sh -c 'touch a; exit 42'")
    model.reply("touch repaired")
    shell.start("clai fix")
    shell.wait_for("run it again")
    shell.enter("n")
    shell.wait_for("touch repaired")
    shell.wait_for(ASK)
    shell.enter("n")
    shell.next_prompt()
    assert "sh -c 'touch a; exit 42'" in last_request(model)
    assert "42" in last_request(model).replace("exit 42'", "")

    shell.run("sh -c 'exit 3'; clai fix")
    assert len(model.requests) == 1

    shell.run("no-such-program")
    model.reply("touch other")
    shell.answer("clai fix", "n")
    assert "127" in last_request(model)
    shell.run("$Error.Clear()")


def test_the_hotkey_works_in_every_edit_mode(clai, model, shell):
    request = """what's "in *" here?"""
    for count, (mode, hotkey) in enumerate(HOTKEYS.items(), start=1):
        shell.run(f"Set-PSReadLineOption -EditMode {mode}; {LOAD}")
        model.reply("uname")
        shell.type(request + hotkey)
        shell.wait_for_line("uname")
        assert last_request(model) == request
        assert shell.text.count("read-only") == count
        shell.clear_line()

    shell.run(f"$CLAI_HOTKEY = 'Ctrl+o'; {LOAD}")
    model.fail(400, {"error": {"message": "not today"}})
    shell.type(request + "\x0f")
    shell.wait_for("not today")
    shell.wait_for_line(request)

    model.reply("cat {{name}}", variables=[{"name": "name", "prompt": "Which file"}])
    shell.press("ctrl-o")
    shell.wait_for("Which file")
    shell.press("ctrl-c")
    shell.wait_for_line(request)
    shell.clear_line()

    bound = "@(Get-PSReadLineKeyHandler | ? Function -eq clai).Count"
    assert shell.run(f"Set-PSReadLineOption -EditMode Vi; {LOAD}; {bound}") == "2"
    assert shell.run(f"Set-PSReadLineOption -EditMode Emacs; $CLAI_HOTKEY = ''; {LOAD}; {bound}") == "0"


def test_tab_completes_flags_builtins_and_files(clai, shell):
    (clai.work / "zebra.txt").touch()
    shell.run("_clai_alias computer")
    for typed, completed in [
        ("clai --prin", "clai --print"),
        ("computer doct", "computer doctor"),
        ("clai shell-init pw", "clai shell-init pwsh"),
        ("clai show zeb", "clai show ./zebra.txt"),
    ]:
        shell.type(typed + "\t")
        shell.wait_for_line(completed)
        shell.clear_line()


def test_a_script_can_load_it_twice_and_call_an_oddly_placed_clai(clai):
    executable = clai.work / "it's [é] $x" / "clai"
    executable.parent.mkdir()
    shutil.copy(clai.path, executable)
    script = clai.work / "script.ps1"
    integration = scripts.render("powershell", executable=str(executable))
    call = "clai --check rm a\nclai --no-such-option\nexit $LASTEXITCODE"
    script.write_text("Set-StrictMode -Version Latest\n" + integration * 2 + call, encoding="utf-8")
    argv = [require("pwsh"), "-NoProfile", "-NonInteractive", "-File", script]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert "danger zone" in done.stdout.lower()
    assert "script.ps1" not in done.stderr
    assert done.returncode == 2
