"""The built-in model as a provider: it needs no key, and the request never leaves this machine."""

import re
from collections.abc import Sequence
from typing import Any

from clai.core.errors import ClaiError, Kind
from clai.core.events import Notice, Report, Thinking, Words
from clai.core.messages import Completion, Form, Message, Prompt
from clai.core.text import well_formed
from clai.providers.local import command, models, prefix, runtime
from clai.store.settings import Settings

COMMAND_TOKENS = 160
"""A small model that writes more than this for one command is going round in circles."""

_MOST_CHARACTERS = 16 * runtime.CONTEXT_TOKENS
_CONTROL_TOKEN = re.compile(r"<\|(?=\w+\|>)")


class LocalProvider:
    """Loads the model at the first request and keeps it until `close`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model: models.Model | None = None
        self._runtime: runtime.Runtime | None = None

    def complete(self, prompt: Prompt, report: Report) -> Completion:
        settings = self._settings
        model = self._model = self._model or models.obtain(
            settings.local_model, runtime.memory(), report, settings.ca_bundle
        )
        report(Thinking())
        loaded = self._runtime = self._runtime or runtime.Runtime(model.path, settings.local_threads, prefix.folder())
        options = _options(prompt.form, settings.tokens)
        if prompt.form is Form.COMMAND and prompt.history:
            prefix.prepare(loaded, model.path, _chat(prompt.system, prompt.history))
        answer = _generate(loaded, prompt, options, report)
        if answer.cut_off:
            raise _cut_off(model.name, options["max_tokens"], settings.tokens)
        text = command.bare(answer.text) if prompt.form is Form.COMMAND else answer.text.strip()
        return Completion(Message("assistant", text), model.name, answer.usage)

    def close(self) -> None:
        loaded, self._runtime = self._runtime, None
        if loaded:
            loaded.close()


def _options(form: Form, tokens: int) -> dict[str, Any]:
    if form is Form.COMMAND:
        return {"temperature": 0, "max_tokens": min(tokens, COMMAND_TOKENS)}
    # Greedy prose loops unless repeated phrases are penalised. Commands must be free to repeat a name.
    return {"temperature": 0, "max_tokens": min(tokens, runtime.CONTEXT_TOKENS), "dry_multiplier": 0.8}


def _generate(loaded: runtime.Runtime, prompt: Prompt, options: dict[str, Any], report: Report) -> runtime.Generated:
    """Drop the oldest whole turns of history until the prompt fits."""
    history = prompt.history
    turn_starts = [index for index, message in enumerate(history) if index and message.role == "user"]
    size = len(prompt.system) + sum(len(message.content) for message in (*history, *prompt.messages))
    previous = 0
    spoken: list[str] = []

    def speak(text: str) -> None:
        if prompt.form is Form.PROSE:
            spoken.append(text)
            report(Words(text))

    for start in dict.fromkeys([0, *turn_starts, len(history)]):
        size -= sum(len(message.content) for message in history[previous:start])
        previous = start
        if size > _MOST_CHARACTERS:
            continue
        if spoken:  # The context filled up in mid-answer.
            spoken.clear()
            report(Thinking())
        messages = _chat(prompt.system, history[start:] + prompt.messages)
        try:
            answer = loaded.generate(options | {"messages": messages}, speak)
        except runtime.ContextFullError:
            continue
        if start:
            report(Notice("The request is long, so the built-in model saw only part of what comes before it."))
        return answer
    raise ClaiError(
        Kind.LIMIT,
        f"The request and its instructions do not fit in the built-in model's {runtime.CONTEXT_TOKENS:,} tokens.",
        "Shorten them, or use a hosted model (clai setup).",
    )


def _chat(system: str, messages: Sequence[Message]) -> list[dict[str, str]]:
    """Spoil look-alikes of control tokens such as <|im_end|>, which llama.cpp would obey wherever they stand."""
    pairs = [("system", system), *((message.role, message.content) for message in messages)]
    return [{"role": role, "content": _CONTROL_TOKEN.sub("< |", well_formed(text))} for role, text in pairs]


def _cut_off(model: str, cap: int, setting: int) -> ClaiError:
    hint = "Raise `tokens`, or ask in other words." if cap == setting else "Ask in other words."
    return ClaiError(Kind.TRUNCATED, f"{model} had not finished after {cap} tokens, so its answer was dropped.", hint)
