import json
import ssl
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from tests.support import tool_server
from tests.support.tool_bench import Bench

HEADERS = {"X-Key": "STAGE_LOGIN"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append((request["method"], self.headers["X-Key"]))
        answers = self.server.status == 200 and "id" in request
        body = json.dumps(tool_server.answer(request, tool_server.TOOLS)).encode() if answers else b""
        self.send_response(self.server.status if "id" in request else 202)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", self.server.location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("STAGE_LOGIN", "open-sesame-please")

    def start(status=200, location="/", authority=None):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.heard, server.status, server.location = [], status, location
        server.url = f"{'https' if authority else 'http'}://127.0.0.1:{server.server_port}/mcp"
        if authority:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("127.0.0.1").configure_cert(context)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


@pytest.fixture
def bench():
    with Bench() as bench:
        yield bench


def test_headers_come_from_the_environment_and_are_masked_in_results(bench, serve):
    server = serve()
    bench.manifest("stage", url=server.url, headers=HEADERS)
    result = bench.call(result={"content": [{"type": "text", "text": "hello open-sesame-please"}]})
    assert result.text.startswith("hello ")
    assert "sesame" not in result.text
    assert {key for _, key in server.heard} == {"open-sesame-please"}


def test_a_redirect_to_another_origin_is_not_followed(bench, serve):
    other = serve()
    bench.manifest("stage", url=serve(307, other.url).url, headers=HEADERS)
    assert not bench.tools()
    assert other.heard == []
    assert "redirect" in bench.notices[0].lower()


def test_a_missing_header_variable_is_named_and_setting_it_is_enough(bench, serve, monkeypatch):
    bench.manifest("stage", url=serve().url, headers={"X-Key": "LATER"})
    assert not bench.tools()
    assert "LATER" in bench.notices[0]
    monkeypatch.setenv("LATER", "now")
    assert bench.tools()


def test_a_forgotten_session_is_begun_again(bench, serve):
    server = serve()
    bench.manifest("stage", url=server.url)
    bench.tools()
    server.status = 404
    assert "HTTP 404" in bench.call().text
    server.status = 200
    assert not bench.call(result={"content": []}).is_error
    assert server.heard.count(("initialize", None)) == 2


def test_refusing_and_absent_servers_are_left_out(bench, serve, dead_address):
    bench.manifest("absent", url=f"http://{dead_address}/mcp", timeout_seconds=2)
    bench.manifest("refusing", url=serve(401).url)
    assert not bench.tools()
    assert "absent" in bench.notices[0]
    assert "HTTP 401" in bench.notices[1]


def test_a_private_authority_is_trusted_only_when_named(bench, serve, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    bench.manifest("stage", url=serve(authority=authority).url)
    assert not bench.tools()
    assert "ca_bundle" in bench.notices[0]
    with Bench(ca_bundle=str(tmp_path / "ca.pem")) as trusting:
        assert trusting.tools()


def test_the_proxy_in_the_environment_is_used(bench, serve, monkeypatch):
    """The server is on loopback too, but is taken for a distant one."""
    proxy, server = serve(), serve()
    monkeypatch.setattr("clai.store.network.is_loopback", lambda _: False)
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/mcp"))
    monkeypatch.setenv("no_proxy", "")
    bench.manifest("stage", url=server.url)
    assert bench.tools()
    assert proxy.heard
    assert not server.heard
