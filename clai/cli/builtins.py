"""The built-in commands. One runs only when the whole line fits its grammar; any other line is a request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from clai.flows import (
    accounts,
    disclosing,
    doctor,
    fixing,
    guiding,
    handing,
    models,
    records,
    setup,
    skill_commands,
    tooling,
    undoing,
)
from clai.flows.result import Result
from clai.flows.session import Session
from clai.shell import scripts


@dataclass(frozen=True)
class Builtin:
    grammar: str
    """As the help shows it: literal words, a NAME in capitals for any word, N for a number, [brackets] if optional."""
    help: str
    run: Callable[..., Result | int | None]
    """Takes the session, then what stood in each place that is not a fixed word ("" if left out)."""


def _shell_init(session: Session, shell: str) -> None:
    print(scripts.render(shell), end="")


BUILTINS = (
    Builtin("setup", "choose a model and how much may run unasked", setup.run),
    Builtin("doctor", "check the setup, and say how to mend it", doctor.run),
    Builtin("fix", "repair the last command that you typed", fixing.run),
    Builtin("copy", "copy the last proposed command", handing.copy_last),
    # Naming these functions outside a lambda would load the journal on every start.
    Builtin("undo [N] [--yes]", "take back the last N changes to files", lambda *given: undoing.undo(*given)),
    Builtin("undo --yes N", "", lambda session, count: undoing.undo(session, count, "--yes")),
    Builtin("undo --list", "show what can be undone", lambda session: undoing.show_list(session)),
    Builtin("undo --purge", "delete all that was saved for undo", lambda session: undoing.purge(session)),
    Builtin("redo [--yes]", "take back the last undo", lambda *given: undoing.redo(*given)),
    Builtin("shell-init bash|zsh|fish|pwsh|powershell", "print the shell integration", _shell_init),
    Builtin("models", "list the provider's models", models.run),
    Builtin("context show --prompt [REQUEST...]", "show what a request would send", disclosing.show_prompt),
    Builtin("context show [--verbose]", "list the AGENTS.md guidance that applies here", guiding.show),
    Builtin("context --help", "explain the context commands", guiding.show_help),
    Builtin("tools list|reload", "show the MCP tools; reload asks every server afresh", tooling.show),
    Builtin("tools add [ID] --HOW...", "add an MCP server: a command, a URL, or another client's", tooling.add),
    Builtin("tools remove ID", "delete an MCP server's manifest", tooling.remove),
    Builtin("tools [--help]", "explain these, with their options", tooling.show_help),
    Builtin("skills list [--all]", "list the Agent Skills that apply here", skill_commands.list_all),
    Builtin("skills show NAME [--body]", "show a skill", skill_commands.show),
    Builtin("skills validate PATH", "check a skill's folder or SKILL.md", skill_commands.validate),
    Builtin("skills reload", "read every skill afresh", skill_commands.reload),
    Builtin("skills [--help]", "show the commands for skills", skill_commands.show_help),
    Builtin("conversations", "list the conversations that can be resumed", records.list_conversations),
    Builtin("conversations delete NAME", "delete a conversation", records.delete_conversation),
    Builtin("conversations delete --all", "delete every conversation", records.delete_conversations),
    Builtin("usage", "show tokens and estimated cost by day and model", accounts.usage),
    Builtin("log [N]", "show the last commands that ran, and who approved them", accounts.log),
)


def find(words: Sequence[str], session: Session) -> Callable[[], Result | int | None] | None:
    for builtin in BUILTINS:
        values = _fit(builtin.grammar.split(), words)
        if values is not None:
            return partial(builtin.run, session, *values)
    return None


def next_words(words: Sequence[str]) -> list[str]:
    """The fixed words that could come next in a built-in command."""
    found = []
    for builtin in BUILTINS:
        grammar = builtin.grammar.split()
        if len(grammar) > len(words) and _fit(grammar[: len(words)], words) is not None:
            found += [word for word in grammar[len(words)].strip("[]").split("|") if not word.isupper()]
    return found


def _fit(grammar: Sequence[str], words: Sequence[str]) -> list[str] | None:
    left = list(words)
    values: list[str] = []
    for place in grammar:
        if re.fullmatch(r"--[A-Z]+\.\.\.", place):  # The rest of the line, if it begins with two dashes.
            return [*values, *left] if left and left[0].startswith("--") else None
        if place.endswith("...]"):
            return [*values, " ".join(left)]
        name, optional = place.strip("[]"), place.startswith("[")
        pattern = r"[0-9]+" if name == "N" else r"[^-].*" if name.isupper() else name
        word = left.pop(0) if left and re.fullmatch(pattern, left[0]) else ""
        if not word and not optional:
            return None
        if optional or word != name or name.isupper():
            values.append(word)
    return None if left else values
