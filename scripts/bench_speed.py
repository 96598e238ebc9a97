"""How soon clai shows a command, beside aichat, `llm cmd` and shell_gpt. Fails unless every target is met.

Run from the repository's root, on Linux: python -m scripts.bench_speed [--rounds N] [--no-local]
The programs take turns, and each figure is a median. A first round, which fills the caches, is not counted.
"""

import argparse
import json
import os
import platform
import re
import select
import socket
import ssl
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trustme

from scripts import speed_local
from scripts.speed_peers import MODEL, PEERS, Peer, install, point_at
from scripts.speed_stopwatch import RunError, Stopwatch
from tests.support.model_server import ModelServer, Received

CLAI = str(Path(sys.executable).with_name("clai"))
REQUEST = "show the seconds since the epoch"
COMMAND = "date +%s.%N"  # It prints the moment at which it ends.
DELAY_SECONDS = 0.5
SCHEMES = ("HTTP", "TLS")
QUICK = {
    "python -c pass": [sys.executable, "-c", "pass"],
    "clai --version": [CLAI, "--version"],
    "clai shell-init bash": [CLAI, "shell-init", "bash"],
}
# A child inherits its parent's peak, so the parent has to be small.
WEIGH = "import os, sys; print('peak', os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2][2])"

Samples = dict[tuple[str, ...], list[float]]


class Provider(ModelServer):
    """Notes when each request arrives, and answers it after the delay."""

    def __init__(self, tls: ssl.SSLContext | None) -> None:
        super().__init__(tls)
        self.words, self.arrivals = "", list[float]()

    def respond(self, request: Received) -> Any:
        if request.body is not None:
            self.arrivals.append(time.time())
            self.say(self.words, delay=DELAY_SECONDS)
        return super().respond(request)


@dataclass(frozen=True)
class Row:
    measure: str
    value: float | None
    limit: float
    unit: str = "ms"
    against: tuple[str, float | None] | None = None
    """With this, the limit is on the ratio."""

    @property
    def score(self) -> float | None:
        base = self.against[1] if self.against else 1
        return None if self.value is None or base is None else self.value / base

    @property
    def result(self) -> str:
        return "not measured" if self.score is None else "met" if self.score <= self.limit else "missed"

    def __str__(self) -> str:
        beside, ratio, target = "", "", f"{self.limit:g} {self.unit}"
        if self.against:
            beside, target = f"{self.against[0]}: {self._figure(self.against[1])}", f"ratio {self.limit:.3g}"
            ratio = "" if self.score is None else f"{self.score:.2f}"
        return f"| {self.measure} | {self._figure(self.value)} | {beside} | {ratio} | {target} | {self.result} |"

    def _figure(self, value: float | None) -> str:
        return "none" if value is None else f"{value:.0f} {self.unit}"


def trust(folder: Path) -> tuple[ssl.SSLContext, Path]:
    """A server's context, and the system's bundle with that server's authority added."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    system = ssl.get_default_verify_paths().cafile
    if system is None:
        sys.exit("Cannot find the system's certificate bundle. Name it in SSL_CERT_FILE.")
    bundle = folder / "bundle.pem"
    bundle.write_bytes(Path(system).read_bytes() + b"\n" + authority.cert_pem.bytes())
    return context, bundle


def environment(home: Path, bundle: Path, tripwire: socket.socket) -> dict[str, str]:
    """Built afresh, so that no key or setting of the user's gets in. Calls to other hosts go to the tripwire."""
    home.mkdir()
    proxy = f"http://127.0.0.1:{tripwire.getsockname()[1]}"
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "TMPDIR": str(home),
        "SSL_CERT_FILE": str(bundle),
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "http_proxy": proxy,
        "https_proxy": proxy,
        "no_proxy": "127.0.0.1",
    }


def time_peer(peer: Peer, provider: Provider, env: dict[str, str]) -> dict[str, float]:
    provider.words, provider.arrivals = COMMAND, []
    with Stopwatch([*peer.argv, REQUEST], env) as run:
        return {"shown": run.shown(COMMAND), "sent": run.ms_until(provider.arrivals[0])}


def time_clai(provider: Provider, env: dict[str, str]) -> dict[str, float]:
    reply = {"cmd": COMMAND, "info": "Prints the time.", "risk": "none", "variables": []}
    provider.words, provider.arrivals = json.dumps(reply), []
    with Stopwatch([CLAI, "--risk-appetite", "0", REQUEST], env) as run:
        figures = {"shown": run.shown(COMMAND), "sent": run.ms_until(provider.arrivals[0])}
        agree(run)
        figures["exit"] = run.ended() - run.ms_until(number(r"(\d{10}\.\d{9})", run))
    with Stopwatch([sys.executable, "-S", "-c", WEIGH, CLAI, "--risk-appetite", "0", REQUEST], env) as run:
        agree(run)
        run.ended()
        return figures | {"memory": number(r"(?s)\d{10}\.\d{9}.*peak (\d+)", run) * 1024 / 10**6}


