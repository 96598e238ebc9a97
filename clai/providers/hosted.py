"""A model behind an HTTP API: an adapter translates, the transport carries, and only a whole answer gets through."""

import re
from contextlib import closing

from clai.core.errors import ClaiError, Kind
from clai.core.events import Report
from clai.core.messages import Completion, Message, Prompt
from clai.core.redaction import redact
from clai.core.text import well_formed
from clai.providers.adapter import Adapter, Answer, Ending
from clai.providers.failures import TRY_LATER
from clai.providers.formats.choose import adapter_for
from clai.providers.transport import Transport, parse_url
from clai.store.settings import Settings

_LONGEST_MESSAGE = 400


class HostedProvider:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key = _sendable(settings.key)
        self._adapter: Adapter = adapter_for(parse_url(settings.api), settings)
        self._transport = Transport(
            self._adapter.url, self._adapter.headers(self._key), settings.connect_timeout, settings.idle_timeout
        )

    def complete(self, prompt: Prompt, report: Report) -> Completion:
        try:
            with closing(self._transport.post(self._adapter.write(prompt, frozenset()), report)) as documents:
                answer = self._adapter.read(documents, report)
            self._require_whole(answer)
        except ClaiError as error:
            raise ClaiError(error.kind, self._fit_to_show(error.message), error.hint) from None
        return Completion(Message("assistant", well_formed(answer.text)), self._settings.model, answer.usage)

    def close(self) -> None:
        self._transport.close()

    def _require_whole(self, answer: Answer) -> None:
        raise_tokens = f"Raise the `tokens` setting, which is {self._settings.tokens}."
        match answer.ending:
            case Ending.OUT_OF_TOKENS:
                raise ClaiError(Kind.TRUNCATED, "The model reached its output limit before it finished.", raise_tokens)
            case Ending.WITHHELD:
                raise ClaiError(Kind.PROVIDER, f"The answer was withheld: {answer.reason}", "Reword the request.")
            case Ending.FAILED:
                raise ClaiError(Kind.PROVIDER, f"The provider gave up on the answer: {answer.reason}", TRY_LATER)
            case Ending.BROKEN_OFF:
                hint = "Try again. If it happens again, check the `api` and `tokens` settings."
                raise ClaiError(Kind.TRUNCATED, "The response ended without a whole answer.", hint)
            case Ending.FINISHED if not answer.text.strip():
                message = "The answer was empty: the model may have spent its output limit on reasoning."
                raise ClaiError(Kind.TRUNCATED, message, raise_tokens)

    def _fit_to_show(self, message: str) -> str:
        """One short line without the key, which some providers echo. Masking comes first, or a cut could split it."""
        line = " ".join(redact(well_formed(message), known=(self._key,)).split())
        return line if len(line) <= _LONGEST_MESSAGE else f"{line[:_LONGEST_MESSAGE]}…"


def _sendable(key: str) -> str:
    key = key.strip()
    if not re.fullmatch(r"[ -~]*", key):
        message = "The key holds a line break or a character outside ASCII, so it cannot be sent."
        raise ClaiError(Kind.CONFIG, message, "Paste it again into the `key` setting, or run `clai setup`.")
    return key
