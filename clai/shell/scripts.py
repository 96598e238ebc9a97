"""The scripts that `clai shell-init` prints. A new shell may be waiting for one, so this imports next to nothing."""

import os

from clai.shell.quoting import quote

_EXTENSIONS = {"bash": "bash", "zsh": "zsh", "fish": "fish", "pwsh": "ps1", "powershell": "ps1"}
SHELLS = tuple(_EXTENSIONS)


def render(shell: str, *, executable: str = "clai") -> str:
    """The integration for one of SHELLS, calling `executable`: a path, or a name to look up on PATH."""
    path = os.path.join(os.path.dirname(__file__), "init", f"clai.{_EXTENSIONS[shell]}")
    with open(path, encoding="utf-8") as script:
        return script.read().replace("@CLAI_EXECUTABLE@", quote(shell, executable))