def agree(run: Stopwatch) -> None:
    run.shown("execute command?")
    time.sleep(0.5)  # As a person reads first. Keys that come sooner may be dropped as typed ahead.
    run.type("y\r")


def number(pattern: str, run: Stopwatch) -> float:
    if found := re.search(pattern, run.text):
        return float(found[1])
    raise RunError(f"the command did not run: {run.text[-300:]!r}")


def one_round(sites: dict[str, tuple[Provider, dict[str, str]]], peers: list[Peer], notes: list[str]) -> Samples:
    """A peer that fails is noted and taken out of `peers`."""
    samples: Samples = {}
    for scheme, (provider, env) in sites.items():
        figures = {"clai": time_clai(provider, env)}
        for peer in list(peers):
            try:
                figures[peer.name] = time_peer(peer, provider, env)
            except RunError as error:
                notes.append(f"{peer.name} was dropped, over {scheme}: {error}")
                peers.remove(peer)
        samples |= {(name, what, scheme): [value] for name in figures for what, value in figures[name].items()}
    for name, argv in list(QUICK.items()) * 3:
        with Stopwatch(argv, sites["HTTP"][1]) as run:
            samples.setdefault((name,), []).append(run.ended())
    return samples


def measure(rounds: int, peers: list[Peer], local: bool, notes: list[str]) -> Samples:
    samples: Samples = defaultdict(list)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(chdir(tempfile.mkdtemp(dir=folder)))
        tripwire = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        tls, bundle = trust(folder)
        sites = {}
        for scheme, context in zip(SCHEMES, (None, tls), strict=True):
            provider, env = stack.enter_context(Provider(context)), environment(folder / scheme, bundle, tripwire)
            env |= point_at(provider.url.removesuffix("/chat/completions"), folder / scheme)
            sites[scheme] = provider, env | {"CLAI_API": provider.url, "CLAI_MODEL": MODEL}
        one_round(sites, peers, notes)
        for _ in range(rounds):
            for key, values in one_round(sites, peers, notes).items():
                samples[key] += values
        if local:
            try:
                samples |= speed_local.measure(CLAI, rounds, environment(folder / "local", bundle, tripwire), notes)
            except RunError as error:
                notes.append(f"The built-in model was not measured: {error}")
        if select.select([tripwire], [], [], 0)[0]:
            raise RunError("a program tried to reach a host other than the provider")
    return samples


def table(samples: Samples, peers: Sequence[Peer], local: bool) -> list[Row]:
    def median(*key: str) -> float | None:
        return statistics.median(samples[key]) if samples.get(key) else None

    rows, python_peers = [], [peer for peer in PEERS if peer.in_python]
    for scheme in SCHEMES:
        for peer in PEERS:
            beside = peer.name, median(peer.name, "shown", scheme) if peer in peers else None
            limit = 0.5 if peer.in_python else 1.25
            rows.append(Row(f"Command on screen, {scheme}", median("clai", "shown", scheme), limit, against=beside))
        faster: tuple[str, float | None] = "the faster Python peer", None
        if set(python_peers) <= set(peers):
            sent = {peer.name: statistics.median(samples[peer.name, "sent", scheme]) for peer in python_peers}
            faster = min(sent.items(), key=lambda each: each[1])
        rows.append(Row(f"Request sent, {scheme}", median("clai", "sent", scheme), 1 / 5, against=faster))
    bare, *others = QUICK
    rows += [Row(f"`{name}`", median(name), 2.5, against=(f"`{bare}`", median(bare))) for name in others]
    rows += [Row(f"Command's end to clai's exit, {each}", median("clai", "exit", each), 30) for each in SCHEMES]
    rows += [Row(f"Peak memory, {each}", median("clai", "memory", each), 70, "MB") for each in SCHEMES]
    if local:
        name = "Built-in 360M model, warm"
        rows += [Row(name, median("warm"), 1000), Row(name, median("warm"), 1 / 3, against=("cold", median("cold")))]
    return rows


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 10**9
    processor = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    return f"{processor}, {memory:.0f} GB, {platform.system()}, Python {platform.python_version()}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, metavar="N")
    parser.add_argument("--no-local", dest="local", action="store_false", help="leave out the built-in model")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    problems = {peer: install(peer) for peer in PEERS}
    peers = [peer for peer in PEERS if not problems[peer]]
    notes = [f"{peer.name} is missing: {problem}" for peer, problem in problems.items() if problem]
    load = os.getloadavg()[0]
    try:
        rows = table(measure(options.rounds, peers, options.local, notes), peers, options.local)
    except RunError as error:
        sys.exit(f"The benchmark stopped: {error}")
    print("| Measure | clai | Beside | Ratio | At most | Result |", "|---|---|---|---|---|---|", *rows, sep="\n")
    print(f"\nMedians of {options.rounds} rounds; the provider answers after {DELAY_SECONDS * 1000:.0f} ms.")
    print(f"{hardware()}. Load {load:.1f} before and {os.getloadavg()[0]:.1f} after.", *notes, sep="\n")
    return int(any(row.result != "met" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
