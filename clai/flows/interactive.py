"""`clai` alone: one request after another."""

from clai.core.errors import ClaiError
from clai.flows import request, setup, slash
from clai.flows.result import Status
from clai.flows.session import Session
from clai.store import history
from clai.ui import editor
from clai.ui.keyboard import Keyboard


def run(session: Session, keyboard: Keyboard) -> None:
    setup.ensure(session)
    earlier = [message.content for message in history.read_all(session.report) if message.role == "user"]
    lines = editor.RequestLines(keyboard, earlier)
    session.display.notice("Say what you want to do. /help lists commands; `exit` or Ctrl-D leaves.")
    while True:
        try:
            line = lines.read().strip()
            if line in {"exit", "quit"}:
                return
            if not line:
                continue
            if command := slash.find(line):
                command.run(session, line.removeprefix(command.name).strip())
            elif request.handle(session, line).status is Status.PROPOSED:
                return  # The command was handed to the user's shell, so they want their prompt back.
        except EOFError:
            return
        except KeyboardInterrupt:
            continue
        except ClaiError as error:
            session.display.error(error)
