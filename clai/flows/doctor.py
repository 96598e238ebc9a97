"""`clai doctor`: run every check, and say how to mend what fails."""

from __future__ import annotations

from collections.abc import Iterator

from clai.core.errors import ClaiError, Kind
from clai.core.text import counted
from clai.flows import checks
from clai.flows.session import Session
from clai.ui import checklist


def run(session: Session) -> None:
    patient = checks.Patient(session.overrides)
    failures = 0
    for check in checks.CHECKS:
        for mark, text, remedy in _findings(check, patient):
            checklist.show(mark, check.subject, patient.mask(text), patient.mask(remedy))
            failures += mark is checklist.Mark.FAILED
    if failures:
        raise ClaiError(Kind.CONFIG, f"{counted(failures, 'check')} failed.")


def _findings(check: checks.Check, patient: checks.Patient) -> Iterator[checks.Finding]:
    mark = checklist.Mark.FAILED if check.needed else checklist.Mark.WARNING
    try:
        yield from check.run(patient)
    except checks.SkippedError as reason:
        yield checks.Finding(checklist.Mark.SKIPPED, str(reason))
    except ClaiError as error:
        yield checks.Finding(mark, error.message, error.hint)
    except OSError as error:
        yield checks.Finding(mark, str(error), "Check that path and its permissions.")
