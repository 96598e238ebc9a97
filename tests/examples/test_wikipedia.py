"""The example server, through the SDK's client, against a stand-in for Wikipedia on loopback."""

import asyncio
import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import mcp
import pytest

from clai.tools import manifests

EXAMPLE = Path(__file__).parents[2] / "examples" / "wikipedia"
PAGE = {"title": "Zürich", "extract": "A city." * 1000, "fullurl": "https://de.wikipedia.org/wiki/Z%C3%BCrich"}


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(urlsplit(self.path))
        status, body = self.server.answer
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture
def wikipedia(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.asked, server.answer = [], (200, json.dumps({"query": {"pages": [PAGE]}}))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def lookup(wikipedia, **arguments):
    build = runpy.run_path(str(EXAMPLE / "wikipedia_mcp.py"))["build"]

    async def call():
        async with mcp.Client(build(f"http://127.0.0.1:{wikipedia.server_port}/{{language}}")) as client:
            return await client.call_tool("lookup", arguments)

    return asyncio.run(call())


def test_a_lookup_gives_a_bounded_summary_and_its_source(wikipedia):
    assert lookup(wikipedia, query="Zürich & more", language="de").structured_content == {
        "title": "Zürich",
        "summary": PAGE["extract"][:4000],
        "language": "de",
        "source_url": PAGE["fullurl"],
    }
    (asked,) = wikipedia.asked
    assert (asked.path, parse_qs(asked.query)["gsrsearch"]) == ("/de", ["Zürich & more"])


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, '{"batchcomplete": true}', "No article matches"),
        (200, '{"error": {"info": "Too busy"}}', "Too busy"),
        (200, "<html>", "no usable answer"),
        (503, "", "503"),
        pytest.param(200, " " * (1024 * 1024 + 1), "too large", id="large"),
    ],
)
def test_a_failure_is_explained_to_the_model(wikipedia, status, body, cause):
    wikipedia.answer = status, body
    result = lookup(wikipedia, query="anything")
    assert result.is_error
    assert cause in result.content[0].text


@pytest.mark.parametrize("arguments", [{"query": ""}, {"query": "a", "language": "en.x/"}])
def test_bad_arguments_send_nothing(wikipedia, arguments):
    assert lookup(wikipedia, **arguments).is_error
    assert not wikipedia.asked


def test_the_manifest_loads_beside_the_installed_program(tmp_path):
    program = tmp_path / "wikipedia-env" / "bin" / "wikipedia-mcp"
    program.parent.mkdir(parents=True)
    program.touch(0o700)
    manifest = manifests.parse(json.loads((EXAMPLE / "wikipedia.json").read_text()), tmp_path / "wikipedia.json")
    assert (manifest.command, manifest.safe_arguments) == (program, {"lookup": ("query",)})
