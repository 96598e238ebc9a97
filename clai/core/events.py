"""How a part tells whoever is listening what it is doing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Thinking:
    """The request has left, so time spent in the listener is free. May come again after a retry."""


@dataclass(frozen=True)
class Words:
    """The next piece of the model's answer, without its reasoning. A new `Thinking` starts the answer afresh."""

    text: str


@dataclass(frozen=True)
class Trace:
    """A detail for the debug log, which nobody else hears."""

    what: str
    details: Mapping[str, object]


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Progress:
    """Long work, which ends when `done` reaches `total`."""

    label: str
    done: int
    total: int
    in_bytes: bool = True


Event = Thinking | Words | Trace | Notice | Progress
Report = Callable[[Event], None]
