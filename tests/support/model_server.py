"""A real HTTP server on loopback that speaks Chat Completions and says what a test tells it to."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 11, "prompt_tokens_details": {"cached_tokens": 4}}
PIECE_LENGTH = 7


@dataclass(frozen=True)
class Request:
    path: str
    headers: Message
    """Looked up in any letter case."""
    body: dict


@dataclass(frozen=True)
class Raw:
    """An HTTP response, whatever was asked."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)
    delay: float = 0

    def response_to(self, request):
        if isinstance(self.body, str | bytes):
            content_type, body = "text/plain", self.body
        else:
            content_type, body = "application/json", json.dumps(self.body)
        content = body.encode() if isinstance(body, str) else body
        return self.status, {"content-type": content_type} | {k.lower(): v for k, v in self.headers.items()}, content


@dataclass(frozen=True)
class Words:
    """What the model says: streamed if the request asks for that."""

    text: str | None
    finish: str | None
    delay: float

    def response_to(self, request):
        envelope = {"id": "1", "created": 1, "model": request.body.get("model", "")}
        if request.body.get("stream"):
            return 200, {"content-type": "text/event-stream"}, self._stream(envelope, request).encode()
        choice = {"index": 0, "finish_reason": self.finish, "message": {"role": "assistant", "content": self.text}}
        body = envelope | {"object": "chat.completion", "choices": [choice], "usage": USAGE}
        return Raw(200, body).response_to(request)

    def _stream(self, envelope, request):
        text = self.text or ""
        pieces = [{"content": text[at : at + PIECE_LENGTH]} for at in range(0, len(text), PIECE_LENGTH)]
        deltas = [{"role": "assistant", "content": None}, *pieces]
        chunks = [{"choices": [{"index": 0, "delta": delta, "finish_reason": None}]} for delta in deltas]
        if self.finish:
            chunks.append({"choices": [{"index": 0, "delta": {}, "finish_reason": self.finish}]})
            if request.body.get("stream_options", {}).get("include_usage"):
                chunks.append({"choices": [], "usage": USAGE})
        events = [json.dumps(envelope | {"object": "chat.completion.chunk"} | chunk) for chunk in chunks]
        return "".join(f"data: {event}\n\n" for event in events + (["[DONE]"] if self.finish else []))


class ModelServer:
    """Answers each request with the next queued answer, and keeps the requests."""

    def __init__(self, tls=None):
        """`tls` is a server-side SSL context, for a test that needs HTTPS."""
        self.requests = []
        self._answers = deque()
        self._closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.socket.listen(128)
        self._http.answer = self._answer
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1/chat/completions"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def reply(self, cmd="", info="", risk="none", variables=()):
        """Queue a well-formed reply. A variable is a name, or a dict with `name` and `prompt`."""
        asked = [{"name": each, "prompt": each} if isinstance(each, str) else each for each in variables]
        self.say(json.dumps({"cmd": cmd, "info": info, "risk": risk, "variables": asked}))

    def say(self, text, finish="stop", delay=0):
        """Queue these exact words. With `finish=None` the stream breaks off before its end."""
        self._answers.append(Words(text, finish, delay))

    def fail(self, status, body, headers=None):
        """Queue this exact response: text or bytes as they are, anything else as JSON."""
        self._answers.append(Raw(status, body, headers or {}))

    def _answer(self, request):
        self.requests.append(request)
        try:
            answer = self._answers.popleft()
        except IndexError:
            answer = Raw(400, {"error": {"message": "The test queued no answer for this request."}})
        self._closing.wait(answer.delay)
        return answer.response_to(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # Tests interrupt clients and time them out on purpose.

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, headers, content = self.server.answer(Request(self.path, self.headers, body))
        self.send_response(status)
        for name, value in ({"content-length": str(len(content))} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format, *args):
        """Stay silent, so that a test sees only clai's own stderr."""
