"""A registry, and a tools.d in which to install servers for it."""

import json
import shutil
import subprocess
import sys
import time

from clai.store.settings import Settings
from clai.tools import manifests
from clai.tools.registry import Registry
from tests.support import tool_server


class Bench:
    def __init__(self, **settings):
        self.folder = manifests.folder()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.registry = Registry(Settings(**settings))
        self.notices = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.registry.close()

    def install(self, server="stage", quirks=None, **fields):
        shutil.copy(tool_server.__file__, self.folder / f"{server}.py")
        args = ["-S", f"{server}.py", f"{server}.pids", json.dumps(quirks or {})]
        self.manifest(server, **{"command": sys.executable, "args": args} | fields)

    def manifest(self, server, **fields):
        path = self.folder / f"{server}.json"
        path.write_text(json.dumps({"id": server, **fields}), encoding="utf-8")
        path.chmod(0o600)

    def report(self, notice):
        self.notices.append(notice.text)

    def tools(self):
        return {tool.spec.name: tool for tool in self.registry.tools(self.report)}

    def call(self, **arguments):
        return self.tools()["stage__act"].call(arguments)

    def pids(self, server="stage"):
        return (self.folder / f"{server}.pids").read_text(encoding="utf-8").split()

    def survivors(self):
        states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(self.pids())], capture_output=True, check=False)
        return [state for state in states.stdout.split() if not state.startswith(b"Z")]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
