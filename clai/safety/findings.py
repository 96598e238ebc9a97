"""Collects what a walk finds, and turns it into a Verdict."""

from dataclasses import dataclass, field

from clai.core.risk import Risk
from clai.core.verdict import Effects, Reach, Verdict
from clai.safety.words import Word

MAX_REASONS = 8


@dataclass(frozen=True)
class Seen:
    """A simple command, wherever it stood: in a pipeline, a substitution, or behind a wrapper."""

    words: tuple[Word, ...]
    remote: bool
    """It runs on another machine or in a container."""
    is_function: bool


@dataclass
class Findings:
    notes: list[tuple[Risk, str]] = field(default_factory=list)
    commands: list[Seen] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    unnamed_writes: bool = False
    reach: set[Reach] = field(default_factory=set)
    secrets: list[str] = field(default_factory=list)
    stops_reading_early: bool = False
    changes_shell: list[str] = field(default_factory=list)
    may_find_nothing: bool = False
    problems: list[str] = field(default_factory=list)

    def note(self, risk: Risk, reason: str) -> None:
        if risk is not Risk.NONE:
            self.notes.append((risk, reason))
        if risk is Risk.UNKNOWN:
            self.unnamed_writes = True

    def verdict(self) -> Verdict:
        gravest_first = sorted(self.notes, key=lambda note: -note[0])
        reasons = dict.fromkeys(reason for _, reason in gravest_first if reason)
        effects = Effects(
            writes=tuple(dict.fromkeys(self.writes)),
            unnamed_writes=self.unnamed_writes,
            reach=frozenset(self.reach),
            secrets=tuple(dict.fromkeys(self.secrets)),
            stops_reading_early=self.stops_reading_early,
            changes_shell=tuple(dict.fromkeys(self.changes_shell)),
            may_find_nothing=self.may_find_nothing,
        )
        risk = gravest_first[0][0] if gravest_first else Risk.NONE
        return Verdict(risk, tuple(reasons)[:MAX_REASONS], effects, problems=tuple(self.problems))
