import json
import socket
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from clai.core.errors import ClaiError, Kind
from clai.core.events import Thinking
from clai.core.messages import Completion, Message, Prompt, ToolSpec, Usage
from clai.providers import transport
from clai.providers.hosted import HostedProvider
from clai.store.settings import Settings
from tests.support.model_server import ModelServer

PROMPT = Prompt("Answer in JSON.", (Message("user", "list files"),))
STREAM = {"Content-Type": "text/event-stream"}


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


def ask(api, prompt=PROMPT, report=lambda event: None, **settings):
    with closing(HostedProvider(Settings(api=api, retries=0, **settings))) as provider:
        return provider.complete(prompt, report)


def failure(api, **settings):
    with pytest.raises(ClaiError) as caught:
        ask(api, **settings)
    return caught.value


def test_a_streamed_answer_is_joined(server):
    server.say("a long answer, é\u2028and more")
    prompt = Prompt(
        "rules", (Message("user", "new \udcff"),), history=(Message("user", "old"), Message("assistant", "ok"))
    )
    completion = ask(server.url, prompt, key=" secret\n", model="m")
    assert completion == Completion(Message("assistant", "a long answer, é\u2028and more"), "m", Usage(9, 2, 4))
    assert server.requests[0].headers["authorization"] == "Bearer secret"
    assert [message["content"] for message in server.requests[0].body["messages"]] == [
        "rules",
        "old",
        "ok",
        "new \ufffd",
    ]


def test_a_local_server_needs_no_key_and_need_not_stream(server):
    server.fail(200, {"choices": [{"message": {"content": "hi"}}], "usage": None})
    assert ask(server.url).message.content == "hi"
    assert "authorization" not in server.requests[0].headers


def test_thinking_is_reported_on_this_thread_once_the_request_has_left(server):
    seen = []

    def report(event):
        if event != Thinking():
            return
        while not server.requests:
            threading.Event().wait(0.001)
        seen.append((event, threading.current_thread()))

    server.say("hi")
    ask(server.url, report=report)
    assert seen == [(Thinking(), threading.current_thread())]


def test_nothing_heavy_loads_before_the_request():
    code = "import sys, clai.providers.hosted; print({'pydantic', 'tree_sitter'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/api/paas/v4?a=b", "/api/paas/v4/chat/completions?a=b"),
        ("/gateway", "/gateway"),
    ],
)
def test_a_base_url_is_completed(server, given, path):
    server.say("hi")
    ask(server.origin + given)
    assert server.requests[0].path == path


@pytest.mark.parametrize(("text", "finish"), [("rm -r bu", "length"), (None, "stop"), (" ", "stop"), ("rm a", None)])
def test_a_cut_off_or_empty_answer_names_tokens(server, text, finish):
    server.say(text, finish)
    error = failure(server.url)
    assert error.kind is Kind.TRUNCATED
    assert "`tokens`" in error.hint


@pytest.mark.parametrize(
    ("status", "body", "kind", "words", "hint"),
    [
        (401, {"error": {"message": "Bad key canary123"}}, Kind.AUTH, "Bad key", "`key`"),
        (404, {"error": {"message": "No model x"}}, Kind.PROVIDER, "No model x", "`model`"),
        (404, "page not found", Kind.PROVIDER, "page not found", "`api`"),
        (429, {"error": {"message": "Spent", "code": "insufficient_quota"}}, Kind.QUOTA, "Spent", "credit"),
        (429, {"error": "Slow down"}, Kind.UNAVAILABLE, "Slow down", "wait"),
        (400, {"error": "response_format must be text"}, Kind.PROVIDER, "must be text", "json_mode"),
        (200, {"error": {"message": "No\ncredit " * 999, "code": 402}}, Kind.QUOTA, "No credit", "credit"),
        (502, "<html>oops</html>", Kind.UNAVAILABLE, "502 Bad Gateway.", "again"),
        (200, "<html>Sign in</html>", Kind.PROVIDER, "other than a JSON", "`api`"),
        (200, {"choices": []}, Kind.TRUNCATED, "without a whole answer", "`tokens`"),
        (200, {"choices": [{"message": {"refusal": "I won't"}}]}, Kind.PROVIDER, "I won't", "Reword"),
    ],
)
def test_an_error_gives_the_providers_words_and_what_to_change(server, status, body, kind, words, hint):
    server.fail(status, body)
    error = failure(server.url, key="canary123")
    assert (error.kind, words in error.message, hint in error.hint) == (kind, True, True)
    assert "canary123" not in error.message
    assert len(error.message) < 500


def test_an_error_in_mid_stream_discards_the_answer(server):
    events = [{"choices": [{"delta": {"content": "rm"}}]}, {"error": {"message": "Overloaded"}}]
    server.fail(200, ": ping\r\n\r\n" + "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events), STREAM)
    assert "Overloaded" in failure(server.url).message


def test_a_redirect_to_another_origin_is_named_but_not_followed(server):
    with ModelServer() as other:
        server.fail(307, "", {"Location": other.url})
        assert other.url in failure(server.url, key="canary123").message
        assert not other.requests


def test_a_redirect_within_the_origin_keeps_the_key_and_the_body(server):
    server.fail(308, "", {"Location": "/new/v1/chat/completions"})
    server.say("moved")
    assert ask(server.url, key="canary123").message.content == "moved"
    first, second = server.requests
    assert (second.headers["authorization"], second.body) == ("Bearer canary123", first.body)


def test_a_loop_of_redirects_ends(server):
    for _ in range(9):
        server.fail(307, "", {"Location": server.url})
    assert failure(server.url).kind is Kind.CONFIG
    assert len(server.requests) == transport.MAX_REDIRECTS + 1


def test_a_tool_call_needs_no_text(server):
    server.call("look", {"path": "a"})
    prompt = Prompt("rules", PROMPT.messages, tools=(ToolSpec("look", "Looks.", {"type": "object"}),))
    (call,) = ask(server.url, prompt).message.tool_calls
    assert (call.name, json.loads(call.arguments)) == ("look", {"path": "a"})


@pytest.mark.parametrize("headers", [STREAM, {}])
def test_an_oversized_response_is_refused(server, headers):
    server.fail(200, b"a" * (transport.MAX_RESPONSE_BYTES + 1), headers)
    assert failure(server.url).kind is Kind.LIMIT


def test_a_silent_server_times_out(server):
    server.say("late", delay=60)
    assert "idle_timeout" in failure(server.url, idle_timeout=0.05).hint


def test_a_closed_port_names_the_api_setting():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        error = failure(f"http://127.0.0.1:{reserved.getsockname()[1]}", connect_timeout=1)
    assert (error.kind, "`api`" in error.hint) == (Kind.NETWORK, True)


def test_loopback_is_never_reached_through_a_proxy(server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        server.say("direct")
        assert ask(server.url).message.content == "direct"


def test_an_unusable_proxy_is_explained_before_anything_is_sent(server, monkeypatch):
    monkeypatch.setenv("all_proxy", server.origin.replace("http", "socks"))
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(ClaiError, match="proxy"):
        HostedProvider(Settings(api="https://provider.invalid"))


@pytest.mark.parametrize(
    "settings",
    [
        {"key": "a\nb", "api": "http://127.0.0.1"},
        {"key": "“key”", "api": "http://127.0.0.1"},
        *({"api": api} for api in ("a.invalid", "http://", "http://a:b", "http://a..b")),
    ],
)
def test_an_unsendable_key_or_address_is_a_config_error(settings):
    with pytest.raises(ClaiError) as caught:
        HostedProvider(Settings(**settings))
    assert caught.value.kind is Kind.CONFIG
