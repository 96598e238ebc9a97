"""The built-in commands. One runs only when the whole line fits its grammar; any other line is a request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from clai.flows import accounts, doctor, models, setup
from clai.flows.session import Session


@dataclass(frozen=True)
class Builtin:
    grammar: str
    """As the help shows it: literal words, a NAME in capitals for any word, N for a number, [brackets] if optional."""
    help: str
    run: Callable[..., int | None]
    """Takes the session, then what stood in each place that is not a fixed word ("" if left out)."""


BUILTINS = (
    Builtin("setup", "choose a model and how much may run unasked", setup.run),
    Builtin("doctor", "check the setup, and say how to mend it", doctor.run),
    Builtin("models", "list the provider's models", models.run),
    Builtin("usage", "show tokens and estimated cost by day and model", accounts.usage),
    Builtin("log [N]", "show the last commands that ran, and who approved them", accounts.log),
)


def find(words: Sequence[str], session: Session) -> Callable[[], int | None] | None:
    for builtin in BUILTINS:
        values = _fit(builtin.grammar.split(), words)
        if values is not None:
            return partial(builtin.run, session, *values)
    return None


def _fit(grammar: Sequence[str], words: Sequence[str]) -> list[str] | None:
    left, values = list(words), []
    for place in grammar:
        name, optional = place.strip("[]"), place.startswith("[")
        pattern = r"[0-9]+" if name == "N" else r"[^-].*" if name.isupper() else name
        word = left.pop(0) if left and re.fullmatch(pattern, left[0]) else ""
        if not word and not optional:
            return None
        if optional or word != name or name.isupper():
            values.append(word)
    return None if left else values
