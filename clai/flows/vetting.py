"""Chooses between the built-in model's command and those of the nearest examples, by holding each to the request.

A small model seldom leaves a right example alone, and repeats a mistake that it is told of. So its rival is the
example itself, retold with the user's names, rather than a second try.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from clai.context import examples, wishes
from clai.core.risk import Risk
from clai.flows.session import Session
from clai.safety import judge
from clai.safety.fit import check

EXAMPLE = "a built-in example"
"""Named as the author of such a command, since no model wrote it."""
UNASKED_CHANGE = "the request seems only to ask to see something, but this command changes things"

_BEATS_A_FLAWED_COMMAND = 0.3
_BEATS_A_SOUND_COMMAND = 0.5
_MAY_CHANGE_THINGS = 0.8
"""The likeness to the request that an example needs in each case."""


class _Flaws(NamedTuple):
    unasked_change: bool
    misfit: bool
    borrowed_names: bool
    lost_names: bool


def best(session: Session, request: str, cmd: str, *, guided: bool) -> str:
    """`cmd` is empty if the model gave none. If it was `guided`, it knows what the examples do not."""
    shown = examples.nearest(request, session.machine.tools)
    sound = bool(cmd) and not any(_flaws(session, request, cmd, shown))
    if sound and guided:
        return cmd
    needed = _BEATS_A_SOUND_COMMAND if sound else _BEATS_A_FLAWED_COMMAND
    for example in shown:
        alike = example.likeness >= (_MAY_CHANGE_THINGS if example.changes else needed)
        if alike and not any(_flaws(session, request, example.command, shown)):
            return example.command
    return cmd


def is_unasked_change(request: str, risk: Risk) -> bool:
    return risk in {Risk.REVERSIBLE, Risk.DANGER} and wishes.only_looks(request)


def _flaws(session: Session, request: str, cmd: str, shown: Sequence[examples.Example]) -> _Flaws:
    examined = judge.examine(cmd, session.cwd)
    return _Flaws(
        is_unasked_change(request, examined.verdict.risk),
        bool(examined.faults or check.misfits(examined.commands, session.machine, session.cwd)),
        bool(examples.borrowed(request, cmd, shown)),
        any(literal.text.rstrip("/") not in cmd for literal in wishes.literals(request)),
    )
