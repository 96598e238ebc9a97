import os
import select
import socket
import ssl
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from clai.core.errors import ClaiError, Kind
from clai.core.events import Thinking, Trace
from clai.core.messages import Message, Prompt
from clai.providers.hosted import HostedProvider
from clai.store import network
from clai.store.settings import Settings
from tests.support.model_server import ModelServer

PROXY = "http://proxy.invalid:3128"


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def private(tmp_path):
    """A server whose certificate comes from a private authority, which is in the file `bundle`."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "provider.invalid").configure_cert(tls)
    with ModelServer(tls) as server:
        server.bundle = str(tmp_path / "ca.pem")
        authority.cert_pem.write_to_path(server.bundle)
        server.say("hi")
        yield server


class Tunnel(BaseHTTPRequestHandler):
    """A proxy that takes every host name to mean loopback."""

    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers["authorization"]))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def log_message(self, *arguments):
        pass


def ask(api, report=lambda event: None, **settings):
    with closing(HostedProvider(Settings(api=api, **settings))) as provider:
        return provider.complete(Prompt("rules", (Message("user", "hello"),)), report).message.content


def test_an_unknown_authority_is_explained_and_not_tried_again(private):
    heard = []
    with pytest.raises(ClaiError, match="certificate") as caught:
        ask(private.url, heard.append)
    assert "ca_bundle" in caught.value.hint
    assert [event.what for event in heard if isinstance(event, Trace)].count("request") == 1


def test_ssl_cert_file_is_trusted(private, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", private.bundle)
    assert ask(private.url) == "hi"


def test_a_proxy_carries_a_request_to_a_private_server_without_seeing_the_key(private, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.seen, heard = [], []
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{proxy.server_port}")
        api = private.url.replace("127.0.0.1", "provider.invalid")
        assert ask(api, heard.append, ca_bundle=private.bundle, key="canary123") == "hi"
        proxy.shutdown()
    assert proxy.seen == [(api.split("/")[2], None)]
    assert heard.count(Thinking()) == 1


@pytest.mark.parametrize("name", ["missing.pem", "text.pem", "."])
def test_a_bundle_that_is_not_one_is_a_config_error(work, name):
    (work / "text.pem").write_text("hello", encoding="utf-8")
    with pytest.raises(ClaiError) as caught:
        network.tls_context(name)
    assert (caught.value.kind, "ca_bundle" in caught.value.hint) == (Kind.CONFIG, True)


@pytest.mark.parametrize(
    ("url", "no_proxy", "expected"),
    [
        ("https://api.example", "", PROXY),
        ("https://api.example", "other.example, .example", None),
        ("https://api.example", "a,*", None),
        ("https://api.example", "pi.example", PROXY),
        ("https://api.example:8443", "api.example:8443", None),
        ("http://192.0.2.7:11434", "192.0.2.0/24", None),
        ("http://198.51.100.7", "192.0.2.0/24,::1", PROXY),
        *((f"http://{host}:1", "", None) for host in ("localhost", "127.0.0.2", "[::1]", "0.0.0.0")),
    ],
)
def test_the_choice_of_proxy(monkeypatch, url, no_proxy, expected):
    monkeypatch.setenv("ALL_PROXY", PROXY)
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert network.proxy_for(url) == expected


@pytest.mark.parametrize("proxy", ["socks5://me:canary@proxy.invalid", "http://a:b", "http://", "http://a..b"])
def test_an_unusable_proxy_matters_only_where_it_would_be_used(monkeypatch, proxy):
    monkeypatch.setenv("ALL_PROXY", proxy)
    monkeypatch.setenv("HTTPS_PROXY", PROXY)
    assert network.proxy_for("https://api.example") == PROXY
    with pytest.raises(ClaiError, match="ALL_PROXY") as caught:
        network.proxy_for("http://api.example")
    assert "canary" not in caught.value.message
