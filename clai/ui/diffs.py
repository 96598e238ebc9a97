"""Draws an edit's diff. Nothing is left out, and whatever a terminal would hide or obey is spelled out."""

from collections.abc import Sequence

from rich.text import Text

from clai.core.text import visible

_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def draw(lines: Sequence[str]) -> Text:
    """Each line begins with its sign and keeps its ending. CRLF is spelled out only where line endings differ."""
    all_crlf = all(line.endswith("\r\n") for line in lines if line.endswith("\n") and line[0] != "@")
    text = Text()
    for line in lines:
        body = line.removesuffix("\r\n" if all_crlf else "\n").removesuffix("\n")
        text.append("  " + "\t".join(map(visible, body.split("\t"))) + "\n", _STYLES.get(line[0], ""))
        if not line.endswith("\n"):
            text.append("  \\ no newline at the end\n")
    text.right_crop(1)
    return text
