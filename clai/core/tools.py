"""Something that the model may call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from clai.core.messages import ToolSpec

Arguments = Mapping[str, Any]


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False
    diagnostic: str = ""
    """A fault that the user can mend, in words for them. A tool's own error is not one: it may repeat its arguments."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    call: Callable[[Arguments], ToolResult]
    """A failure is a result for the model to read, not an exception."""
    notice: Callable[[Arguments], str]
    """What to tell the user of a call, with only the arguments that are safe to show. Empty for nothing."""
    reads_only: bool = False
    """So it is called without asking."""
    kept_in_history: bool = True
