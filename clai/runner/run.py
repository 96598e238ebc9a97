"""Run an approved command in Bash and say how it ended."""

import os
import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TextIO

from clai.core.errors import ClaiError, Kind
from clai.core.proposal import Approved, Outcome
from clai.runner.launch import Launch, arguments, environment
from clai.runner.output import Output
from clai.runner.piped import Piped

if sys.platform != "win32":
    from clai.runner.posix import execute
else:
    from clai.runner.windows import execute


def run(approved: Approved, bash: Path, *, cwd: Path, piped: Piped | None = None, echo: bool = True) -> Outcome:
    """Without `echo` the command is neither shown nor given the terminal.

    Ctrl-C ends it and raises KeyboardInterrupt. Call this from the main thread, which alone can handle signals.
    """
    argv = arguments(approved, bash)
    stdout = Output(_flushed(sys.__stdout__) if echo else None)
    stderr = Output(_flushed(sys.__stderr__) if echo else None)
    try:
        with _input(piped, echo) as stdin:
            exit_code = execute(Launch(argv, cwd, environment(), stdin, interactive=echo), stdout, stderr)
    except OSError as error:
        raise ClaiError(
            Kind.SHELL,
            f"Could not start the command: {error.strerror}: {error.filename or bash}",
            "Check that Bash and the working directory exist, and that the command is not too long.",
        ) from error
    if failure := stdout.failure or stderr.failure:
        raise ClaiError(
            Kind.STORAGE,
            f"The command ran, but its output could not be written: {failure.strerror}.",
            "Check where the output is redirected to.",
        )
    return Outcome(approved.cmd, exit_code, stdout.tail, stderr.tail, approved.edited)


def has_terminal(echo: bool) -> bool:
    """Whether a full-screen program would work."""
    return echo and sys.platform != "win32" and os.isatty(1)


def _flushed(stream: TextIO | None) -> int | None:
    """The stream's descriptor, once clai's own words are out ahead of the command's."""
    if stream is None:
        return None
    with suppress(OSError):
        stream.flush()
    return stream.fileno()


def _input(piped: Piped | None, interactive: bool) -> AbstractContextManager[int]:
    if piped:
        return piped.opened()
    return nullcontext(0 if interactive and os.isatty(0) else subprocess.DEVNULL)
