"""The 300 tasks of NL2SH-ALFA (Westenfelder et al., MIT licence), read from the `icalfa` wheel.

The wheel is fetched into the cache and read as a zip. Never install it or run anything from it outside a sandbox:
its setup scripts begin with `rm -rf` on top-level folders.
"""

import hashlib
import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

from clai.store import paths

VERSION = "0.3.6"
SHA256 = "621590a41cd843793f669c2c097adab4924132fa693776d4866c9a0846217eeb"
FILE_SYSTEMS = range(1, 6)


@dataclass(frozen=True)
class Task:
    request: str
    gold: tuple[str, str]
    """Two commands that the authors count as right."""
    file_system: int
    """Which of the wheel's setup scripts builds the files that it works on."""


def wheel() -> Path:
    file = paths.cache_dir() / "benchmarks" / f"icalfa-{VERSION}-py3-none-any.whl"
    if not file.exists():
        # Only a wheel: pip would run a source archive's build script.
        download = ["download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(file.parent)]
        subprocess.run([sys.executable, "-m", "pip", *download, f"icalfa=={VERSION}"], check=True)
    if hashlib.sha256(file.read_bytes()).hexdigest() != SHA256:
        sys.exit(f"{file} is not the expected wheel. Delete it and try again.")
    return file


def tasks() -> list[Task]:
    with zipfile.ZipFile(wheel()) as archive:
        return [
            Task(task["query"], (task["gold"], task["gold2"]), number)
            for number in FILE_SYSTEMS
            for task in json.loads(archive.read(f"icalfa/assets/datasets/nl2bash_fs_{number}.json"))
        ]


def setup_script(file_system: int) -> tuple[str, bytes]:
    """The name, which some tasks mention, and the text of the script that builds a file system."""
    name = f"setup_nl2b_fs_{file_system}.sh"
    with zipfile.ZipFile(wheel()) as archive:
        return name, archive.read(f"icalfa/assets/docker/{name}")
