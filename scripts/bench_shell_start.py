"""The time that setup's block, with a name, adds to the start of each installed shell. Fails above the target."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from clai.shell import block, detection, probe, profile, saved
from clai.shell.detection import Shell

RUNS = {"bash": 40, "zsh": 40, "fish": 40, "pwsh": 10}
TARGET_MS = 10


def start_ms(shell: Shell) -> float:
    options = ["-Command"] if shell.name == "pwsh" else ["-i", "-c"]
    start = time.perf_counter()
    subprocess.run([shell.program, *options, "exit 0"], input=b"", capture_output=True, start_new_session=True)
    return (time.perf_counter() - start) * 1000


def added_ms(shell: Shell) -> float:
    """Starts with and without the block take turns, so that the machine's load falls on both alike."""
    path, executable = probe.profile_of(shell), detection.executable()
    saved.save(shell.name, executable)
    differences = []
    for _ in range(RUNS[shell.name]):
        profile.put_block(path, block.render(shell.name, executable, "computer"), powershell=shell.name == "pwsh")
        loaded = start_ms(shell)
        profile.remove_block(path)
        differences.append(loaded - start_ms(shell))
    return statistics.median(differences)


def main() -> int:
    for name in [name for name in os.environ if name.startswith(("XDG_", "ZDOTDIR"))]:
        del os.environ[name]
    missed = False
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, POWERSHELL_TELEMETRY_OPTOUT="1", POWERSHELL_UPDATECHECK="Off")
        for folder in (".local/share", ".cache"):  # Or fish would start indexing every manual page.
            Path(home, folder, "fish", "generated_completions").mkdir(parents=True)
        for name in sys.argv[1:] or RUNS:
            if program := shutil.which(name):
                added = added_ms(Shell(name, program))
                print(f"{name}: {added:.1f} ms added, target {TARGET_MS} ms")
                missed |= added > TARGET_MS
    return int(missed)


if __name__ == "__main__":
    # Windows finds PowerShell's profile without HOME, so this would edit the real one.
    sys.exit("For Linux and macOS." if sys.platform == "win32" else main())
