"""Real requests to llama.cpp's server and to Ollama, on every API that each speaks.

The model is tiny, so these tests check how an answer travels and never what it says.
"""

import os
import re
import signal
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace

import httpx
import pytest

from clai.core.errors import ClaiError, Kind
from clai.core.events import Notice, Thinking, Words
from clai.core.messages import Form, Message, Prompt, ToolCall, ToolSpec
from clai.providers.formats.ollama import WINDOWS
from clai.providers.hosted import HostedProvider
from clai.providers.local import models
from clai.store.settings import Settings
from tests.support.programs import require

pytestmark = [pytest.mark.model, pytest.mark.xdist_group("real_servers")]

MODEL = "tiny:latest"
KEY = "key-for-the-test-server"
SECONDS_TO_START = 60

LLAMA_CPP = ["llama_cpp /v1/chat/completions", "llama_cpp /v1/responses", "llama_cpp /v1/messages"]
OLLAMA = ["ollama /api/chat", "ollama /v1/chat/completions", "ollama /v1/responses", "ollama /v1/messages"]
OPENINGS = {
    "ollama /api/chat": r'\{\s*"cmd"\s*:',
    "ollama /v1/responses": r'\{\s*"cmd"\s*:',
    "ollama /v1/chat/completions": r"\{",
}
"""How an answer must begin where `json_mode` is enforced: by the schema, or as any object."""

SYSTEM = "Answer in one short sentence."
EXAMPLE = (Message("user", "What is the capital of Italy?"), Message("assistant", "The capital of Italy is Rome."))
QUESTION = Prompt(SYSTEM, (Message("user", "What is the capital of France?"),), EXAMPLE, Form.PROSE)
STORY = Prompt("You write long stories.", (Message("user", "Tell a long story about a fox."),), form=Form.PROSE)
TOO_LONG = replace(QUESTION, messages=(Message("user", "one two three " * 4000),))


