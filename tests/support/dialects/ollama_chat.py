"""Ollama's own API. Models whose names begin with `smollm` can neither think nor call tools."""

import json

from tests.support.dialects.dialect import THOUGHT, Dialect, RejectedError, pieces


class Ollama(Dialect):
    path = "/api/chat"
    stream_type = "application/x-ndjson"

    def streams(self, request):
        return request.body.get("stream", True)

    def frame(self, event):
        return json.dumps(event) + "\n"

    def system(self, body):
        return "\n".join(_contents(body, "system"))

    def texts(self, body):
        return [text for text in _contents(body, "user", "assistant") if text]

    def tool_names(self, body):
        return [tool["function"]["name"] for tool in body.get("tools") or ()]

    def tool_results(self, body):
        return _contents(body, "tool")

    def error(self, rejected):
        return {"error": rejected.message}

    def listing(self, models, query):
        return {"models": [{"name": name, "model": name} for name in models]}

    def check(self, request):
        body, model = request.body, self.model(request)
        for param, feature in (("think", "thinking"), ("tools", "tools")):
            if model.startswith("smollm") and body.get(param):
                raise RejectedError(f'"{model}" does not support {feature}')
        calls = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        if not all(isinstance(call["function"]["arguments"], dict) for call in calls):
            raise RejectedError(
                "json: cannot unmarshal string into Go struct field of type api.ToolCallFunctionArguments"
            )

    def whole(self, speech, request):
        said = {"content": speech.text or ""} | _thinking(request) | _calls(speech.calls, request)
        return self._line(request, said, speech.finish)

    def events(self, speech, request):
        said = [_thinking(request), *({"content": piece} for piece in pieces(speech.text))]
        said += [_calls([call], request) for call in speech.calls]
        lines = [self._line(request, each, None) for each in said]
        return lines + ([self._line(request, {}, speech.finish)] if speech.finish else [])

    def _line(self, request, said, finish):
        line = {"model": self.model(request), "message": {"role": "assistant", "content": ""} | said, "done": False}
        return line | ({"done": True, "done_reason": finish, "prompt_eval_count": 9, "eval_count": 2} if finish else {})


def _contents(body, *roles):
    return [message.get("content", "") for message in body["messages"] if message["role"] in roles]


def _thinking(request):
    return {} if request.body.get("think") is False else {"thinking": THOUGHT}


def _calls(calls, request):
    """Calls have no ids, and a model that is held to a format makes none."""
    if not calls or request.body.get("format"):
        return {}
    return {"tool_calls": [{"function": {"name": call.name, "arguments": call.arguments}} for call in calls]}
