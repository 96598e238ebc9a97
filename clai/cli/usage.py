"""The text of `clai --help`, and the rows that the manual's reference is made from."""

import textwrap

from clai.cli import builtins
from clai.cli.arguments import OPTIONS

_EXAMPLES = """\
clai list files by size                 propose a command, ask, and run it
clai --question what does umask 027 do  answer in words
git diff | clai --stdin summarise this  show piped input to the model
clai --task make the tests pass         work in several steps
clai --check 'rm -r build'              judge a command, with no model
clai undo                               take back the last change to files

Usage: clai [OPTIONS] [--] [REQUEST...]    With no request, clai keeps talking."""


def commands() -> list[tuple[str, str]]:
    return [(builtin.grammar, builtin.help) for builtin in builtins.BUILTINS if builtin.help]


def options() -> list[tuple[str, str]]:
    return [(f"{option.flag} {option.value}".strip(), option.help) for option in OPTIONS]


def text(verbose: bool) -> str:
    """The short form fits a screen of 24 lines and 80 columns."""
    if verbose:
        return "\n".join([_EXAMPLES, "\nCommands:", *_table(commands()), "\nOptions:", *_table(options())])
    names = dict.fromkeys(grammar.split()[0] for grammar, _ in commands())
    flags = [option.flag for option in OPTIONS]
    lists = [_filled(f"Commands: {' '.join(names)}"), _filled(f"Options, which come first: {' '.join(flags)}")]
    return "\n".join([_EXAMPLES, "", *lists, "", "`clai --help --verbose` explains each of them."])


def _table(rows: list[tuple[str, str]]) -> list[str]:
    return [f"  {name:<29} {meaning}" for name, meaning in rows]


def _filled(line: str) -> str:
    return textwrap.fill(line, width=79, subsequent_indent="  ", break_on_hyphens=False)
