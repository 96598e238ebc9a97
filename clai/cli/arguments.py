"""The options, and where they end: everything from the first request word on is text."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from clai.core.errors import ClaiError, Kind
from clai.core.text import well_formed


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ClaiError(Kind.USAGE, message, "See `clai --help`. Put `--` before a request that begins with a dash.")


@dataclass(frozen=True)
class Option:
    flag: str
    help: str
    value: str = ""
    """What the help calls its value; a switch has none."""
    choices: tuple[str, ...] | None = None
    repeats: bool = False


OPTIONS = (
    Option("--question", "answer in words, and run nothing"),
    Option("--preview", "show what the command would change before asking"),
    Option("--check", "judge the command that follows, with no model"),
    Option("--explain", "explain the command that follows, part by part"),
    Option("--allow", "run commands such as 'git status *' without asking", "RULE", repeats=True),
    Option("--deny", "never run commands such as 'git push *'", "RULE", repeats=True),
    Option("--yes", "approve anything below the danger zone"),
    Option("--print", "write only the command, and run nothing"),
    Option("--json", "write one result object; never prompts, and runs only with --yes"),
    Option("--stream-json", "like --json, after a line for each event"),
    Option("--task", "work towards the goal in several steps"),
    Option("--plan", "look without changing anything, and end with a plan to approve"),
    Option("--until", "go on until this command of yours exits with 0", "CMD"),
    Option("--max-turns", "stop a task after this many model turns (30)", "N"),
    Option("--timeout", "stop a task after this long: 90, 90s, 5m or 1h", "TIME"),
    Option("--max-budget-usd", "stop a task at this estimated cost", "USD"),
    Option("--json-schema", "end a task with JSON that fits this schema or file", "SCHEMA"),
    Option("--add-dir", "let a task's file tools into this folder too", "DIR", repeats=True),
    Option("--resume", "open or start this conversation", "NAME"),
    Option("--continue", "take up the latest conversation in this directory"),
    Option("--fork", "with --resume or --continue, branch the conversation"),
    Option("--no-history", "store nothing of this request"),
    Option("--stdin", "wait for piped input, and show it to the model"),
    Option("--skill", "use this skill", "NAME", repeats=True),
    Option("--local", "use the small built-in model, which sends the request nowhere"),
    Option("--model", "use this model", "ID"),
    Option("--profile", "use this profile's provider and settings", "NAME"),
    Option("--risk-appetite", "run unasked: 0 nothing, 1 read-only, 2 also reversible", "N", ("0", "1", "2")),
    Option("--append-system-prompt", "give the model further instructions", "TEXT"),
    Option("--debug", "write what happens to a log file, with secrets masked"),
    Option("--show-history", "show the stored conversation"),
    Option("--verbose", "say more, with --show-history or --help"),
    Option("--clear-history", "remove the stored conversation"),
    Option("--show-results-sharing", "say whether command output is sent to the model"),
    Option("--toggle-results-sharing", "turn result sharing on or off"),
    Option("--setup", "the same as `clai setup`"),
    Option("--version", "show the version"),
    Option("--help", "show this help"),
)
_FLAGS = {option.flag: option for option in OPTIONS}


@dataclass(frozen=True)
class Arguments:
    options: argparse.Namespace
    words: tuple[str, ...]
    forced: bool
    """The words followed `--`, so they are a request even if they look like a built-in command."""

    @property
    def text(self) -> str:
        return well_formed(" ".join(self.words)).strip()

    @property
    def misplaced_option(self) -> str:
        """One of clai's own options at the end of the request, where it has no effect."""
        if self.forced:
            return ""
        tail = self.text.split()[1:][-2:]
        if tail and tail[-1].partition("=")[0] in _FLAGS:
            return tail[-1]
        return tail[0] if len(tail) == 2 and tail[0] in _FLAGS and _FLAGS[tail[0]].value else ""


def split(arguments: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Cut the line into the options and the rest."""
    end = 0
    while end < len(arguments) and arguments[end].startswith("-") and arguments[end] not in {"-", "--"}:
        option = _FLAGS.get(arguments[end])
        end += 2 if option and option.value else 1
    return arguments[:end], arguments[end:]


def parse(arguments: Sequence[str]) -> Arguments:
    options, words = split(arguments)
    forced = bool(words) and words[0] == "--"
    return Arguments(_parser().parse_args(options), tuple(words[forced:]), forced)


def _parser() -> Parser:
    parser = Parser(prog="clai", add_help=False, allow_abbrev=False)
    parser.add_argument("-h", dest="help", action="store_true")
    for option in OPTIONS:
        if option.repeats:
            parser.add_argument(option.flag, action="append", default=[])
        elif option.value:
            parser.add_argument(option.flag, choices=option.choices, default="")
        else:
            parser.add_argument(option.flag, action="store_true")
    return parser
