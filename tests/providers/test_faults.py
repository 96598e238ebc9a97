import json
import threading
import time
from contextlib import closing, contextmanager, suppress
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from clai.core.errors import ClaiError, Kind
from clai.core.events import Notice, Trace
from clai.core.messages import Message, Prompt
from clai.providers import framing, hosted, retry
from clai.providers.hosted import HostedProvider
from clai.store.settings import Settings
from tests.support.model_server import ModelServer

PROMPT = Prompt("Answer in JSON.", (Message("user", "list files"),))
STREAM = {"Content-Type": "text/event-stream"}


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


def ask(api, prompt=PROMPT, report=lambda event: None, **settings):
    with closing(HostedProvider(Settings(api=api, **{"model": "unheard-of"} | settings))) as provider:
        return provider.complete(prompt, report).message.content


def failure(api, prompt=PROMPT, **settings):
    with pytest.raises(ClaiError) as caught:
        ask(api, prompt, **settings)
    return caught.value


def error(message="No", **fields):
    return {"error": {"message": message, **fields}}


def events(*documents):
    return "".join(f"data: {json.dumps(document)}\n\n" for document in documents)


@contextmanager
def serving(content_type, pieces):
    """Answers any request with what `pieces(path)` yields."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            with suppress(ConnectionError):
                for piece in pieces(self.path):
                    self.wfile.write(piece.encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


@pytest.mark.parametrize(
    ("status", "body", "kind", "requests"),
    [
        *((status, error(), Kind.UNAVAILABLE, 3) for status in (408, 429, 500, 503, 529)),
        (429, error(code="1302"), Kind.UNAVAILABLE, 3),
        (429, error("Used 1113 of 1000 tokens a minute"), Kind.UNAVAILABLE, 3),
        (429, error(details=[{"violations": [{"quotaId": "RequestsPerMinute"}]}]), Kind.UNAVAILABLE, 3),
        (200, error(type="overloaded_error"), Kind.UNAVAILABLE, 3),
        (429, [error(details=[{"violations": [{"quotaId": "RequestsPerDay"}]}])], Kind.QUOTA, 1),
        (429, error(details={"error_code": "enforced_spend_limit_reached"}), Kind.QUOTA, 1),
        (429, error(code="insufficient_quota"), Kind.QUOTA, 1),
        (429, error(code="1113"), Kind.QUOTA, 1),
        (402, error(), Kind.QUOTA, 1),
        (401, error(), Kind.AUTH, 1),
        (400, error(details=[{"reason": "API_KEY_INVALID"}]), Kind.AUTH, 1),
        (400, error("prompt is too long"), Kind.LIMIT, 1),
        (400, error(details=[1, {"violations": 2}], code=[]), Kind.PROVIDER, 1),
    ],
)
def test_only_a_fault_that_may_pass_is_tried_again(server, status, body, kind, requests):
    for _ in range(4):
        server.fail(status, body)
    assert (failure(server.url).kind, len(server.requests)) == (kind, requests)


@pytest.mark.parametrize(
    ("headers", "body", "least", "most"),
    [
        ({"retry-after-ms": "3500", "retry-after": "9"}, error(), 3.5, 3.85),
        ({"retry-after": "2.5"}, error(), 2.5, 2.75),
        ({}, error(details=[{}, {"retryDelay": "36s"}]), 36, 39.6),
        *(({"retry-after": nonsense}, error(), 0.25, 0.5) for nonsense in ("-1", "nan", "inf", "soon", "")),
    ],
)
def test_the_wait_is_what_the_provider_asks_and_a_long_one_is_announced(server, waits, headers, body, least, most):
    server.fail(429, body, headers)
    server.say("hi")
    heard = []
    assert ask(server.url, report=heard.append) == "hi"
    assert least <= waits[0] <= most
    assert any(isinstance(event, Notice) for event in heard) == (least > 2)


def test_a_wait_may_be_a_date():
    assert 20 < retry.wait_asked({"retry-after": formatdate(time.time() + 30, usegmt=True)}, "") <= 30


@pytest.mark.parametrize("headers", [{"retry-after": "3600"}, {"x-should-retry": "false"}])
def test_a_provider_that_will_not_be_back_soon_is_given_up_at_once(server, waits, headers):
    server.fail(503, error(), headers)
    assert (failure(server.url).kind, waits) == (Kind.UNAVAILABLE, [])


@pytest.mark.parametrize("fault", [error("Overloaded"), error("Bad temperature")])
def test_nothing_is_asked_again_once_words_have_been_shown(server, fault):
    server.fail(200, events({"choices": [{"delta": {"content": "Some words"}}]}, fault), STREAM)
    assert fault["error"]["message"] in failure(server.url).message
    assert len(server.requests) == 1


@pytest.mark.parametrize("key", ["canary123", "sk-1234"])
def test_the_key_is_in_no_event_or_error(server, key):
    server.fail(503, error(f"Busy for {key}"), {"retry-after": "3"})
    server.fail(401, error(f"Bad {key}"))
    heard = []
    refusal = failure(f"{server.url}?ticket=private", key=key, report=heard.append)
    assert {"request", "response", "retry"} <= {event.what for event in heard if isinstance(event, Trace)}
    assert key not in f"{heard}{refusal!r}{refusal.message}"
    assert "private" not in str(heard)


def test_rejected_parameters_are_given_up_and_remembered_for_that_model_only(server):
    server.fail(400, error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."))
    server.fail(400, error("Unsupported value", param="temperature"))
    for model in ("unheard-of", "unheard-of", "another"):
        server.say("hi")
        assert ask(server.url, model=model) == "hi"
    sent = [request.body.keys() & {"max_tokens", "temperature"} for request in server.requests]
    assert sent == [{"max_tokens", "temperature"}, {"temperature"}, set(), set(), {"max_tokens", "temperature"}]


def test_a_concession_that_did_not_help_is_neither_repeated_nor_remembered(server):
    server.fail(400, error("Bad temperature"))
    server.fail(400, error("Bad temperature"))
    assert "`temp`" in failure(server.url).hint
    server.say("hi")
    ask(server.url)
    assert ["temperature" in request.body for request in server.requests] == [True, False, True]


def test_overflow_drops_the_oldest_whole_turns_and_says_so(server):
    history = tuple(Message(role, f"{role} {turn}") for turn in range(4) for role in ("user", "assistant"))
    server.fail(400, error(code="context_length_exceeded"))
    server.say("hi")
    heard = []
    ask(server.url, Prompt("rules", PROMPT.messages, history), heard.append)
    sent = [message["content"] for message in server.requests[1].body["messages"]]
    assert sent == ["rules", "user 2", "assistant 2", "user 3", "assistant 3", "list files"]
    assert sum(isinstance(event, Notice) for event in heard) == 1


@pytest.mark.parametrize(
    ("content_type", "beat"),
    [
        ("text/event-stream", ": waiting\n\n"),
        ("text/event-stream", events({"type": "ping"})),
        ("text/event-stream", events({"choices": []})),
        ("application/json", "\n"),
        ("application/x-ndjson", "\n"),
    ],
)
def test_endless_keep_alives_do_not_hang_clai(content_type, beat):
    def drip(path):
        while True:
            yield beat
            time.sleep(0.002)

    with serving(content_type, drip) as origin:
        assert "idle_timeout" in failure(origin, idle_timeout=0.05).hint


def test_an_error_outside_any_event_is_read(server):
    server.fail(200, events({"choices": []}) + json.dumps(error("Spent", code=402), indent=1), STREAM)
    assert failure(server.url).kind is Kind.QUOTA


@pytest.mark.parametrize(
    ("content_type", "body"),
    [("text/event-stream", 'data: "é\u2028"\r\n\r\ndata: 2'), ("application/x-ndjson", '"é\u2028"\r\n\r\n2')],
)
def test_a_stream_reads_the_same_however_it_is_cut(content_type, body):
    data = body.encode()
    for size in range(1, len(data)):
        chunks = [data[at : at + size] for at in range(0, len(data), size)]
        assert [json.loads(text) for text in framing.texts(content_type, chunks)] == ["é\u2028", 2]


def test_an_endless_list_of_models_is_read_only_so_far():
    def page(path):
        number = int(path.partition("after_id=")[2] or 0) + 1
        yield json.dumps({"data": [{"id": str(number)}], "has_more": True, "last_id": str(number)})

    with (
        serving("application/json", page) as origin,
        closing(HostedProvider(Settings(api=f"{origin}/v1/messages"))) as provider,
    ):
        assert provider.models() == [str(number + 1) for number in range(hosted.MAX_MODEL_PAGES)]
