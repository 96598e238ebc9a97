"""Looking at and clearing what clai remembers, and choosing whether that includes results."""

import re

from clai.flows.session import Output, Session
from clai.runner.undo import journal, records
from clai.store import audit, config, debug_log, history
from clai.ui import transcript

_CLEAR_HISTORY = re.compile(
    r"(please )?(clear|erase|forget|reset|wipe|delete) "
    r"((your|our|clai|clai's) (chat |conversation )?history|(the |my |our |this )?(chat|conversation)( history)?"
    r"|(?<=clear )history)( please)?"
)
"""Whole requests only, and none such as "delete my history" that could as well mean the shell's."""


def asks_to_clear_history(request: str) -> bool:
    return bool(_CLEAR_HISTORY.fullmatch(" ".join(request.lower().replace(",", " ").strip(" .!?").split())))


def forget(session: Session) -> str:
    """Clear the history, and say what else still holds requests."""
    holders = (*history.clear(), *audit.holders(), *debug_log.holders())
    others = [f"{path} also holds requests or commands. Delete that file to remove them." for path in holders]
    if records.names():
        others.append(
            f"The undo journal in {journal.folder()} holds commands and files. `clai undo --purge` clears it."
        )
    message = "\n".join(["History cleared.", *others])
    if session.options.output is not Output.JSON:
        session.display.result(message)
    return message


def clear_history(session: Session) -> None:
    forget(session)


def show_history(session: Session, verbose: bool) -> None:
    session.display.result(transcript.render(history.read_all(session.report), verbose) or "There is no history.")


def show_sharing(session: Session) -> None:
    if session.settings.share_command_results:
        state = "enabled: the end of each command's output is sent to the model, interpreted and stored"
    else:
        state = "disabled: command output is not sent to the model or stored"
    session.display.result(f"Command result sharing is {state}.")


def toggle_sharing(session: Session) -> None:
    config.save({"share_command_results": "false" if session.settings.share_command_results else "true"})
    session.reconfigure()
    show_sharing(session)
