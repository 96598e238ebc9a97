"""Builds the session that a command line asks for."""

from clai.cli import startup
from clai.cli.arguments import Arguments
from clai.core.errors import ClaiError, Kind
from clai.flows.session import Options, Output, Session
from clai.runner.piped import Piped
from clai.shell.handoff import Handoff
from clai.store import debug_log
from clai.ui.keyboard import Keyboard

_RIVALS = (("print", "json"), ("print", "question", "check", "explain", "preview"))


def session_for(arguments: Arguments) -> Session:
    given = arguments.options
    for rivals in _RIVALS:
        if len(both := [f"--{name}" for name in rivals if getattr(given, name)]) > 1:
            raise ClaiError(Kind.USAGE, f"{both[0]} cannot go with {both[1]}.")
    options = Options(
        output=Output.JSON if given.json else Output.PRINT if given.print else Output.TEXT,
        question=given.question,
        yes=given.yes,
        preview=given.preview,
        wait_for_stdin=given.stdin,
        instructions=given.append_system_prompt,
        misplaced_option=arguments.misplaced_option,
        allow=tuple(given.allow),
        deny=tuple(given.deny),
    )
    overrides = {
        "profile": given.profile,
        "provider": "local" if given.local else "",
        "local_model" if given.local else "model": given.model,
        "risk_appetite": given.risk_appetite,
    }
    return Session(
        options,
        overrides={key: value for key, value in overrides.items() if value},
        keyboard=None if given.json else Keyboard.open(),
        piped=Piped.from_stdin(),
        while_thinking=startup.warm_up,
        skills=tuple(given.skill),
        handoff=Handoff.from_environment(),
        debug=debug_log.DebugLog() if given.debug else None,
    )
