"""Run a command on Linux and macOS: a job whose output comes through pipes."""

import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from clai.runner.foreground import controlling_terminal
from clai.runner.job import Job
from clai.runner.launch import Launch
from clai.runner.output import LINGER_SECONDS, Output
from clai.runner.signals import caught_signals


def execute(launch: Launch, stdout: Output, stderr: Output) -> int:
    """The exit status as a shell reports it."""
    with (
        _Relays() as relays,
        caught_signals() as signals,
        controlling_terminal(launch.interactive) as terminal,
        Job(terminal, bash=launch.argv[0]) as job,
    ):
        process = job.start(launch)
        assert process.stdout
        assert process.stderr
        relays.add(process.stdout, stdout)
        relays.add(process.stderr, stderr)
        status = job.wait(signals)
    return status if status >= 0 else 128 - status


class _Relays:
    """A thread for each stream, so that a slow reader of clai's output never delays Ctrl-C."""

    def __enter__(self) -> "_Relays":
        self._ended, self._announce_end = os.pipe()
        self._threads: list[threading.Thread] = []
        return self

    def add(self, pipe: IO[bytes], output: Output) -> None:
        thread = threading.Thread(target=_relay, args=(pipe, output, os.dup(self._ended)), daemon=True)
        thread.start()
        self._threads.append(thread)

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        os.close(self._announce_end)
        os.close(self._ended)
        for thread in self._threads:
            thread.join(LINGER_SECONDS if error else None)


def _relay(pipe: IO[bytes], output: Output, ended: int) -> None:
    # With `stty tostop`, writing while the command has the foreground would otherwise stop clai.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})
    with pipe, open(ended, "rb"):
        for _ in _whenever_readable(pipe.fileno(), ended):
            if not output.relay(pipe):
                return
        _discard_the_rest(pipe)


def _whenever_readable(pipe: int, ended: int) -> Iterator[None]:
    """Until shortly after the command's end, and at least once after it if anything is left."""
    while ended not in select.select([pipe, ended], [], [])[0]:
        yield
    deadline = time.monotonic() + LINGER_SECONDS
    while (left := deadline - time.monotonic()) > 0 and select.select([pipe], [], [], left)[0]:
        yield
    if select.select([pipe], [], [], 0)[0]:
        yield


def _discard_the_rest(pipe: IO[bytes]) -> None:
    """Leave a reader behind for a background job, which would die of SIGPIPE at its next write."""
    null = subprocess.DEVNULL
    with suppress(OSError):
        reader = subprocess.Popen(["cat"], stdin=pipe, stdout=null, stderr=null, cwd="/", start_new_session=True)
        threading.Thread(target=reader.wait, daemon=True).start()
