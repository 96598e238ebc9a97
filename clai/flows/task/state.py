"""What a task's tools share: its limits, its line for each step, and the record of what was refused and changed."""

import os
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field

from clai.core.tools import ToolResult
from clai.flows.session import Output, Session
from clai.flows.task.limits import Limits
from clai.safety.policy import DECLINED


@dataclass
class Task:
    session: Session
    limits: Limits
    group: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Marks its entries in the undo journal, which are taken back together."""
    refusals: list[dict[str, str]] = field(default_factory=list)
    unprotected: int = 0
    """Commands that ran with no undo, so that what they changed is not known."""
    _changed: set[str] = field(default_factory=set)

    def check_limits(self) -> None:
        self.limits.check()

    def show(self, tool: str, what: str, why: str) -> None:
        session = self.session
        session.emit("step", tool=tool, what=session.mask(what), why=why)
        if session.options.output is Output.TEXT:
            session.display.step(tool, what, why)

    def refuse(self, tool: str, what: str, why: str) -> ToolResult:
        if self.session.options.output is Output.TEXT:
            self.session.display.notice(f"Refused: {why}.")
        return self._record(tool, what, why)

    def _record(self, tool: str, what: str, why: str) -> ToolResult:
        refusal = {"tool": tool, "what": self.session.mask(what), "reason": why}
        self.refusals.append(refusal)
        self.session.emit("refusal", **refusal)
        return ToolResult(f"Refused: {why}. Do not try it again, or try to do the same another way.", is_error=True)

    def declined(self, tool: str, what: str) -> ToolResult:
        keyboard = self.session.keyboard
        words = keyboard.ask("what should it do instead? (Enter to say nothing)") if keyboard else ""
        refusal = self._record(tool, what, DECLINED)
        return ToolResult(f"Refused: the user declined it, and says: {words}", is_error=True) if words else refusal

    def changed(self, paths: Iterable[str]) -> None:
        self._changed.update(paths)

    @property
    def changed_files(self) -> list[str]:
        """Relative to the working directory where they are under it. A folder that only gained a file is left out."""
        parents = {os.path.dirname(path) for path in self._changed}
        here = os.path.join(self.session.cwd, "")
        return sorted(path.removeprefix(here) for path in self._changed - parents)
