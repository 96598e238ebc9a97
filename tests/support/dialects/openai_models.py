"""What OpenAI's two APIs have in common: the rules of each model, the errors and the list of models."""

import re

from tests.support.dialects.dialect import Dialect, RejectedError

CANNOT_REASON = re.compile(r"gpt-4")
REASONS_ON_REQUEST = re.compile(r"gpt-5\.[124]")
ALWAYS_REASONS = re.compile(r"gpt-6.*-astra|gpt-6\.[12]-sol")
CAN_REASON = re.compile(r"gpt-[56]")


class OpenAIDialect(Dialect):
    def error(self, rejected):
        fields = {"message": rejected.message, "param": rejected.param, "code": rejected.code}
        return {"error": fields | {"type": "invalid_request_error"}}

    def listing(self, models, query):
        data = [{"id": name, "object": "model", "created": 1, "owned_by": "test"} for name in models]
        return {"object": "list", "data": data}


def unsupported(param, advice=""):
    message = f"Unsupported parameter: '{param}' is not supported with this model.{advice}"
    return RejectedError(message, param, "unsupported_parameter")


def reasons(model, effort):
    if effort is None:
        return bool(CAN_REASON.match(model)) and not REASONS_ON_REQUEST.match(model)
    return bool(CAN_REASON.match(model)) and effort != "none"


def check_reasoning(body, effort, param, efforts):
    model = body.get("model", "")
    if effort is not None and CANNOT_REASON.match(model):
        raise unsupported(param)
    accepted = efforts if ALWAYS_REASONS.match(model) else ("none", *efforts)
    if effort is not None and CAN_REASON.match(model) and effort not in accepted:
        message = f"Unsupported value: '{param}' does not support '{effort}' with this model."
        raise RejectedError(f"{message} Supported values are: {', '.join(accepted)}.", param, "unsupported_value")
    if "temperature" in body and reasons(model, effort):
        raise unsupported("temperature")


def check_strict(schema, param):
    """Strict mode wants every object closed and every property required."""
    properties = schema.get("properties", {})
    closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == set(properties)
    if schema.get("type") == "object" and not closed:
        raise RejectedError("Invalid schema: 'additionalProperties' must be false and every key 'required'.", param)
    for child in [*properties.values(), *([schema["items"]] if "items" in schema else [])]:
        check_strict(child, param)
