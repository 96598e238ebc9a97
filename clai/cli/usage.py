"""The text of `clai --help`."""

from clai.cli import builtins
from clai.cli.arguments import OPTIONS

_EXAMPLES = """\
clai list files by size                  propose a command, ask, and run it
clai --question what does umask 027 do   answer in words
git diff | clai --stdin summarise this   show piped input to the model
clai                                     keep talking; `exit` leaves

Usage: clai [OPTIONS] [--] [REQUEST...]   Options come before the request.
"""


def text() -> str:
    commands = [(builtin.grammar, builtin.help) for builtin in builtins.BUILTINS]
    options = [(f"{option.flag} {option.value}", option.help) for option in OPTIONS]
    return "\n".join([_EXAMPLES, "Commands:", *_table(commands), "", "Options:", *_table(options)])


def _table(rows: list[tuple[str, str]]) -> list[str]:
    return [f"  {name:<29} {meaning}" for name, meaning in rows]
