"""Examples from this machine's manual: what each everyday program is for, with its plainest use."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from clai.context.examples.example import Example
from clai.core import roff
from clai.store import manuals

_USES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_NAME_SECTION = re.compile(r'^\.S[Hh] "?NAME.*?(?=^\.S[Hh]|\Z)', re.MULTILINE | re.DOTALL)
_OPTION = re.compile(r"(?P<letter>-\w), --(?P<name>[a-z-]+)(?P<number>=(?:\[[-+]\])?(?:N|NUM|WIDTH|COUNT))?")
_MOST_WORDS = 12


def examples() -> Iterator[Example]:
    """None for a program that is missing or has no page."""
    for kind, uses in _USES.items():
        for operands, programs in uses.items():
            for program in filter(_summary, programs.split()):
                request, command = (f"{start} {operands}".strip() for start in (_summary(program), program))
                yield Example(request, command, changes=kind == "changes")


def options(program: str) -> Iterator[tuple[str, str]]:
    """Each option that has a long name and takes nothing or a number, as that name's words and `-w` or `-n NUM`."""
    for paragraph in roff.paragraphs(_page(program)):
        if option := _OPTION.fullmatch(paragraph.head):
            yield option["name"].replace("-", " "), option["letter"] + " NUM" * bool(option["number"])


@cache
def _page(program: str) -> str:
    found = shutil.which(program)
    page = manuals.page_of(Path(found)) if found else None
    return manuals.read_page(page) if page else ""


@cache
def _summary(program: str) -> str:
    """Only its words, so that nothing in it is taken for a name."""
    section = _NAME_SECTION.search(_page(program))
    if not section:
        return ""
    # The man macros put a dash between the program's names and the summary, and mdoc puts `.Nd`.
    line = " ".join(paragraph.text for paragraph in roff.paragraphs(section[0].replace("\n.Nd ", "\n- ")))
    summary = re.split(r"\s[-—]+\s", line, maxsplit=1)[-1]
    return " ".join(re.findall(r"[a-z][a-z0-9]*", summary.lower())[:_MOST_WORDS])
