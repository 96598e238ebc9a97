"""The bank of everyday requests: which are nearest to the user's by their words, retold with the user's names."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

from clai.context import wishes

SHOWN = 3
"""Each one more costs the model about 35 tokens of reading."""

_BUILTINS = frozenset({":", "alias", "cd", "export", "for", "history", "jobs", "time", "ulimit", "umask", "unset"})
_FOLDER = "/srv/shop"
"""The bank's name for the folder that a command works in."""
_PLAIN_WORDS = re.compile(
    r"\b(?:EDITOR|FIXME|PROXY|STAGE|drafts|finance|fixtures|flask|hotfix|marta|nginx|photos|redis|rsync|ruby|staging"
    r"|vendor|webapp)\b"
)
"""The bank's names that don't look like names."""

# A name goes into a command only if Bash can read nothing else into it. The bank quotes text, but not names.
_PLAIN_NAME = re.compile(r"[\w./~][\w.:/-]{0,79}")
_PLAIN_TEXT = re.compile(r"\w[\w .-]{0,39}")

_OTHER_WORDS = 0.3
"""How much an example's words count against it when the request lacks them."""
_PAIR = 2.0
"""What it is worth to share two words in a row."""
_DECISIVE = 2.0
"""What it is worth to agree on a decisive word, or on wanting a change."""


@dataclass(frozen=True)
class Example:
    request: str
    command: str
    changes: bool = False
    tools: str = ""
    """GNU or BSD, if it works with only one of them."""
    likeness: float = 0
    """From 0 to 1: how much of its wording and the user's is shared. It is 0 if they differ on a decisive word."""


def nearest(request: str, tools: str) -> list[Example]:
    """The nearest comes first. A request that only asks to see something gets none that changes anything."""
    usable = (example for example in _ranked(request) if example.tools in {"", tools} and _is_installed(example))
    # One that is near but differs on a decisive word misleads the model more than none does.
    return [_retold(example, wishes.literals(request)) for example in islice(usable, SHOWN) if example.likeness]


def borrowed(request: str, command: str, shown: Iterable[Example]) -> set[str]:
    """The examples' names and numbers that the command has and the request does not."""
    names = {literal.text for example in shown for literal in wishes.literals(example.request)}
    names.update(_PLAIN_WORDS.findall(command))
    return {name for name in names if _mentions(command, name) and name.lstrip(".").lower() not in request.lower()}


@cache
def bank() -> tuple[Example, ...]:
    examples = []
    kind = tools = ""
    for line in (Path(__file__).with_name("prompts") / "small-examples.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            kind, _, tools = line.strip("[]").partition(" ")
        elif line and not line.startswith("#"):
            request, command = line.split(" => ")
            examples.append(Example(request, command, kind == "changes", tools))
    return tuple(examples)


def _ranked(request: str) -> list[Example]:
    wanted = wishes.terms(request)
    only_looks, asks_for_change = wishes.only_looks(request), wishes.asks_for_change(request)
    scored = []
    for example, terms in _terms().items():
        shared = wanted & (terms | {example.command.split()[0]})  # People often name the program.
        if not shared or (only_looks and example.changes):
            continue
        disagreements = len(wishes.decisive(wanted ^ terms)) + (asks_for_change != example.changes)
        score = _weight(shared) - _OTHER_WORDS * _weight(terms - wanted) - _DECISIVE * disagreements
        score += _PAIR * len(wishes.pairs(request) & wishes.pairs(example.request))
        likeness = 0 if disagreements else _weight(shared) / _weight(wanted | terms)
        scored.append((score, replace(example, likeness=likeness)))
    return [example for _, example in sorted(scored, key=lambda pair: -pair[0])]


def _weight(terms: Iterable[str]) -> float:
    """Rare words weigh most."""
    return math.fsum(math.log(len(bank()) / (_counts()[term] or 1)) for term in terms)


def _retold(example: Example, wanted: Sequence[wishes.Literal]) -> Example:
    """Put the user's names in place of the example's, since the model copies them."""
    spare = [name for name in wanted if (_PLAIN_TEXT if name.kind == "text" else _PLAIN_NAME).fullmatch(name.text)]
    if example.command.startswith("find . ") and any(name.kind == "path" for name in spare):
        request = f"{example.request.removesuffix(' here')} in {_FOLDER}"
        example = replace(example, request=request, command=example.command.replace(".", _FOLDER, 1))
    swaps = {_FOLDER: "."}
    for own in wishes.literals(example.request):
        match = next((name for name in spare if name.kind == own.kind), None)
        if match and own.text in example.command:
            spare.remove(match)
            swaps[own.text] = match.text
    pattern = re.compile("|".join(map(re.escape, sorted(swaps, key=len, reverse=True))))
    request, command = (pattern.sub(lambda old: swaps[old[0]], text) for text in (example.request, example.command))
    return replace(example, request=request, command=command)


def _mentions(command: str, name: str) -> bool:
    return name in command and bool(re.search(rf"(?<!\w){re.escape(name)}(?![\d_])", command))


def _is_installed(example: Example) -> bool:
    programs = (stage.split()[0] for stage in example.command.split(" | "))
    return all(program in _BUILTINS or shutil.which(program) for program in programs)


@cache
def _terms() -> dict[Example, frozenset[str]]:
    return {example: wishes.terms(example.request) for example in bank()}


@cache
def _counts() -> Counter[str]:
    return Counter(term for terms in _terms().values() for term in terms)
