"""Adds to the bank's examples the options and last steps that a request asks for, such as "ignoring case"."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from clai.context.examples import bank, wishes
from clai.context.examples.names import Kind, Name, Reading

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_SLOTS = {"NUM": Kind.NUMBER, "TEXT": Kind.TEXT, "FILE": Kind.FILE, "DIR": Kind.FOLDER}
_LISTS = re.compile(_DATA["lists"])


@dataclass(frozen=True)
class _Refinement:
    program: str
    """Empty for a last step."""
    addition: str
    phrase: Reading


def refined(reading: Reading) -> Iterator[bank.Entry]:
    """Each entry that something asked for applies to, with all that applies."""
    asked = list(_asked(reading))
    for entry in bank.entries() if asked else ():
        changed = entry
        for refinement in asked:
            changed = _applied(refinement, changed)
        if changed is not entry:
            yield changed


def _asked(reading: Reading) -> Iterator[_Refinement]:
    text = " ".join(
        part if isinstance(part, str) else "0" if part.kind is Kind.NUMBER else "_" for part in reading.parts
    )
    for program, additions in (*_DATA["options"].items(), ("", _DATA["steps"])):
        for addition, pattern in additions.items():
            if match := re.search(rf"(?<!\S)(?:{pattern})(?!\S)", text):
                start = text.count(" ", 0, match.start())
                yield _Refinement(program, addition, Reading(reading.parts[start : start + len(match[0].split())]))


def _applied(refinement: _Refinement, entry: bank.Entry) -> bank.Entry:
    example, addition = entry.example, refinement.addition
    command = _with_option(example.command, refinement) if refinement.program else _with_step(entry, addition)
    if not command:
        return entry
    own = [(mark, kind) for mark, kind in _SLOTS.items() if mark in addition]
    slots = [Name(kind, mark, name.after) for (mark, kind), name in zip(own, refinement.phrase.names, strict=False)]
    marks = iter(slot.text for slot in slots)
    said = " ".join(part if isinstance(part, str) else next(marks, "") for part in refinement.phrase.parts)
    changes = example.changes or addition.startswith(">")
    example = replace(example, request=f"{example.request}, {said}", command=command, changes=changes)
    wish = replace(entry.wish, terms=entry.wish.terms | wishes.wish(refinement.phrase).terms)
    return bank.Entry(example, (*entry.slots, *slots), wish)


def _with_option(command: str, refinement: _Refinement) -> str:
    program, flag = refinement.program, refinement.addition.split()[0].partition("=")[0]
    if not command.startswith(f"{program} ") and command != program:
        return ""
    rest = command.removeprefix(program)
    given = flag if flag.startswith("--") else rf" -\w*{flag[1]}"
    return "" if re.search(given, rest.partition(" | ")[0]) else f"{program} {refinement.addition}{rest}"


def _with_step(entry: bank.Entry, step: str) -> str:
    example = entry.example
    takes_steps = not example.changes and (step.startswith(">") or _LISTS.match(example.command))
    return f"{example.command} {step}" if takes_steps and step.split()[1] not in example.command else ""
