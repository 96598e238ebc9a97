"""Line editing, the same on every platform and whatever Python's own readline is."""

from collections.abc import Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.output import create_output
from prompt_toolkit.shortcuts import CompleteStyle

from clai.core.text import well_formed
from clai.ui.keyboard import Keyboard


def edit(keyboard: Keyboard, cmd: str) -> str:
    """Let the user change a command in place. Empty if they give up."""
    prompt = _prompt(keyboard)
    try:
        return prompt.prompt("edit: ", default=cmd)
    except EOFError:
        return ""
    finally:
        clear_typeahead(prompt.input)


class RequestLines:
    """The interactive loop's prompt, where Up recalls earlier requests, Tab completes and a paste is one request."""

    def __init__(self, keyboard: Keyboard, earlier: Sequence[str], commands: Sequence[str]) -> None:
        self._prompt = _prompt(keyboard, earlier)
        self._prompt.completer = WordCompleter(list(commands), sentence=True)
        self._prompt.complete_while_typing = False
        self._prompt.complete_style = CompleteStyle.READLINE_LIKE

    def read(self) -> str:
        return well_formed(self._prompt.prompt([("bold", "clai> ")]))


def _prompt(keyboard: Keyboard, earlier: Sequence[str] = ()) -> PromptSession[str]:
    return PromptSession(
        input=create_input(keyboard.source), output=create_output(keyboard.echo), history=InMemoryHistory(earlier)
    )
