"""Puts text on the clipboard of the machine where the user sits."""

import base64
import os
import shutil
import subprocess
from contextlib import suppress

from clai.core.errors import ClaiError, Kind
from clai.ui.keyboard import Keyboard

_PROGRAMS = (
    ("", ("pbcopy",)),
    ("WAYLAND_DISPLAY", ("wl-copy",)),
    ("DISPLAY", ("xclip", "-selection", "clipboard")),
    ("DISPLAY", ("xsel", "--clipboard", "--input")),
)


def copy(text: str, keyboard: Keyboard | None) -> str:
    """Returns what to tell the user, since a terminal never says whether it obeyed."""
    data = text.encode(errors="replace")
    is_remote = "SSH_CONNECTION" in os.environ or "SSH_TTY" in os.environ
    if not is_remote and any(_fed(argv, data) for needs, argv in _PROGRAMS if not needs or os.environ.get(needs)):
        return "Copied."
    if not keyboard:
        raise ClaiError(Kind.SHELL, "There is no clipboard or terminal to copy to.", "Use --print instead.")
    # By default tmux ignores a program's request, but passes on one of its own.
    if not (os.environ.get("TMUX") and _fed(("tmux", "load-buffer", "-w", "-"), data)):
        print(f"\x1b]52;c;{base64.b64encode(data).decode()}\a", end="", file=keyboard.echo, flush=True)
    return "Copied, if your terminal lets programs set the clipboard (OSC 52)."


def _fed(argv: tuple[str, ...], data: bytes) -> bool:
    null = subprocess.DEVNULL
    with suppress(OSError, subprocess.TimeoutExpired):
        if shutil.which(argv[0]):
            return subprocess.run(argv, input=data, stdout=null, stderr=null, timeout=3).returncode == 0
    return False
