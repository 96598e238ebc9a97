"""The integration in real fish 3 and fish 4, as a user at the prompt meets it."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.programs import require
from tests.support.terminal import Terminal

ASK = "execute command?"
HOTKEY = "\x18\x01"
PROFILE = """
set -g fish_greeting
set -g fish_autosuggestion_enabled 0
set -g turn 0
function count_turn --on-event fish_postexec; set -g turn (builtin math $turn + 1); end
function fish_mode_prompt; end
function fish_prompt; builtin printf 'above\\n%s:%s>' $turn $status; end
"""
WRAPPED = ("abbr", "bind", "cd", "commandline", "complete", "contains", "history", "mktemp", "rm")


class Fish(Terminal):
    """Each prompt has two lines and ends in `TURN:STATUS>`, so that a test knows when a line has finished."""

    turn = 0

    def wait_for_prompt(self, line="", status=0):
        self.wait_for_last_line(f"{self.turn}:{status}>{line}")

    def start(self, line):
        self.turn += 1
        self.enter(line)

    def run(self, line, status=0):
        self.start(line)
        self.wait_for_prompt(status=status)

    def answer(self, line, key):
        asked = self.text.count(ASK)
        self.start(line)
        self.wait_for(ASK, count=asked + 1)
        self.enter(key)


@pytest.fixture(params=["fish", "fish4"])
def program(request):
    return require(request.param)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary files"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def fish(program, clai, home, temporary, monkeypatch):
    """Starts fish with the user's own lines, and then the integration, in its profile."""
    monkeypatch.setenv("PATH", str(Path(clai.path).parent), prepend=os.pathsep)
    # Without these folders, fish's first start sets off a background parse of every manual page.
    for parent in (".local/share", ".cache"):
        (home / parent / "fish" / "generated_completions").mkdir(parents=True)
    profile = home / ".config" / "fish" / "config.fish"
    profile.parent.mkdir(parents=True)
    with ExitStack() as shells:

        def start(own_lines=""):
            profile.write_text(f"{PROFILE}{own_lines}\nclai shell-init fish | source\n", encoding="utf-8")
            shell = shells.enter_context(Fish([program], cwd=clai.work))
            shell.wait_for_prompt()
            return shell

        yield start


def is_fish_3(program):
    return " 3." in subprocess.check_output([program, "--version"], text=True)


def handoffs(temporary):
    return list(temporary.glob("clai.*"))


def last_request(model):
    return model.requests[-1].texts[-1]


def test_typed_wildcards_reach_clai_and_still_expand_elsewhere(fish, program, model, work):
    (work / "a.txt").touch()
    shell = fish()
    shell.run("clai shell-init fish | source; _clai_alias computer")
    # fish 3 expands no abbreviation in a word that touches the `;`.
    gap = " " if is_fish_3(program) else ""
    for line, request in [
        (f"clai are *.txt and *.none here?{gap}; true", "are *.txt and *.none here?"),
        ("true; computer is 'a * b' or \\* or (echo *.txt) ok?", "is a * b or * or a.txt ok?"),
    ]:
        model.reply(info="Yes.")
        shell.run(line)
        assert last_request(model) == request
    shell.run("echo found *.txt")
    assert "found a.txt" in shell.text


def test_the_shell_follows_cd_and_cd_minus_leads_back(fish, model, work, temporary):
    folder = work / "it's (touch evaluated) $HOME *"
    folder.mkdir()
    model.reply("cd it*")
    shell = fish()
    shell.run("clai --yes go to the folder")
    shell.run("touch inside; cd -; touch outside")
    assert [path.name for path in folder.iterdir()] == ["inside"]
    assert {path.name for path in work.iterdir()} == {folder.name, "outside"}
    assert not handoffs(temporary)


def test_up_recalls_the_command_where_fish_can_append_to_history(fish, program, model):
    model.reply("echo 'a  b' && echo done")
    shell = fish()
    shell.answer("clai say it", "y")
    shell.wait_for_prompt()
    shell.press("up")
    shell.wait_for_prompt("clai say it" if is_fish_3(program) else "echo 'a  b' && echo done")


def test_t_puts_the_command_on_the_next_prompt_without_running_it(fish, model, work, temporary):
    model.reply("""x='a\\b'; printf %s "$x" >made""")
    shell = fish()
    shell.answer("clai make a file", "t")
    shell.wait_for("1:0>bash -o errexit -o pipefail -c ")
    assert not (work / "made").exists()
    assert not handoffs(temporary)
    shell.run("")
    assert (work / "made").read_text(encoding="utf-8") == "a\\b"


@pytest.mark.parametrize("bindings", ["fish_default_key_bindings", "fish_vi_key_bindings"])
def test_the_hotkey_replaces_the_line_or_leaves_it_intact(fish, model, temporary, bindings):
    shell = fish(f"set -g fish_key_bindings {bindings}")
    line = "what's in *.txt " + "and so on " * 10 + "?"
    model.reply(info="No command fits.")
    shell.type(line + HOTKEY)
    shell.wait_for("0:0>what's in *.txt", count=2)
    assert last_request(model) == line
    assert "No command fits." in shell.text

    model.reply("ls -S")
    shell.type(HOTKEY)
    shell.wait_for_prompt("ls -S")
    assert last_request(model) == line
    assert "read-only" in shell.text
    assert not handoffs(temporary)


