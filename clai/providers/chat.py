"""The Chat Completions format, as OpenAI and the servers that imitate it speak it."""

import re
from collections.abc import Iterable

import httpx

from clai.core.messages import Form, Message, Prompt, Usage
from clai.providers.adapter import REPLY_SCHEMA, Answer, Ending
from clai.providers.documents import END_OF_STREAM, Document, field
from clai.store.settings import Settings

REASONING_ROOM = 8000
"""Added to `tokens` for a model that reasons, because hidden reasoning spends the same budget."""

_OPENAI_HOST = re.compile(r"(.+\.)?api\.openai\.com|.+\.openai\.azure\.com")
_OPENAI_REASONING_MODEL = re.compile(r"(openai/|ft:)?(o\d|gpt-[5-9])", re.IGNORECASE)
_BASE_PATH = re.compile(r".*/v\d+\w*(/openai)?")
_ENDINGS = {
    "length": Ending.OUT_OF_TOKENS,
    "model_length": Ending.OUT_OF_TOKENS,
    "content_filter": Ending.WITHHELD,
    "sensitive": Ending.WITHHELD,
    "error": Ending.FAILED,
    "network_error": Ending.FAILED,
    "abort": Ending.FAILED,
    "insufficient_system_resource": Ending.FAILED,
}


class ChatCompletions:
    def __init__(self, api: httpx.URL, settings: Settings) -> None:
        self.url = _completed(api)
        self._settings = settings
        self._at_openai = bool(_OPENAI_HOST.fullmatch(api.host))

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    def write(self, prompt: Prompt) -> Document:
        turns = [_message(message) for message in (*prompt.history, *prompt.messages)]
        body: Document = {
            "model": self._settings.model,
            "messages": [{"role": "system", "content": prompt.system}, *turns],
            "stream": True,
            "stream_options": {"include_usage": True},
            **self._sampling(),
        }
        if prompt.form is Form.REPLY and self._settings.json_mode:
            body["response_format"] = self._reply_format()
        return body

    def read(self, documents: Iterable[Document]) -> Answer:
        text, refusal = [], []
        finish, whole, usage = "", False, Usage()
        for document in documents:
            choice = field(dict, document, "choices", 0)
            part = field(dict, choice, "delta") or field(dict, choice, "message")
            text.append(field(str, part, "content"))
            refusal.append(field(str, part, "refusal"))
            finish = field(str, choice, "finish_reason") or finish
            whole = whole or document is END_OF_STREAM or ("message" in choice and "delta" not in choice)
            if counts := field(dict, document, "usage"):
                usage = _usage(counts)
        if any(refusal):
            return Answer("", Ending.WITHHELD, usage, "".join(refusal))
        ending = _ENDINGS.get(finish, Ending.FINISHED) if finish or whole else Ending.BROKEN_OFF
        return Answer("".join(text), ending, usage, finish)

    def _sampling(self) -> Document:
        """The token limit, temperature and reasoning effort, as this model accepts them."""
        settings = self._settings
        openai_reasoner = bool(_OPENAI_REASONING_MODEL.match(settings.model))
        openai_rules = self._at_openai or openai_reasoner
        effort = "" if self._at_openai and not openai_reasoner else settings.reasoning
        reasons = effort != "none" if effort else openai_reasoner

        # Some compatible servers silently ignore the newer name, and OpenAI's newer models reject the older.
        limit = "max_completion_tokens" if openai_rules else "max_tokens"
        sampling: Document = {limit: settings.tokens + (REASONING_ROOM if reasons else 0)}
        if effort:
            sampling["reasoning_effort"] = effort
        if not (openai_rules and reasons):
            sampling["temperature"] = settings.temp
        return sampling

    def _reply_format(self) -> Document:
        if self._at_openai:
            return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": REPLY_SCHEMA}}
        return {"type": "json_object"}


def _completed(api: httpx.URL) -> httpx.URL:
    """Turn a base URL, which is what vendors publish, into the endpoint. Any other path is taken as meant."""
    path = api.path.rstrip("/") or "/v1"
    if _BASE_PATH.fullmatch(path):
        return api.copy_with(path=f"{path}/chat/completions")
    return api.copy_with(path=path) if path.endswith("/chat/completions") else api


def _message(message: Message) -> Document:
    written: Document = {"role": message.role, "content": message.content}
    if message.tool_call_id:
        written["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        written["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    return written


def _usage(counts: Document) -> Usage:
    return Usage(
        input_tokens=field(int, counts, "prompt_tokens"),
        output_tokens=field(int, counts, "completion_tokens"),
        cached_tokens=field(int, counts, "prompt_tokens_details", "cached_tokens"),
    )
