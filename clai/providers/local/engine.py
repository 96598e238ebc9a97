"""The model loaded in this process, which is clai itself or the resident one."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clai.providers.local import prefix, runtime, script


@dataclass(frozen=True)
class Job:
    request: dict[str, Any]
    """A Chat Completions request."""
    opening: list[dict[str, str]]
    """Its system text and examples, if their reading is worth saving."""
    as_script: bool = False

    def phrased(self, **changes: Any) -> dict[str, Any]:
        """The request as the runtime gets it."""
        request = self.request | changes
        if self.as_script:
            request |= script.request(request.pop("messages"))
        return request


class Engine:
    """Loads the model for the first job and keeps it until `close`."""

    def __init__(self, model: Path, threads: int) -> None:
        self._model = model
        self._threads = threads
        self._runtime: runtime.Runtime | None = None
        self._has_read: list[dict[str, str]] = []

    def generate(self, job: Job, speak: runtime.Speak) -> runtime.Generated:
        loaded = self._runtime = self._runtime or runtime.Runtime(self._model, self._threads, prefix.folder())
        has_read, self._has_read = self._has_read, []
        if job.opening and prefix.head(job.opening) != has_read:
            reading = job.phrased(messages=[*job.opening, {"role": "user", "content": "."}], max_tokens=1)
            prefix.prepare(loaded, self._model, job.opening, reading, lambda _: speak(""))
        answer = loaded.generate(job.phrased(), speak)
        self._has_read = prefix.head(job.opening)
        return answer

    def close(self) -> None:
        loaded, self._runtime, self._has_read = self._runtime, None, []
        if loaded:
            loaded.close()