@dataclass(frozen=True)
class Route:
    api: str

    def provider(self, **settings):
        usual = {"api": self.api, "model": MODEL, "key": KEY, "tokens": 120, "temp": 0}
        return closing(HostedProvider(Settings(**usual | settings)))

    def complete(self, prompt=QUESTION, report=lambda event: None, **settings):
        with self.provider(**settings) as provider:
            return provider.complete(prompt, report)

    def failure(self, prompt=QUESTION, **settings):
        with pytest.raises(ClaiError) as caught:
            self.complete(prompt, **settings)
        return caught.value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, environment, health_url, log):
    """Run a server for the length of the block, which begins once it is ready."""
    with log.open("wb") as output:
        server = subprocess.Popen(command, env=environment, stdout=output, stderr=output, start_new_session=True)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not is_healthy(health_url):
            if server.poll() is not None or time.monotonic() > deadline:
                pytest.fail(f"{command[0]} did not start:\n{log.read_text(encoding='utf-8', errors='replace')}")
            time.sleep(0.05)
        yield
    finally:
        # The whole group, because Ollama runs the model in a child.
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def is_healthy(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


def tiny_model():
    return models.obtain("HuggingFaceTB/SmolLM2-135M-Instruct", 0, lambda event: None).path


@pytest.fixture(scope="module")
def llama_cpp(tmp_path_factory):
    program, home, port = require("llama-server"), tmp_path_factory.mktemp("llama_cpp"), free_port()
    address = f"http://127.0.0.1:{port}"
    command = [program, "--model", tiny_model(), "--alias", MODEL, "--api-key", KEY, "--offline"]
    command += f"--host 127.0.0.1 --port {port} --ctx-size 1024 --parallel 1 --threads 1".split()
    with serving(command, {"HOME": str(home)}, f"{address}/health", home / "log"):
        yield address


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    program, home = require("ollama"), tmp_path_factory.mktemp("ollama")
    address = f"http://127.0.0.1:{free_port()}"
    environment = {"HOME": str(home), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}
    recipe = home / "Modelfile"
    # The window that clai asks for natively, or each change of API would reload the model.
    recipe.write_text(f'FROM "{tiny_model()}"\nPARAMETER num_ctx {WINDOWS[0]}\nPARAMETER num_thread 1\n', "utf-8")
    with serving([program, "serve"], environment, f"{address}/api/version", home / "log"):
        subprocess.run([program, "create", MODEL, "--file", recipe], env=environment, check=True)
        yield address


@pytest.fixture
def route(request):
    server, path = request.param.split()
    return Route(request.getfixturevalue(server) + path)


def on(routes):
    return pytest.mark.parametrize("route", routes, indirect=True)


def words(events):
    return [event.text for event in events if isinstance(event, Words)]


@on(LLAMA_CPP + OLLAMA)
def test_an_answer_arrives_in_pieces_that_add_up_to_it_and_is_counted(route):
    events = []
    completion = route.complete(report=events.append)
    pieces, usage = words(events), completion.usage
    assert events.index(Thinking()) < events.index(Words(pieces[0]))
    assert len(pieces) > 1
    assert "".join(pieces).strip() == completion.message.content.strip()
    assert len(pieces) <= usage.output_tokens <= len(pieces) + 2
    assert 30 < usage.input_tokens < 100


@on(LLAMA_CPP)
def test_cached_tokens_count_as_input(route):
    first, second = route.complete().usage, route.complete().usage
    assert 0 < second.cached_tokens <= second.input_tokens == first.input_tokens


@pytest.mark.parametrize(("route", "opening"), OPENINGS.items(), indirect=["route"], ids=list(OPENINGS))
def test_json_mode_holds_the_model_to_json(route, opening):
    """Nothing in the prompt mentions JSON. The model may never close its strings, so only the opening counts."""
    events = []
    with suppress(ClaiError):
        route.complete(replace(QUESTION, form=Form.REPLY), events.append, json_mode=True, tokens=16)
    assert re.match(opening, "".join(words(events)))


@on([route for route in LLAMA_CPP + OLLAMA if route not in OPENINGS])
def test_json_mode_does_no_harm_where_it_is_ignored(route):
    assert route.complete(replace(QUESTION, form=Form.REPLY), json_mode=True).message.content


@on(LLAMA_CPP + OLLAMA)
def test_an_answer_that_was_cut_off_is_an_error(route):
    error = route.failure(STORY, tokens=16)
    assert error.kind is Kind.TRUNCATED
    assert "`tokens`" in error.hint


@on(LLAMA_CPP)
def test_a_tool_call_and_its_result_are_accepted(route):
    tool = ToolSpec("atlas", "Look up a country.", {"type": "object", "properties": {"name": {"type": "string"}}})
    call = Message("assistant", "", (ToolCall("call_1", "atlas", '{"name": "France"}'),))
    result = Message("tool", "France is in Europe. Its capital is Paris.", tool_call_id="call_1")
    answered = route.complete(replace(QUESTION, messages=(*QUESTION.messages, call, result), tools=(tool,)))
    assert answered.usage.input_tokens > route.complete().usage.input_tokens


@on(LLAMA_CPP + OLLAMA)
def test_the_model_is_listed(route):
    with route.provider() as provider:
        assert provider.models() == [MODEL]


@on(OLLAMA)
def test_an_unknown_model_points_to_the_setting(route):
    error = route.failure(model="absent")
    assert "'absent' not found" in error.message
    assert "`model`" in error.hint


@on(LLAMA_CPP)
def test_a_server_with_one_model_answers_to_any_name(route):
    assert route.complete(model="absent").message.content


@on(LLAMA_CPP)
def test_a_wrong_key_points_to_the_setting(route):
    error = route.failure(key="another-key-altogether")
    assert error.kind is Kind.AUTH
    assert "`key`" in error.hint


@on(["ollama /api/chat", "ollama /v1/chat/completions", "ollama /v1/responses"])
def test_reasoning_is_dropped_for_a_model_that_refuses_it(route):
    events = []
    assert route.complete(report=events.append, reasoning="low").message.content
    assert events.count(Thinking()) == 2


@on([*LLAMA_CPP, "ollama /api/chat"])
def test_a_request_that_overflows_the_context_is_refused_and_not_cut(route):
    assert route.failure(TOO_LONG).kind is Kind.LIMIT


@on([*LLAMA_CPP, "ollama /api/chat"])
def test_history_that_overflows_the_context_is_left_out_with_a_notice(route):
    events = []
    history = (*TOO_LONG.messages, Message("assistant", "Four."), *EXAMPLE)
    assert route.complete(replace(QUESTION, history=history), events.append).usage.input_tokens < 100
    assert any(isinstance(event, Notice) for event in events)
