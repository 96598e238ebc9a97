"""The programs that clai is timed beside: how each is installed, and how it is pointed at a provider."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from clai.store import paths

MODEL = "model-a"


@dataclass(frozen=True)
class Peer:
    name: str
    program: str
    options: tuple[str, ...]
    packages: tuple[str, ...]
    in_python: bool = True

    @property
    def folder(self) -> Path:
        return paths.cache_dir() / "benchmarks" / self.program

    @property
    def argv(self) -> list[str]:
        return [str(self.folder / "bin" / self.program), *self.options]


PEERS = (
    Peer("aichat 0.30", "aichat", ("--execute",), ("aichat=0.30",), in_python=False),
    Peer("llm 0.36", "llm", ("cmd", "--model", MODEL), ("llm==0.36", "llm-cmd")),
    # It needs click without saying so, and fails with a newer typer.
    Peer("shell_gpt 1.5.1", "sgpt", ("--shell", "--no-cache"), ("shell_gpt==1.5.1", "click", "typer==0.20.1")),
)


def install(peer: Peer) -> str | None:
    """Why the peer cannot be had, or None once it is there."""
    record, wanted = peer.folder / "installed", " ".join(peer.packages)
    if record.exists() and record.read_text(encoding="utf-8") == wanted:
        return None
    print(f"Installing {peer.name} in {peer.folder}", file=sys.stderr)
    shutil.rmtree(peer.folder, ignore_errors=True)
    for step in _steps(peer):
        if not shutil.which(step[0]):
            return f"installing it needs {step[0]}"
        if subprocess.run(step, stdout=sys.stderr).returncode:
            return f"`{' '.join(step)}` failed"
    record.write_text(wanted, encoding="utf-8")
    return None


def _steps(peer: Peer) -> list[list[str]]:
    folder, python = str(peer.folder), str(peer.folder / "bin" / "python")
    if not peer.in_python:
        channel = ["--override-channels", "--channel", "conda-forge"]
        return [["micromamba", "create", "--yes", "--quiet", "--prefix", folder, *channel, *peer.packages]]
    if shutil.which("uv"):
        return [
            ["uv", "venv", "--quiet", "--python", sys.executable, folder],
            ["uv", "pip", "install", "--quiet", "--python", python, *peer.packages],
        ]
    return [[sys.executable, "-m", "venv", folder], [python, "-m", "pip", "install", "--quiet", *peer.packages]]


def point_at(base_url: str, home: Path) -> dict[str, str]:
    """Write the peers' settings into `home`, and give the variables that they need. JSON is valid YAML."""
    client = {"type": "openai-compatible", "name": "bench", "api_base": base_url, "models": [{"name": MODEL}]}
    files = {
        "config.yaml": {"model": f"bench:{MODEL}", "clients": [client]},
        "extra-openai-models.yaml": [{"model_id": MODEL, "model_name": MODEL, "api_base": base_url}],
    }
    for name, settings in files.items():
        (home / name).write_text(json.dumps(settings), encoding="utf-8")
    shell_gpt = {"API_BASE_URL": base_url, "DEFAULT_MODEL": MODEL, "OPENAI_API_KEY": "unused"}
    return {"AICHAT_CONFIG_DIR": str(home), "LLM_USER_PATH": str(home), **shell_gpt}
