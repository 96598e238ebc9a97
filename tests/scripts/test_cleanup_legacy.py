"""The Bash release is not in this repository, so a copy of the script is given the hashes of stand-ins."""

import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.programs import require

SCRIPT = Path(__file__).parents[2] / "scripts" / "cleanup-legacy.sh"
CLAI = Path(sysconfig.get_path("scripts")) / "clai"
PLUGINS = ("cat.sh", "find-wild.sh", "ls.sh")


class Machine:
    """The Bash version's files, with this clai installed over its command."""

    def __init__(self, home):
        self.home = home
        self.command = home / "my prefix" / "bin" / "clai"
        self.lib, self.tools = home / "my prefix" / "lib" / "clai", home / ".clai_tools"
        self.stock = [self.lib / "clai.sh", *(self.tools / name for name in PLUGINS)]
        for file in self.stock:
            self.write(file, f'#!/bin/sh\ntouch "$HOME/{file.name}-ran"\n')
        self.write(home / ".config" / "clai.cfg", "key=\n")
        self.script = self.write(home / "checkout" / SCRIPT.name, SCRIPT.read_text(encoding="utf-8"))
        lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in self.stock]
        self.write(home / "checkout" / "legacy.sha256", "".join(lines))
        self.command.parent.mkdir()
        self.command.symlink_to(CLAI)

    def write(self, file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_text(text, encoding="utf-8")
        file.chmod(0o755)
        return file

    def files(self):
        return set(self.home.rglob("*"))

    def run(self, *arguments):
        path = f"{self.command.parent}{os.pathsep}{os.defpath}"
        env = {"HOME": str(self.home), "PATH": path, "CLAI_LEGACY_INSTALL_DIR": f"{self.lib}/"}
        return subprocess.run(
            [self.script, *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )

    def refusal(self, *arguments):
        before = self.files()
        done = self.run("--apply", *arguments)
        assert done.returncode != 0
        assert self.files() == before
        return done.stderr


@pytest.fixture
def machine(home):
    return Machine(home)


def listed(done, verb):
    return {Path(path) for path in re.findall(rf"^{verb} (.*?)(?: \(.*\))?$", done.stdout, re.MULTILINE)}


def test_a_dry_run_changes_nothing_and_names_exactly_what_apply_removes(machine):
    before = machine.files()
    dry = machine.run()
    assert machine.files() == before
    applied = machine.run("--apply")
    gone = {*machine.stock, machine.lib, machine.tools}
    assert before - machine.files() == listed(dry, "Would remove") == listed(applied, "Removed") == gone
    assert (dry.returncode, applied.returncode) == (0, 0)
    assert "nothing to remove" in machine.run("--apply").stdout


def test_whatever_is_not_an_unchanged_stock_file_is_kept_and_listed(machine):
    tools = machine.tools
    shutil.copy(tools / "cat.sh", tools / "my copy.sh")
    machine.write(tools / "ls.sh", "changed")
    machine.write(tools / ".hidden", "")
    machine.write(tools / "more" / "mine.sh", "")
    (tools / "find-wild.sh").symlink_to((tools / "find-wild.sh").rename(machine.home / "find-wild.sh"))
    (tools / "dangling").symlink_to("missing")
    kept = set(tools.iterdir()) - {tools / "cat.sh"}
    assert listed(machine.run("--apply"), "Keeping") == set(tools.iterdir()) == kept


def test_a_linked_folder_is_not_entered(machine):
    machine.tools.symlink_to(machine.tools.rename(machine.home / "dotfiles"))
    assert listed(machine.run("--apply"), "Keeping") == {machine.tools}
    assert sorted(os.listdir(machine.tools)) == list(PLUGINS)


def test_the_shipped_hashes_name_the_four_files_and_match_no_stand_in(machine):
    shipped = SCRIPT.with_name("legacy.sha256").read_text(encoding="utf-8")
    assert re.findall(r"^[0-9a-f]{64}  (.+)$", shipped, re.MULTILINE) == ["clai.sh", *PLUGINS]
    machine.script = SCRIPT
    assert listed(machine.run("--apply"), "Keeping") == set(machine.stock)


@pytest.mark.parametrize(
    ("launcher", "cause"),
    [
        ("#!/bin/sh\necho clai version 1.2.3", "not the command of this clai"),
        ("#!/missing/python\nfrom clai.__main__ import main", "--version does not work"),
    ],
)
def test_it_refuses_unless_the_active_command_is_this_clai_and_works(machine, launcher, cause):
    machine.write(machine.command, launcher)
    assert cause in machine.refusal()


def test_a_command_outside_path_can_be_named(machine):
    machine.command.unlink()
    assert "no clai in PATH" in machine.refusal()
    assert machine.run("--apply", "--clai-path", CLAI).returncode == 0
    assert not machine.lib.exists()


@pytest.mark.parametrize("linked", [True, False])
def test_the_old_script_is_neither_run_nor_removed_while_it_is_the_active_command(machine, linked):
    machine.write(machine.command, f'#!/bin/sh\nexec "{machine.stock[0]}" "$@"')
    if linked:
        machine.command.unlink()
        machine.command.symlink_to(machine.stock[0])
    assert "not the command of this clai" in machine.refusal()
    assert "still runs" in machine.refusal("--clai-path", CLAI)


def test_a_file_that_cannot_be_removed_fails_the_run(machine):
    machine.write(machine.command.with_name("rm"), "#!/bin/sh\nexit 1")
    assert f"Could not remove {machine.stock[0]}" in machine.refusal()


@pytest.mark.parametrize("option", ["--dry-run", "--clai-path"])
def test_wrong_usage_removes_nothing(machine, option):
    assert option in machine.refusal(option)


def test_the_script_passes_shellcheck():
    done = subprocess.run([require("shellcheck"), SCRIPT], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, "")
