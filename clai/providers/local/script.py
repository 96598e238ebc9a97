"""Writes a request for a command as a shell script in which a comment comes before each command.

A tiny model continues such a script better than it answers a chat, and has far fewer tokens to read.
"""

from collections.abc import Sequence
from typing import Any


def request(messages: Sequence[dict[str, str]]) -> dict[str, Any]:
    """The part of a Completions request that stands for `messages`."""
    return {"prompt": "#!/bin/bash\n" + "".join(map(_written, messages)), "stop": ["\n\n", "\n#"]}


def _written(message: dict[str, str]) -> str:
    if message["role"] == "assistant":
        return f"{message['content']}\n\n"
    comment = "".join(f"# {line}\n" for line in message["content"].splitlines())
    return f"{comment}\n" if message["role"] == "system" else comment
