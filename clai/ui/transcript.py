"""Stored history as a person would read it."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent

from clai.core.messages import Message


def render(messages: Sequence[Message], verbose: bool) -> str:
    return "\n".join(line for message in messages for line in _lines(message, verbose)).strip()


def _lines(message: Message, verbose: bool) -> Iterator[str]:
    if message.role == "user":
        yield f"\n> {message.content}"
    elif message.role == "tool":
        if verbose:
            yield indent(message.content, "    ")
    else:
        yield from (f"  used the tool {call.name}" for call in message.tool_calls)
        yield from (indent(line, "  ") for line in _assistant(message.content, verbose) if line)


def _assistant(content: str, verbose: bool) -> Iterator[str]:
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError):
        fields = None
    match fields:
        case {"command_result": {"command": command, "exit_code": status, **result}}:
            yield f"ran {command}{' (edited)' if result.get('edited') else ''}: status {status}"
            for stream in ("stdout", "stderr") if verbose else ():
                yield f"{stream}:\n{indent(str(result[stream]), '  ')}" if result.get(stream) else ""
        case {"info": info, **reply}:
            yield str(info or "")
            yield f"$ {reply['cmd']}  [{reply.get('risk', 'unknown')}]" if reply.get("cmd") else ""
        case _:
            yield content
