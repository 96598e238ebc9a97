"""How a request ended."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from clai.core.errors import ClaiError
from clai.core.proposal import Outcome, Proposal


class Status(StrEnum):
    PROPOSED = "proposed"
    ANSWERED = "answered"
    RAN = "ran"
    REFUSED = "refused"
    ERROR = "error"


@dataclass(frozen=True)
class Result:
    status: Status
    proposal: Proposal | None = None
    outcome: Outcome | None = None
    answer: str = ""
    """The model's words, when they answer the request or interpret the outcome."""
    refusal: str = ""
    preview: Mapping[str, object] | None = None
    task: Mapping[str, object] | None = None
    """A task's own fields of the JSON result."""
    error: ClaiError | None = None
