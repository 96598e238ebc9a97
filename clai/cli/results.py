"""What a script sees of a result: the exit status and the JSON object. Both are public, so fields are only added."""

import json
from dataclasses import asdict
from typing import Any

from clai.core.errors import ClaiError, Kind
from clai.core.messages import Usage
from clai.core.proposal import Proposal
from clai.core.reply import Reply
from clai.core.risk import Risk
from clai.core.verdict import Verdict
from clai.flows.result import Result, Status

WRONG_USAGE = 2
FAILED = 125
REFUSED = 126
INTERRUPTED = 130


def exit_status(result: Result) -> int:
    if result.error:
        return {Kind.USAGE: WRONG_USAGE, Kind.INTERRUPTED: INTERRUPTED}.get(result.error.kind, FAILED)
    if result.outcome:
        return result.outcome.exit_code
    return REFUSED if result.status is Status.REFUSED else 0


def to_json(result: Result, usage: Usage, *, in_stream: bool) -> str:
    proposal = result.proposal or Proposal(Reply(info=result.answer), Verdict(Risk.NONE))
    fields: dict[str, Any] = {
        "status": result.status,
        "cmd": proposal.cmd,
        "info": proposal.reply.info,
        "risk": proposal.risk.label,
        "variables": [asdict(variable) for variable in proposal.reply.variables],
        "reasons": [*proposal.verdict.reasons, *proposal.doubts],
        "problems": proposal.verdict.problems,
        "model": proposal.model,
        "usage": asdict(usage),
    }
    if result.refusal:
        fields["refusal"] = result.refusal
    if proposal.undo:
        fields["undo"] = {"available": proposal.undoable, "note": proposal.undo}
    if result.preview is not None:
        fields["preview"] = result.preview
    if outcome := result.outcome:
        fields |= {"exit_code": outcome.exit_code, "stdout": outcome.stdout, "stderr": outcome.stderr}
    if result.outcome and result.answer:
        fields["interpretation"] = result.answer
    if result.error:
        fields["error"] = _error_fields(result.error)
    return json.dumps({**({"type": "result"} if in_stream else {}), **fields, **(result.task or {})})


def _error_fields(error: ClaiError) -> dict[str, str]:
    return {"kind": error.kind, "message": error.message, "hint": error.hint}
