"""Runs an approved command, keeps the record of it, and lets the user's shell catch up."""

import os

from clai.core.proposal import Approved, Outcome
from clai.flows.session import Output, Session
from clai.runner import run
from clai.store import audit


def run_approved(session: Session, approved: Approved) -> Outcome:
    cwd, outcome = session.cwd, None
    if session.handoff:
        session.handoff.remember(approved.cmd)
    try:
        outcome = run.run(approved, session.bash, cwd=cwd, piped=session.piped, echo=echoes(session))
    except KeyboardInterrupt:
        if session.keyboard:
            session.keyboard.say("")  # End the line that holds the terminal's ^C.
        raise
    finally:
        audit.record(approved, cwd, outcome.exit_code if outcome else None, session.report, known=session.secrets)
    _carry_over(session, approved, outcome)
    return outcome


def echoes(session: Session) -> bool:
    return session.options.output is Output.TEXT


def _carry_over(session: Session, approved: Approved, outcome: Outcome) -> None:
    """Follow a `cd`, and say so where the command's point was lost with its Bash."""
    builtins = approved.verdict.effects.changes_shell
    if outcome.folder and os.path.isdir(outcome.folder):
        session.enter(outcome.folder)
        if session.handoff or session.in_loop:
            return
    if builtins and outcome.exit_code == 0:
        advice = "Run it there yourself." if session.handoff else "The shell integration in `clai setup` can."
        session.display.notice(f"`{builtins[0]}` cannot change the shell that started clai. {advice}")
