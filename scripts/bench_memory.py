"""Peak memory while a command writes 1 GB. Fails above the target. For Linux and macOS."""

import os
import resource
import sys
import time
from pathlib import Path

from clai.core.proposal import Approved
from clai.core.risk import Risk
from clai.core.text import size_of
from clai.core.verdict import Verdict
from clai.runner import bash
from clai.runner.run import run

OUTPUT_BYTES = 10**9
TARGET_BYTES = 100 * 10**6


def main() -> int:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    approved = Approved(f"head -c {OUTPUT_BYTES} /dev/zero", Verdict(Risk.NONE), "benchmark")
    start = time.perf_counter()
    outcome = run(approved, bash.find(""), cwd=Path.cwd())
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{size_of(OUTPUT_BYTES)} in {seconds:.1f} s; peak memory {size_of(peak)}, target {size_of(TARGET_BYTES)}",
        file=sys.stderr,
    )
    return outcome.exit_code or int(peak > TARGET_BYTES)


if __name__ == "__main__":
    sys.exit(main())
