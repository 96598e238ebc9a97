"""OpenAI's Responses API."""

from tests.support.dialects import openai_models
from tests.support.dialects.dialect import SIGNATURE, THOUGHT, RejectedError, pieces, text_of

USAGE = {
    "input_tokens": 9,
    "output_tokens": 2,
    "total_tokens": 11,
    "input_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 3},
    "output_tokens_details": {"reasoning_tokens": 1},
}


class Responses(openai_models.OpenAIDialect):
    path = "/v1/responses"

    def system(self, body):
        return "\n".join(filter(None, [body.get("instructions"), *_contents(body, "system", "developer")]))

    def texts(self, body):
        return [text for text in _contents(body, "user", "assistant") if text]

    def tool_names(self, body):
        return [tool["name"] for tool in body.get("tools", ())]

    def tool_results(self, body):
        return [text_of(item["output"]) for item in _items(body, "function_call_output")]

    def check(self, request):
        body = request.body
        if body.get("max_output_tokens", 16) < 16:
            raise RejectedError("Invalid 'max_output_tokens': expected a value >= 16.", "max_output_tokens")
        effort = body.get("reasoning", {}).get("effort")
        openai_models.check_reasoning(body, effort, "reasoning.effort", ("low", "medium", "high", "xhigh", "max"))
        text_format = body.get("text", {}).get("format", {})
        if text_format.get("strict"):
            openai_models.check_strict(text_format["schema"], "text.format.schema")
        for tool in body.get("tools", ()):
            if tool.get("strict", True):
                openai_models.check_strict(tool["parameters"], "tools")
        self._check_replay(body)

    def _check_replay(self, body):
        calls, thoughts = _items(body, "function_call"), _items(body, "reasoning")
        answered = {item["call_id"] for item in _items(body, "function_call_output")}
        for call_id in answered ^ {call["call_id"] for call in calls}:
            raise RejectedError(f"No tool output found for function call {call_id}.", "input")
        if any(thought.get("encrypted_content") != SIGNATURE for thought in thoughts):
            raise RejectedError("The encrypted content could not be verified.", code="invalid_encrypted_content")
        if not thoughts and any("id" in call for call in calls):
            raise RejectedError("An item of type 'function_call' was provided without its 'reasoning' item.", "input")

    def whole(self, speech, request):
        response = self._started(request) | {"output": _output(speech), "usage": USAGE}
        if speech.finish == "stop":
            return response | {"status": "completed"}
        if speech.finish:
            reason = "max_output_tokens" if speech.finish == "length" else speech.finish
            return response | {"status": "incomplete", "incomplete_details": {"reason": reason}}
        return response

    def events(self, speech, request):
        events = [("created", {"response": self._started(request)})]
        for index, item in enumerate(_output(speech)):
            events += [(name, fields | {"output_index": index}) for name, fields in _item_events(item)]
        if speech.finish:
            response = self.whole(speech, request)
            events.append((response["status"], {"response": response}))
        return [
            {"type": f"response.{name}", "sequence_number": at} | fields for at, (name, fields) in enumerate(events)
        ]

    def _started(self, request):
        identity = {"id": "resp_1", "object": "response", "created_at": 1, "model": self.model(request)}
        tools = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        return identity | tools | {"status": "in_progress", "output": []}


def _input(body):
    return [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]


def _items(body, kind):
    return [item for item in _input(body) if item.get("type") == kind]


def _contents(body, *roles):
    return [text_of(item["content"]) for item in _input(body) if item.get("role") in roles]


def _output(speech):
    tag = speech.calls[0].id if speech.calls else "1"
    summary = [{"type": "summary_text", "text": THOUGHT}]
    items = [{"type": "reasoning", "id": f"rs_{tag}", "summary": summary, "encrypted_content": SIGNATURE}]
    if speech.text:
        message = {"type": "message", "id": f"msg_{tag}", "role": "assistant", "status": "completed"}
        items.append(message | {"content": [{"type": "output_text", "text": speech.text, "annotations": []}]})
    for call in speech.calls:
        identity = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id, "status": "completed"}
        items.append(identity | {"name": call.name, "arguments": call.arguments_text})
    return items


def _item_events(item):
    """An item opens empty and grows. Only the closing event holds all of it."""
    place = {"item_id": item["id"]}
    if item["type"] == "reasoning":
        yield "output_item.added", {"item": {"type": "reasoning", "id": item["id"], "summary": []}}
        yield "reasoning_summary_text.delta", place | {"summary_index": 0, "delta": THOUGHT}
    elif item["type"] == "message":
        (part,) = item["content"]
        yield "output_item.added", {"item": item | {"status": "in_progress", "content": []}}
        yield "content_part.added", place | {"content_index": 0, "part": part | {"text": ""}}
        for piece in pieces(part["text"]):
            yield "output_text.delta", place | {"content_index": 0, "delta": piece, "logprobs": []}
        yield "output_text.done", place | {"content_index": 0, "text": part["text"], "logprobs": []}
    else:
        yield "output_item.added", {"item": item | {"status": "in_progress", "arguments": ""}}
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", place | {"delta": piece}
    yield "output_item.done", {"item": item}
