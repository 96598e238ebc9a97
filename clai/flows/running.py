"""Runs an approved command, and keeps the record of it."""

from clai.core.proposal import Approved, Outcome
from clai.flows.session import Output, Session
from clai.runner import run
from clai.store import audit


def run_approved(session: Session, approved: Approved) -> Outcome:
    cwd, outcome = session.cwd, None
    try:
        outcome = run.run(
            approved, session.bash, cwd=cwd, piped=session.piped, echo=session.options.output is Output.TEXT
        )
    except KeyboardInterrupt:
        if session.keyboard:
            session.keyboard.say("")  # End the line that holds the terminal's ^C.
        raise
    finally:
        audit.record(approved, cwd, outcome.exit_code if outcome else None, session.report, known=session.secrets)
    if outcome.exit_code == 0 and (builtins := approved.verdict.effects.changes_shell):
        session.display.notice(f"`{builtins[0]}` cannot change the shell that started clai. Run it there yourself.")
    return outcome