def test_the_hotkey_can_be_changed_or_turned_off(fish, model):
    shell = fish(r"set -g CLAI_HOTKEY \cg")
    model.reply("ls -S")
    shell.type("list files")
    shell.press("ctrl-g")
    shell.wait_for_prompt("ls -S")
    fish("set -g CLAI_HOTKEY ''").run("bind | string match -q '*_clai_hotkey*'", status=1)


def test_ctrl_c_leaves_nothing_behind_and_keeps_the_line(fish, model, temporary):
    shell = fish()
    model.reply("touch made")
    shell.start("clai make a file")
    shell.wait_for(ASK)
    assert [path.stat().st_mode & 0o777 for path in handoffs(temporary)] == [0o700]
    shell.press("ctrl-c")
    shell.wait_for_prompt(status=130)
    assert not handoffs(temporary)
    shell.run("set --names | string match -qr '^CLAI_'", status=1)

    model.say("too late", delay=20)
    shell.type("take your time" + HOTKEY)
    shell.wait_for("thinking")
    shell.press("ctrl-c")
    shell.wait_for("2:1>", count=2)
    shell.wait_for_prompt("take your time", status=1)
    assert not handoffs(temporary)


def test_fix_is_told_the_last_command_and_its_status(fish, model):
    shell = fish()
    shell.run("ls no-such-file", status=2)
    shell.run("# a comment", status=2)
    model.reply("ls -a")
    shell.answer("clai fix", "n")
    shell.wait_for_prompt(status=126)
    assert "ls no-such-file" in last_request(model)


@pytest.mark.parametrize(("between", "line"), [(" ls private", "clai fix"), ("ls other", "false; clai fix")])
def test_fix_is_never_told_a_private_or_wrong_command(fish, model, between, line):
    shell = fish()
    shell.run("ls no-such-file", status=2)
    shell.run(between, status=2)
    shell.start(f"{line}; true")
    shell.wait_for_prompt()
    assert not model.requests


def test_tab_completes_flags_builtins_and_then_files(fish, work):
    (work / "zebra.txt").touch()
    shell = fish()
    shell.run("_clai_alias computer")
    for typed, completed in [
        ("clai --ques", "clai --question"),
        ("computer doc", "computer doctor"),
        ("clai count lines in zeb", "clai count lines in zebra.txt"),
    ]:
        shell.type(typed + "\t")
        shell.wait_for_prompt(completed)
        shell.press("ctrl-u")


def test_pipes_carry_data_in_and_out(fish, model, work):
    shell = fish()
    model.reply("tr a-z A-Z")
    shell.run("echo quiet | clai --yes shout | cat >heard")
    assert (work / "heard").read_text(encoding="utf-8") == "QUIET\n"


@pytest.mark.parametrize("line", ["clai make a file >out", "clai make a file | cat", "echo | clai make a file"])
def test_a_redirected_call_leaves_the_next_prompt_empty(fish, model, line):
    shell = fish()
    model.reply("touch made")
    shell.answer(line, "t")
    shell.wait_for_prompt()


def test_functions_that_wrap_builtins_are_not_called(fish, program, model, work, temporary):
    (work / "docs").mkdir()
    spy = "status stack-trace | string match -q '*_clai*'; and touch ~/called"
    shell = fish(
        "\n".join(
            f"function {name}; {spy}; {'command' if name in {'mktemp', 'rm'} else 'builtin'} {name} $argv; end"
            for name in WRAPPED
        )
    )
    model.reply("cd docs")
    shell.run("clai --yes can you go to docs?")
    model.reply("touch here")
    shell.type("make a file" + HOTKEY)
    shell.wait_for_prompt("touch here")
    shell.run("")
    shell.run("test -e ~/called", status=1)
    assert (work / "docs" / "here").exists()


def test_a_script_can_load_it_and_gets_clais_status(program, clai, temporary):
    script = f"{clai.path} shell-init fish | source; type --type clai; clai --no-such-flag 2>/dev/null"
    path = f"{Path(clai.path).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run([program, "-c", script], env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("function\n", "", 2)
    assert not handoffs(temporary)


def test_the_folder_is_removed_when_the_interrupt_kills_clai_outright(fish, temporary, tmp_path):
    stalled = tmp_path / "clai"
    stalled.write_text("#!/bin/sh\necho stalled\nexec sleep 20\n", encoding="utf-8")
    stalled.chmod(0o755)
    shell = fish()
    shell.start(f"set --prepend PATH {tmp_path}; clai wait")
    shell.wait_for("\nstalled")
    assert handoffs(temporary)
    shell.press("ctrl-c")
    shell.wait_for_prompt(status=130)
    assert not handoffs(temporary)
