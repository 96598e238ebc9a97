"""Makes any text one literal word in the user's shell."""

# PowerShell takes typographic single quotes for the plain one.
_POWERSHELL = {ord(mark): mark * 2 for mark in "'\u2018\u2019\u201a\u201b"}
_POSIX = {ord("'"): r"'\''"}
_ESCAPES = {
    "bash": _POSIX,
    "zsh": _POSIX,
    "fish": {ord("'"): r"\'", ord("\\"): r"\\"},
    "pwsh": _POWERSHELL,
    "powershell": _POWERSHELL,
}


def quote(shell: str, text: str) -> str:
    return f"'{text.translate(_ESCAPES[shell])}'"
