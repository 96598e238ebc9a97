"""How a part tells whoever is listening what it is doing."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Thinking:
    """The request has left, so time spent in the listener is free. May come again after a retry."""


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


Event = Thinking | Notice | Progress
Report = Callable[[Event], None]
