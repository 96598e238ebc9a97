"""A whole process in a pseudo-terminal, timed from its start.

The tests' terminal forks and draws a screen, which takes longer than some of what is timed here.
"""

import os
import re
import select
import signal
import termios
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

PATIENCE_SECONDS = 180
ESCAPE_CODE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class RunError(Exception):
    """The program did not do what was to be timed."""


class Stopwatch:
    def __init__(self, argv: list[str], env: Mapping[str, str]) -> None:
        self._terminal, self._device = os.openpty()
        termios.tcsetwinsize(self._device, (40, 100))
        streams = [(os.POSIX_SPAWN_OPEN, number, os.ttyname(self._device), os.O_RDWR, 0) for number in range(3)]
        self._output, self._reaped = b"", False
        self.start = time.time()
        self._pid = os.posix_spawn(argv[0], argv, env, file_actions=streams, setsid=True)
        os.close(self._device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if not self._reaped:
            os.killpg(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        os.close(self._terminal)

    @property
    def text(self) -> str:
        return ESCAPE_CODE.sub(b"", self._output).decode(errors="replace")

    def ms_until(self, moment: float) -> float:
        return (moment - self.start) * 1000

    def shown(self, text: str) -> float:
        """Milliseconds until `text` is on the screen."""
        while text not in self.text:
            if not self._read():
                raise RunError(f"it ended without showing {text!r}: {self.text[-300:]!r}")
        return self.ms_until(time.time())

    def type(self, text: str) -> None:
        os.write(self._terminal, text.encode())

    def ended(self) -> float:
        """Milliseconds until the process has ended, which it must do with status 0."""
        while self._read():
            pass
        _, status = os.waitpid(self._pid, 0)
        self._reaped = True
        if status:
            raise RunError(f"it exited with {os.waitstatus_to_exitcode(status)}: {self.text[-300:]!r}")
        return self.ms_until(time.time())

    def _read(self) -> bool:
        left = self.start + PATIENCE_SECONDS - time.time()
        if left < 0 or not select.select([self._terminal], [], [], left)[0]:
            raise RunError(f"it took over {PATIENCE_SECONDS} s: {self.text[-300:]!r}")
        chunk = b""
        with suppress(OSError):  # How Linux says that the other side has closed.
            chunk = os.read(self._terminal, 65536)
        self._output += chunk
        for query, answer in ANSWERS.items():
            if query in chunk:
                os.write(self._terminal, answer)
        return bool(chunk)
