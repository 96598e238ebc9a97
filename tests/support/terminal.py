"""A program in a pseudo-terminal, seen as its user would see it."""

import os
import re
import signal
import time

import pexpect
import pyte

PATIENCE_SECONDS = 20
KEYS = {
    "enter": "\r",
    "tab": "\t",
    "escape": "\x1b",
    "backspace": "\x7f",
    "delete": "\x1b[3~",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    **{f"ctrl-{letter}": chr(ord(letter.upper()) - 64) for letter in "abcdefghijklmnopqrstuvwxyz\\"},
    **{f"alt-{letter}": f"\x1b{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"},
}
# Queries and keyboard modes that pyte would misread or print. A terminal that lacks them ignores them.
UNKNOWN_TO_PYTE = re.compile(r"\x1bP.*?\x1b\\|\x1b\[[<=>][0-9;]*[a-z]|\x1b\[\?[0-9;]*[mnu]", re.DOTALL)
UNFINISHED_CODE = re.compile(r"\x1b(\[[0-?]*|P[^\x1b]*\x1b?)?\Z")


class Screen(pyte.Screen):
    """Keeps the lines that scroll away, and answers cursor-position and device-attribute queries."""

    def __init__(self, columns, rows, answer):
        super().__init__(columns, rows)
        self.scrollback = []
        self.write_process_input = answer

    def index(self):
        if self.cursor.y == self.lines - 1:
            self.scrollback.append(self.line(0))
        super().index()

    def line(self, row):
        return "".join(self.buffer[row][column].data for column in range(self.columns)).rstrip()


class Terminal:
    """`env` is the whole environment, by default the test's own. `raw` is all output, with its escape codes."""

    def __init__(self, argv, env=None, cwd=None, columns=100, rows=40):
        program, *arguments = map(str, argv)
        if env is None:
            env = {name: value for name, value in os.environ.items() if name not in {"TERM", "COLUMNS", "LINES"}}
        self.child = pexpect.spawn(
            program,
            arguments,
            env={"TERM": "xterm-256color", **env},
            cwd=cwd,
            dimensions=(rows, columns),
            encoding="utf-8",
            codec_errors="replace",
            preexec_fn=_heed_signals,
        )
        self.child.delaybeforesend = None
        self.child.ptyproc.delayafterclose = 0
        self.screen = Screen(columns, rows, self.type)
        self.raw = ""
        self._stream = pyte.Stream(self.screen)
        self._unfinished = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.child.isalive():
            self.child.kill(signal.SIGKILL)
            self.child.wait()
        self.child.close()

    @property
    def text(self):
        """The scrollback and the screen."""
        lines = [*self.screen.scrollback, *map(self.screen.line, range(self.screen.lines))]
        return "\n".join(lines).rstrip()

    def wait_for(self, text, count=1, timeout=PATIENCE_SECONDS):
        """Until `text` has appeared `count` times. Blanks at the end of a line cannot be seen, so don't count."""
        deadline = time.monotonic() + timeout
        while self.text.count(text.rstrip(" ")) < count:
            if not self._read(deadline, repr(text)):
                raise AssertionError(f"The program ended without showing {text!r}. The screen:\n{self.text}")

    def wait_for_last_line(self, text, timeout=PATIENCE_SECONDS):
        """Until the last line on the screen is exactly `text`: a prompt that is waiting, say."""
        deadline = time.monotonic() + timeout
        while self.text.rpartition("\n")[2] != text:
            if not self._read(deadline, f"the last line to be {text!r}"):
                raise AssertionError(f"The program ended before {text!r}. The screen:\n{self.text}")

    def type(self, text):
        self.child.send(text)

    def enter(self, text=""):
        self.type(text + KEYS["enter"])

    def press(self, key):
        self.type(KEYS[key])

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def finish(self, timeout=PATIENCE_SECONDS):
        """Wait for the program's end. Its exit status, or 128 + N for signal N."""
        deadline = time.monotonic() + timeout
        while self._read(deadline, "the program to end"):
            pass
        self.child.wait()
        return self.child.exitstatus if self.child.signalstatus is None else 128 + self.child.signalstatus

    def _read(self, deadline, awaited):
        """Draw what has arrived. False once the program has ended."""
        if time.monotonic() > deadline:
            raise AssertionError(f"Gave up waiting for {awaited}. The screen:\n{self.text}")
        try:
            self._draw(self.child.read_nonblocking(65536, timeout=0.5))
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            return False
        return True

    def _draw(self, output):
        self.raw += output
        output = UNKNOWN_TO_PYTE.sub("", self._unfinished + output)
        unfinished = UNFINISHED_CODE.search(output)
        end = unfinished.start() if unfinished else len(output)
        self._unfinished = output[end:]
        self._stream.feed(output[:end])


def _heed_signals():
    """A test run that was started in the background ignores these, and its children would too."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
