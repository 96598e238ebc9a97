"""`clai setup`: choose a model and how much may run unasked."""

from clai.core.errors import ClaiError, Kind
from clai.flows.session import Session
from clai.store import config, paths
from clai.store.settings import Settings
from clai.ui.keyboard import Keyboard

_WELCOME = """\
clai needs a model. The built-in one is free and private, and needs no key, but it is small:
a hosted model is more accurate."""


def ensure(session: Session) -> None:
    """Start setup before a first request. A server of the user's own may well need no key."""
    settings = session.settings
    if session.is_local or settings.key or settings.api != Settings().api:
        return
    if not session.keyboard:
        hint = "Add --local to use the built-in model, or run `clai setup` at a terminal."
        raise ClaiError(Kind.CONFIG, "No model is set up yet.", hint)
    run(session)


def run(session: Session) -> None:
    keyboard = session.keyboard
    if not keyboard:
        raise ClaiError(Kind.CONFIG, "Setup needs a terminal.", f"Edit {paths.config_file()} instead, or use --local.")
    keyboard.say(_WELCOME)
    if endpoint := _endpoint(keyboard):
        changes = _hosted(keyboard, endpoint, session.settings)
    else:
        changes = {"provider": "local"}
    if not config.is_written("share_stdin"):
        changes["share_stdin"] = "true"
        keyboard.say("The model will see text that you pipe to clai. share_stdin=false turns that off.")
    config.save(changes)
    session.reconfigure()
    keyboard.say(f"Saved in {paths.config_file()}.")


def _endpoint(keyboard: Keyboard) -> str:
    while True:
        endpoint = keyboard.ask("API endpoint (Enter for the built-in model):", required=True)
        if not endpoint or endpoint.lower().startswith(("http://", "https://")):
            return endpoint
        keyboard.say(f"That is not a URL. OpenAI's, for example, is {Settings().api}")


def _hosted(keyboard: Keyboard, endpoint: str, now: Settings) -> dict[str, str]:
    # A key belongs to one provider, so the old one is kept only with the old endpoint.
    kept = endpoint == now.api and now.key
    key = keyboard.ask(f"API key (hidden; Enter {'keeps it' if kept else 'for none'}):", hidden=True, required=True)
    model = keyboard.ask(f"Model [{now.model}]:", required=True) or now.model
    changes = {"provider": "", "api": endpoint, "model": model, "risk_appetite": _appetite(keyboard, now)}
    return changes if kept and not key else changes | {"key": key}


def _appetite(keyboard: Keyboard, now: Settings) -> str:
    keyboard.say("What may run without asking? 0: nothing. 1: read-only commands. 2: reversible changes too.")
    while True:
        answer = keyboard.ask(f"Risk appetite [{now.risk_appetite}]:", required=True) or str(now.risk_appetite)
        if answer in {"0", "1", "2"}:
            return answer
