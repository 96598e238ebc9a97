import subprocess
import sys
import time
from pathlib import Path

import pytest


@pytest.fixture
def runner(work):
    """The start of a command line that runs a command in a process of its own."""
    return [sys.executable, str(Path(__file__).parents[1] / "support" / "run_command.py")]


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait


@pytest.fixture
def state(work):
    """The state letter of the process whose id is in the file `pid`; "Z" once it is dead."""

    def look():
        pid = (work / "pid").read_text(encoding="utf-8").strip()
        stat = Path(f"/proc/{pid}/stat")
        if sys.platform != "linux":
            return subprocess.getoutput(f"ps -o state= -p {pid}").strip()[:1] or "Z"
        try:
            return stat.read_text(encoding="utf-8").rpartition(") ")[2][0]
        except OSError:
            return "Z"

    return look
