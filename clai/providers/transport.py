"""HTTP for every wire format: one JSON body out, JSON documents back, within limits of time and size."""

import ipaddress
import json
import ssl
from collections.abc import Generator, Iterator
from typing import Any

import httpx
import truststore
from httpx_sse import EventSource

from clai import __version__
from clai.core.errors import ClaiError, Kind
from clai.core.events import Report, Thinking
from clai.core.text import size_of, well_formed
from clai.providers import failures
from clai.providers.documents import END_OF_STREAM, Document, decode

MAX_RESPONSE_BYTES = 16_000_000
_EVENT_STREAM = "text/event-stream"


def parse_url(api: str) -> httpx.URL:
    """The `api` setting as an address that a request can go to."""
    try:
        url = httpx.URL(api)
        url.raw_host.decode().encode("idna")  # The resolver does this too, and fails on an empty or overlong label.
        if url.scheme in ("http", "https") and url.host and 0 <= (url.port or 0) <= 65535:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    hint = "Set it to an address such as https://api.openai.com/v1/chat/completions."
    raise ClaiError(Kind.CONFIG, "The `api` setting is not an http:// or https:// URL.", hint)


class Transport:
    """A connection to one endpoint, kept open between requests."""

    def __init__(self, url: httpx.URL, headers: dict[str, str], connect_timeout: float, idle_timeout: float) -> None:
        self._url = url
        try:
            self._client = httpx.Client(
                headers={"User-Agent": f"clai/{__version__}", "Content-Type": "application/json", **headers},
                timeout=httpx.Timeout(idle_timeout, connect=connect_timeout),
                # truststore reads no certificates until a handshake, so plain HTTP never pays for them.
                verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                trust_env=not _is_loopback(url.host),
            )
        except (ValueError, ImportError, httpx.InvalidURL):
            hint = "Check ALL_PROXY, HTTPS_PROXY, HTTP_PROXY and NO_PROXY: a proxy must be an http:// or https:// URL."
            raise ClaiError(Kind.CONFIG, "The environment's proxy settings cannot be used.", hint) from None

    def post(self, body: Document, report: Report) -> Generator[Document, None, None]:
        """Yield each event of a streamed response, or the one body of a plain one."""

        def trace(step: str, details: dict[str, Any]) -> None:
            # A proxy's CONNECT passes through the same steps before our request does.
            if step.endswith("receive_response_headers.started") and details["request"].method == b"POST":
                report(Thinking())

        content = well_formed(json.dumps(body, ensure_ascii=False)).encode()
        try:
            with self._client.stream("POST", self._url, content=content, extensions={"trace": trace}) as response:
                yield from self._documents(response)
        except httpx.RequestError as error:
            raise failures.unreachable(self._url, error) from None

    def close(self) -> None:
        self._client.close()

    def _documents(self, response: httpx.Response) -> Iterator[Document]:
        chunks = _capped(response)
        if not response.is_success:
            raise failures.rejected(response, b"".join(chunks))
        if _EVENT_STREAM not in response.headers.get("content-type", "").lower():
            yield self._document(b"".join(chunks))
            return
        # EventSource reads a response, so it gets one that draws on the capped bytes.
        stream = httpx.Response(200, headers={"content-type": _EVENT_STREAM}, content=chunks)
        for event in EventSource(stream).iter_sse():
            if event.data.strip() == "[DONE]":
                yield END_OF_STREAM
                return
            if event.data:
                yield self._document(event.data)

    def _document(self, text: str | bytes) -> Document:
        document = decode(text)
        if document is None:
            message = f"{failures.address(self._url)} answered with something other than a JSON object."
            raise ClaiError(Kind.PROVIDER, message, failures.CHECK_API)
        if document.get("error"):
            raise failures.reported(self._url, document)
        return document


def _capped(response: httpx.Response) -> Iterator[bytes]:
    received = 0
    for chunk in response.iter_bytes():
        received += len(chunk)
        if received > MAX_RESPONSE_BYTES:
            message = f"{failures.address(response.url)} sent more than {size_of(MAX_RESPONSE_BYTES)}."
            raise ClaiError(Kind.LIMIT, message, "Check the `api` setting, or lower `tokens`.")
        yield chunk


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
