"""What clai shows. Results go to stdout and everything else to stderr; outside text is never markup."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import TextIO

from rich.console import Console
from rich.text import Text

from clai.core.errors import ClaiError
from clai.core.events import Event, Notice, Progress, Thinking
from clai.core.proposal import Proposal
from clai.core.risk import Risk
from clai.core.text import counted, readable, visible
from clai.ui import prose
from clai.ui.activity import Activity
from clai.ui.keyboard import Keyboard

# Only the terminal's own named colours, which its theme has made legible on its background.
_RISKS = {
    Risk.NONE: ("read-only", "green"),
    Risk.REVERSIBLE: ("reversible change", "yellow"),
    Risk.UNKNOWN: ("unknown risk", "yellow"),
    Risk.DANGER: ("DANGER ZONE", "red"),
}
_LONG_GAP = re.compile(r" {40,}|\n{6,}")


class Display:
    def __init__(self, keyboard: Keyboard | None = None, *, hi_contrast: bool = False) -> None:
        self._console = _console(sys.stderr)
        # Redirecting stderr must not hide a command from the person at the terminal.
        self._terminal = _console(keyboard.echo) if keyboard and not sys.stderr.isatty() else self._console
        self._activity = Activity(self._console)
        self._muted = "" if hi_contrast else "dim"
        self._aside = "" if hi_contrast else "italic"

    def report(self, event: Event) -> None:
        match event:
            case Thinking():
                self._activity.wait("thinking")
            case Progress():
                self._activity.advance(event)
            case Notice(text):
                self.notice(text)

    def stream(self, markdown: Callable[[], str]) -> None:
        self._activity.stream(markdown)

    def settle(self) -> None:
        """Take down any spinner, progress bar or unfinished answer."""
        self._activity.stop()

    def notice(self, text: str) -> None:
        self._console.print(Text(readable(text), self._muted))

    def error(self, error: ClaiError) -> None:
        self._console.print(Text.assemble(("clai: ", "bold red"), readable(error.message)))
        if error.hint:
            self._console.print(Text(readable(error.hint)))

    def proposal(self, proposal: Proposal, *, unattended: bool = False) -> None:
        """The explanation comes first, so that a long one cannot push the command off the screen."""
        console = self._console if unattended else self._terminal
        if info := proposal.reply.info:
            console.print(Text(readable(info), self._aside))
        _, colour = _RISKS[proposal.risk]
        console.print(Text.assemble(("$ ", self._muted), (_literal(proposal.cmd), f"bold {colour}")))
        assessment = self._assessment(proposal)
        rows = sum(len(line) // console.width + 1 for line in _literal(proposal.cmd).split("\n"))
        if console.is_terminal and rows + len(assessment.split()) >= console.height:
            assessment.append("\n  ! ", "bold yellow").append(
                "the command begins above this screen: scroll up to read it"
            )
        console.print(assessment)

    def printed(self, proposal: Proposal) -> None:
        """For --print: the command is the result, and a terminal also gets its risk."""
        if self._console.is_terminal or proposal.risk is Risk.DANGER:
            self._console.print(self._assessment(proposal))
        print(visible(proposal.cmd) if sys.stdout.isatty() else proposal.cmd)

    def checked(self, proposal: Proposal) -> None:
        """For --check, where the assessment is the result."""
        _console(sys.stdout).print(self._assessment(proposal, indent=""))

    def copyable(self, cmd: str) -> None:
        exact = readable(cmd) == cmd
        self.notice("Run this in Bash:" if exact else "Hidden characters are spelled out here, so a copy will differ:")
        self.result(cmd)

    def result(self, text: str) -> None:
        print(readable(text), flush=True)

    def answer(self, markdown: str) -> None:
        if sys.stdout.isatty():
            prose.show(_console(sys.stdout), markdown)
        else:
            self.result(markdown)

    def remark(self, markdown: str, *, unattended: bool = True) -> None:
        """The model's words about a command or its result, kept out of the result's own stream."""
        prose.show(self._console if unattended else self._terminal, markdown)

    def _assessment(self, proposal: Proposal, indent: str = "  ") -> Text:
        label, colour = _RISKS[proposal.risk]
        verdict = proposal.verdict
        text = Text.assemble((indent + label, colour))
        for note in (proposal.model, proposal.edited and "edited", proposal.allowed_by and "allowed by your rule"):
            text.append(f" · {_one_line(note)}" if note else "", self._muted)
        reasons = verdict.reasons if verdict.risk is not Risk.NONE or verdict.effects.secrets else ()
        for reason in reasons:
            text.append(f"\n  - {_one_line(reason)}")
        for warning in (*verdict.problems, *proposal.doubts):
            text.append("\n  ! ", "bold yellow").append(_one_line(warning))
        return text


def _console(stream: TextIO) -> Console:
    """Lines are left for the terminal to wrap, so nothing is clipped and a copied command is intact."""
    return Console(file=stream, soft_wrap=True, markup=False, highlight=False, emoji=False)


def _literal(cmd: str) -> str:
    """The whole command, with anything that could hide a part of it spelled out."""

    def spell(gap: re.Match[str]) -> str:
        return f" <{counted(len(gap[0]), 'space' if gap[0][0] == ' ' else 'newline')}>{gap[0][0]}"

    return _LONG_GAP.sub(spell, visible(cmd))


def _one_line(text: str) -> str:
    return visible(text).replace("\n", r"<\n>")
