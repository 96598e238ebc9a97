"""A loopback stand-in for the two Hugging Face routes that a download uses."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class HubServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        """Repository -> file name -> bytes."""
        self.faults = {}
        """Repository -> an HTTP status, or "cut" to hang up part of the way through each download."""
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        owner, name, route, _, *file = self.path.partition("?")[0].removeprefix("/api/models").split("/")[1:]
        files = self.server.files.get(f"{owner}/{name}")
        fault = self.server.faults.get(f"{owner}/{name}")
        if isinstance(fault, int):
            self._send(fault)
        elif files and route == "tree":
            entries = [{"type": "file", "path": path, "size": len(data), "oid": "0"} for path, data in files.items()]
            self._send(200, json.dumps(entries).encode())
        elif files and "/".join(file) in files:
            self._send(200, files["/".join(file)], cut=fault == "cut")
        else:
            self._send(404)

    def do_HEAD(self):
        self.do_GET()

    def _send(self, status, body=b"", cut=False):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if cut else body)

    def log_message(self, *arguments):
        pass
