"""Runs either installer as a user would, with a PATH that holds only the programs a test chooses."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.programs import require

ROOT = Path(__file__).parents[2]
BASICS = "sh awk cat chmod cmp cp curl dirname grep ln mkdir mktemp mv paste readlink rm rmdir sed tar tr uname"


def run(*words, **options):
    options = ({} if "input" in options else {"stdin": subprocess.DEVNULL}) | options
    return subprocess.run([str(word) for word in words], capture_output=True, text=True, **options)


def succeed(*words, **options):
    done = run(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Installer:
    def __init__(self, kind, folder, server):
        self.kind = kind
        self.script = ROOT / f"install-release.{kind}"
        self.launch = [require("sh")] if kind == "sh" else [require("pwsh"), "-NoProfile", "-NonInteractive", "-File"]
        self.prefix = folder / "my programs"
        self.command = self.prefix / "bin" / "clai"
        self.programs = folder / "on path"
        self.scratch = folder / "temporary files"
        self.programs.mkdir()
        self.scratch.mkdir()
        self.provide(*BASICS.split(), "sha256sum" if shutil.which("sha256sum") else "shasum")
        self.provide_script("python3", f'exec "{os.path.realpath(sys.executable)}" "$@"')
        self.variables = {
            "PATH": str(self.programs),
            "TMPDIR": str(self.scratch),
            "CLAI_BIN_DIR": str(self.command.parent),
            "CLAI_REPOSITORY": server.url,
            "CLAI_GITHUB_URL": server.url,
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
        }

    def provide(self, *names):
        for name in names:
            (self.programs / name).symlink_to(require(name))

    def provide_script(self, name, line):
        (self.programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.programs / name).chmod(0o755)

    def withhold(self, name):
        (self.programs / name).unlink()

    def words(self, **options):
        """`bin_dir=x` becomes `--bin-dir x` or `-BinDir x`, and True makes a switch."""
        words = [*self.launch, self.script]
        for name, value in options.items():
            words.append(f"--{name.replace('_', '-')}" if self.kind == "sh" else f"-{name.title().replace('_', '')}")
            words += [] if value is True else [value]
        return words

    @property
    def environment(self):
        return {name: value for name, value in (os.environ | self.variables).items() if value is not None}

    def succeeds(self, **options):
        return succeed(*self.words(**options), env=self.environment)

    def fails(self, **options):
        """The last line of the complaint. A failure must leave every file as it was."""
        before = self.files()
        done = run(*self.words(**options), env=self.environment)
        assert done.returncode != 0, done.stdout
        assert self.files() == before
        return done.stderr.splitlines()[-1]

    def files(self):
        found = [*self.prefix.rglob("*"), *self.scratch.glob("clai-install*")]
        return {file: (file.lstat().st_size, file.lstat().st_mtime_ns) for file in found if not file.is_dir()}

    def installed(self):
        return succeed(self.command, "--version").removeprefix("clai version ").strip()

    def environments(self):
        return sorted(self.prefix.glob("lib/clai-shell/*"))
