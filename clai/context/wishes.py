"""What the words of a request say, without any model: its search terms, its names, and whether it only asks to see."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

LONGEST = 1000
"""Characters of a request that are read."""

_LITERAL = re.compile(
    r"""(?<!\w)(?P<mark>['"`])(?P<quoted>.+?)(?P=mark)(?!\w)"""
    r"|(?<![\w/])(?P<bare>(?:\w+:/)?[\w~*.-]*(?:/[\w.*-]|\.[A-Za-z]|\d\.\d)(?:[\w./*-]*[\w*])?|\d+)"
    r"|\b(?P<type>(?i:c|cpp|css|csv|gif|html|java|jpe?g|js|json|log|md|mp[34]|pdf|php|png|py|sql|txt|xml|ya?ml))"
    r"(?= files)"
)
_WORD = re.compile(r"[a-z][a-z0-9]*")
_VERB = re.compile(r"(?:^|[,;.] |\b(?:and|then|please|to|you|i) )\s*(?:\w+ly |force )?(?=([a-z]+))")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|e|y|(?<!s)s)$")


@dataclass(frozen=True)
class Literal:
    """Something that a command must repeat exactly."""

    kind: str
    text: str


@dataclass(frozen=True)
class _Vocabulary:
    ignored: frozenset[str]
    changing: frozenset[str]
    looking: frozenset[str]
    decisive: frozenset[str]
    phrases: list[list[str]]
    signs: list[list[str]]
    synonyms: dict[str, str]


def literals(request: str) -> list[Literal]:
    return [_literal(match) for match in _LITERAL.finditer(request[:LONGEST])]


def terms(request: str) -> frozenset[str]:
    """Stems, with one standing for all its synonyms, and each literal reduced to its kind."""
    return frozenset(_words(request) + [f"<{found.kind}>" for found in literals(request)])


@cache
def pairs(request: str) -> frozenset[tuple[str, str]]:
    """Neighbouring terms, which show that two requests are built alike."""
    return frozenset(pairwise(_words(request)))


def decisive(among: frozenset[str]) -> frozenset[str]:
    """Those terms that call for another command, however alike the rest of two requests is."""
    return among & _vocabulary().decisive


def asks_for_change(request: str) -> bool:
    return not _vocabulary().changing.isdisjoint(_verbs(request))


def only_looks(request: str) -> bool:
    return not _vocabulary().looking.isdisjoint(_verbs(request)[:1]) and not asks_for_change(request)


def unmet(request: str, command: str) -> list[str]:
    """What the request asks for that the command shows no sign of doing, as the model should be told it."""
    wanted = frozenset() if asks_for_change(request) else terms(request)
    return [say for term, sign, say in _vocabulary().signs if term in wanted and not re.search(sign, command)]


def _words(request: str) -> list[str]:
    vocabulary = _vocabulary()
    stems = [_stem(word) for word in _WORD.findall(_prose(request))]
    return [vocabulary.synonyms.get(stem, stem) for stem in stems if stem not in vocabulary.ignored]


def _verbs(request: str) -> list[str]:
    return [_stem(word) for word in _VERB.findall(_prose(request))]


def _prose(request: str) -> str:
    prose = _LITERAL.sub("_", request[:LONGEST]).lower()
    for pattern, meaning in _vocabulary().phrases:
        prose = re.sub(pattern, meaning, prose)
    return prose


def _literal(match: re.Match[str]) -> Literal:
    text = match["quoted"] or match["bare"] or f".{match['type'].lower()}"
    if text.isdigit():
        return Literal("number", text)
    if re.fullmatch(r"\w+://\S+|\d+(\.\d+){3}|[\w.-]+\.(com|org|net|io)", text):
        return Literal("address", text)
    if re.fullmatch(r"\*?\.\w{1,4}", text):
        return Literal("extension", text.lstrip("*"))
    if re.fullmatch(r"\S+\.[A-Za-z]\w*", text):
        return Literal("file", text)
    return Literal("path" if "/" in text else "text", text)


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


@cache
def _vocabulary() -> _Vocabulary:
    words = tomllib.loads((Path(__file__).with_name("prompts") / "small-vocabulary.toml").read_text(encoding="utf-8"))
    groups = [[_stem(word) for word in line.split()] for line in words["synonyms"]]
    lists = (frozenset(map(_stem, words[name].split())) for name in ("ignored", "changing", "looking", "decisive"))
    ignored, changing, looking, decisive = lists
    return _Vocabulary(
        ignored,
        changing,
        looking,
        decisive,
        words["phrases"],
        words["signs"],
        {stem: group[0] for group in groups for stem in group},
    )
