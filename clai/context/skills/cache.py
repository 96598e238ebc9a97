"""Remembers what frontmatter was parsed to, so that an ordinary request loads no YAML.

The key is a digest of the frontmatter itself, so an entry cannot go stale. Without the file, clai is only slower.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from clai.context.skills import frontmatter
from clai.context.skills.metadata import Metadata
from clai.context.skills.skill_file import SkillError
from clai.core.errors import ClaiError
from clai.store import files, paths

_VERSION = 2
"""Raise it when the same frontmatter would be read differently."""
_MOST_ENTRIES = 1024

Entry = tuple[str, str, str]
"""A name and a description, or else the reason why there are none."""


class Cache:
    def __init__(self, *, fresh: bool) -> None:
        self._file = paths.cache_dir() / f"skills-v{_VERSION}.json"
        self._stored = {} if fresh else _load(self._file)
        self._used: dict[str, Entry] = {}

    def parse(self, text: str) -> Metadata:
        key = hashlib.sha256(text.encode()).hexdigest()
        name, description, problem = self._used[key] = self._stored.get(key) or _parsed(text)
        if problem:
            raise SkillError(problem)
        return Metadata(name, description)

    def save(self) -> None:
        """Other projects' entries stay while there is room."""
        if self._used.keys() <= self._stored.keys():
            return
        entries = list((self._used | self._stored).items())[:_MOST_ENTRIES]
        with suppress(ClaiError):
            files.write_private(self._file, json.dumps(dict(entries)))


def _parsed(text: str) -> Entry:
    try:
        metadata, _ = frontmatter.parse(text)
    except SkillError as error:
        return "", "", str(error)
    return metadata.name, metadata.description, ""


def _load(file: Path) -> dict[str, Entry]:
    try:
        stored = json.loads(file.read_bytes())
        return {key: (str(name), str(text), str(problem)) for key, (name, text, problem) in stored.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}
