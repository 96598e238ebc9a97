"""Decides whether a command did what a gold command did, from the two runs alone.

File changes must be the same. If there are none, each line of the gold output needs a line of its own that holds all
its words, with no line left over. Headers, totals, `./`, units of size and clock times are presentation. So is order,
unless the request asks for one, and so are extra columns, unless it asks to leave something out.
"""

import re
from dataclasses import dataclass

from scripts.sandbox import Run

_ASKS_FOR_ORDER = re.compile(r"\b(sort|order|revers)", re.IGNORECASE)
_ASKS_FOR_NO_MORE = re.compile(r"\b(only|just|without|remove|strip|extract|column|field)", re.IGNORECASE)
_READS_LIVE_FIGURES = re.compile(r"(^|[|;&(] *)(vmstat|iostat|free|uptime|w|top|ps|df|lsof)(?!\S)|/proc/(mem|load|upt)")
_CLOCK = re.compile(r"\b\d\d:\d\d(:\d\d(\.\d+)?)?\b")
_SIZE = re.compile(r"(\d+(?:\.(\d+))?)(?:([KMGT])i?B?|B)?")
_HEADER = re.compile(r"\s*([A-Z%][^\s\d/]*\s+){2}[^\d/]*(1K-blocks[^\d/]*)?|Filesystem .*")
_TOTAL = re.compile(r"\s*(total \S+|\S+\s+total|\d+ director(y|ies)(, \d+ files?)?)")

Line = tuple[str, ...]


@dataclass(frozen=True)
class _Tolerance:
    any_order: bool
    extra_words: bool


def output(run: Run) -> str:
    """Some programs, such as `ssh -V`, answer on stderr."""
    return (run.stdout or (run.stderr if run.status == 0 else "")).strip("\n")


def matches(request: str, gold_command: str, gold: Run, candidate: Run) -> bool:
    if not candidate.finished or candidate.changes != gold.changes:
        return False
    if gold.changes:
        return True
    live = bool(_READS_LIVE_FIGURES.search(gold_command))
    wanted, given = _lines(output(gold), live=live), _lines(output(candidate), live=live)
    tolerance = _Tolerance(not _ASKS_FOR_ORDER.search(request), not _ASKS_FOR_NO_MORE.search(request))
    return _covers(given, wanted, tolerance)


def _lines(text: str, *, live: bool) -> list[Line]:
    lines = text.splitlines()
    if len(lines) > 1 and _HEADER.fullmatch(lines[0]):
        del lines[0]
    lines = [_CLOCK.sub("TIME", line) for line in lines if len(lines) == 1 or not _TOTAL.fullmatch(line)]
    return [tuple(_plain(word, live=live) for word in line.split()) for line in lines]


def _plain(word: str, *, live: bool) -> str:
    if live and _SIZE.fullmatch(word.rstrip(",")):
        return "FIGURE"
    # Commands start in the root, so `./a`, `/a` and `a/` are one path.
    return re.sub(r"^\.?/+|/$", "", word) or word


def _covers(given: list[Line], wanted: list[Line], tolerance: _Tolerance) -> bool:
    if len(given) != len(wanted):
        return False
    if not tolerance.any_order:
        return all(_holds(line, words, tolerance) for line, words in zip(given, wanted, strict=True))
    spare = sorted(given, key=len)
    for words in sorted(wanted, key=len, reverse=True):
        line = words if words in spare else next((line for line in spare if _holds(line, words, tolerance)), None)
        if line is None:
            return False
        spare.remove(line)
    return True


def _holds(line: Line, words: Line, tolerance: _Tolerance) -> bool:
    if not (words and tolerance.extra_words) and len(line) != len(words):
        return False
    if not tolerance.any_order:
        rest = iter(line)
        return all(any(_says(given, word, tolerance) for given in rest) for word in words)
    return len(line) >= len(words) and all(any(_says(given, word, tolerance) for given in line) for word in words)


def _says(given: str, word: str, tolerance: _Tolerance) -> bool:
    labelled = tolerance.extra_words and (given.startswith(f"{word}:") or given.endswith((f":{word}", f"={word}")))
    return given == word or labelled or _rounds_to(given, word) or _rounds_to(word, given)


def _rounds_to(exact: str, rounded: str) -> bool:
    """Whether a bare number, of bytes or of KiB, is what a size such as `4.1K` stands for."""
    size = _SIZE.fullmatch(rounded) if exact.isdecimal() and len(exact) < 20 else None
    if not size or not size[3]:
        return False
    unit = 1024 ** ("KMGT".index(size[3]) + 1)
    last_digit = 10.0 ** -len(size[2] or "")
    return any(abs(int(exact) * scale / unit - float(size[1])) < last_digit for scale in (1, 1024))
