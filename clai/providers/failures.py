"""Turn what went wrong with a request into the provider's own message and the setting to change."""

import re
import ssl

import httpx

from clai.core.errors import ClaiError, Kind
from clai.providers.documents import Document, decode, field

CHECK_API = "Check the `api` setting."
TRY_LATER = "Try again in a moment."

_QUOTA = re.compile(r"insufficient_quota|credit_balance|(spend|usage)_limit")
_OVERFLOW = re.compile(r"context[ _](length|size|window|limit)|prompt is too long")
_HINTS = {
    r"max_(completion_)?tokens": "Change the `tokens` setting.",
    r"temperature": "Change the `temp` setting.",
    r"response_format|json_schema|json_object": "Set `json_mode=false`.",
    r"reasoning": "Change or empty the `reasoning` setting.",
    r"(?<![a-z])model(?![a-z])": "Check the `model` setting.",
}


def rejected(response: httpx.Response, body: bytes) -> ClaiError:
    """The error for a response whose status is not a success."""
    status = f"{address(response.url)} answered {response.status_code} {response.reason_phrase}".rstrip()
    if response.has_redirect_location:
        # Following it could carry the key to another host.
        target = response.headers["location"].partition("?")[0]
        return ClaiError(Kind.CONFIG, f"{status}, pointing to {target}", "If you trust that address, set `api` to it.")
    text = body.decode(errors="replace").strip()
    document = decode(text) or {}
    words = _message(document) or ("" if text.startswith("<") else text)
    kind, hint = _diagnose(response.status_code, f"{words} {_codes(document)}".lower())
    return ClaiError(kind, f"{status}: {words}" if words else f"{status}.", hint)


def reported(url: httpx.URL, document: Document) -> ClaiError:
    """The error for a failure that arrives inside a successful response."""
    words = _message(document) or str(document["error"])
    kind, hint = _diagnose(field(int, document, "error", "code"), f"{words} {_codes(document)}".lower())
    return ClaiError(kind, f"{address(url)} reported an error: {words}", hint)


def unreachable(url: httpx.URL, error: httpx.RequestError) -> ClaiError:
    """The error for a request that got no response, or only part of one."""
    server = address(url)
    match error:
        case httpx.ConnectTimeout():
            message, hint = f"Connecting to {server} timed out.", "Check the `api` setting, or raise `connect_timeout`."
        case httpx.TimeoutException():
            message, hint = f"{server} went silent for too long.", "Try again, or raise `idle_timeout`."
        case httpx.ProxyError():
            message, hint = f"The proxy would not connect to {server}: {error}", "Check HTTPS_PROXY and NO_PROXY."
        case httpx.ConnectError() if _is_about_certificate(error):
            message = f"The certificate of {server} is not trusted: {error}"
            hint = "Add its authority to the system's trust store, or name a bundle in SSL_CERT_FILE."
        case httpx.ConnectError():
            message = f"Could not connect to {server}: {error}"
            hint = "Check the `api` setting, and that the server and any proxy are running."
        case _:
            message, hint = f"The connection to {server} broke: {error}", TRY_LATER
    return ClaiError(Kind.NETWORK, message, hint)


def address(url: httpx.URL) -> str:
    """Host and port only, because the rest of a URL may hold a secret."""
    return url.netloc.decode()


def _message(document: Document) -> str:
    places = (("error", "message"), ("error",), ("message",), ("detail",))
    return next((words for place in places if (words := field(str, document, *place))), "")


def _codes(document: Document) -> str:
    return " ".join(field(str, document, "error", name) for name in ("code", "type", "param"))


def _diagnose(status: int, evidence: str) -> tuple[Kind, str]:
    if status == 402 or _QUOTA.search(evidence):
        return Kind.QUOTA, "Add credit with the provider, or change the `key` setting."
    if status in (401, 403) or "invalid_api_key" in evidence:
        return Kind.AUTH, "Check the `key` setting, or run `clai setup`."
    if status == 429:
        return Kind.QUOTA, "That is a rate limit: wait a moment and try again."
    if status >= 500:
        return Kind.PROVIDER, "Try again in a moment. If it lasts, check the `api` setting."
    if _OVERFLOW.search(evidence):
        return Kind.LIMIT, "Send less, lower `max_history_turns`, or run `clai --clear-history`."
    hints = (hint for subject, hint in _HINTS.items() if re.search(subject, evidence))
    return Kind.PROVIDER, next(hints, "Check the `api` and `model` settings.")


def _is_about_certificate(error: BaseException | None) -> bool:
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
