"""Take the one-line command out of what a small model wrote."""

import re

from clai.core.errors import ClaiError, Kind

_FENCED = re.compile(r"^```[\w-]*\n(.*?)\n```", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(r"(`|```)([^`]+)\1")
_CONTINUED = re.compile(r"(?<= )\\\n")


def bare(text: str) -> str:
    """Strip Markdown and comments. Several lines are refused, as one line of a script may not be safe alone."""
    text = text.strip()
    if fenced := _FENCED.search(text):
        text = fenced[1]
    elif quoted := _QUOTED.fullmatch(text):
        text = quoted[2]
    lines = [line.strip() for line in _CONTINUED.sub("", text).split("\n")]
    commands = [line.removeprefix("$ ") for line in lines if line and not line.startswith("#")]
    if len(commands) != 1 or commands[0].startswith("```"):
        hint = "Ask for one thing in other words, or use a hosted model (clai setup)."
        raise ClaiError(Kind.REPLY, "The built-in model did not answer with a one-line command.", hint)
    return commands[0]
