"""The manifests in tools.d, each of which says how to reach one MCP server. Nothing is started here.

This runs before a request leaves, so it validates by hand rather than wait for pydantic to load.
"""

import hashlib
import json
import os
import re
import shlex
import stat
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from clai.core.errors import ClaiError, Kind
from clai.core.events import Notice, Report
from clai.store import files, paths, typos

MAX_BYTES = 64 * 1024
DEFAULT_TIMEOUT, MAX_TIMEOUT = 15, 300
CAPABILITIES = ("network-read", "local-read", "local-write")
ID = re.compile(r"[A-Za-z0-9_-]{1,32}")
VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

_HEADER = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_REMARK = re.compile(r"description|comments?|notes?|[_$/].*")
_FIELDS = (
    "id",
    "command",
    "args",
    "url",
    "headers",
    "environment",
    "capabilities",
    "safe_arguments",
    "timeout_seconds",
    "enabled",
)


@dataclass(frozen=True)
class Manifest:
    id: str
    path: Path
    command: Path | None = None
    """Absolute, with its links kept: a virtual environment's Python finds its packages by its own path."""
    args: tuple[str, ...] = ()
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Each header's name, and the environment variable that holds its whole value."""
    environment: tuple[str, ...] = ()
    capabilities: tuple[str, ...] = ()
    safe_arguments: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    timeout_seconds: int = DEFAULT_TIMEOUT
    digest: str = ""
    """Of what the manifest says. It does not cover the contents of the files that it names."""


def folder() -> Path:
    return paths.tools_dir()


def load(report: Report) -> tuple[Manifest, ...]:
    """The servers that are enabled. A broken manifest is reported, and spoils no other."""
    try:
        candidates = installed()
    except ClaiError as error:
        report(Notice(f"No tools were loaded. {error.message}"))
        return ()
    found: dict[str, Manifest] = {}
    for path in candidates:
        try:
            fields = read(path)
            if not is_enabled(fields):
                continue
            manifest = parse(fields, path)
            if first := found.get(manifest.id.lower()):
                raise _invalid(f"{first.path.name} already has the id {first.id}.")
            found[manifest.id.lower()] = manifest
        except ClaiError as error:
            report(Notice(f"Skipped the tool manifest {path}: {error.message} {error.hint}".strip()))
    return tuple(found.values())


def installed() -> list[Path]:
    """Hidden files are the cache, or what editors and archivers leave behind."""
    with files.explained("read", folder()):
        names = os.listdir(folder()) if folder().exists() else []
    return [folder() / name for name in sorted(names) if name.lower().endswith(".json") and not name.startswith(".")]


def read(path: Path) -> dict[str, Any]:
    """A manifest's fields, not yet checked. One that is null counts as left out."""
    if status := files.regular_file(path):
        _refuse_shared(path, status)
    return {name.strip().lower(): value for name, value in read_object(path, MAX_BYTES).items() if value is not None}


def read_object(path: Path, limit: int) -> dict[str, Any]:
    with files.explained("read", path), path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise _invalid(f"It is larger than {limit // 1024:,} KiB.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"It is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise _invalid("It must hold one JSON object.")
    return document


def is_enabled(fields: Mapping[str, Any]) -> bool:
    enabled = fields.get("enabled", True)
    if not isinstance(enabled, bool):
        raise _invalid("enabled must be true or false, without quotes.")
    return enabled


def parse(fields: Mapping[str, Any], path: Path) -> Manifest:
    """Check the fields of the manifest at this path. A message never quotes a value that might be a secret."""
    _check_names(fields)
    server = _text(fields, "id")
    if not ID.fullmatch(server):
        raise _invalid("id must be 1 to 32 letters, digits, _ or -.")
    command, url = _text(fields, "command"), _text(fields, "url")
    return Manifest(
        id=server,
        path=path,
        command=None if url else _executable(command, path.parent),
        args=_texts(fields.get("args", []), "args"),
        url=url and _address(url),
        headers=_headers(_mapping(fields, "headers")),
        environment=_variables(fields.get("environment", []), "environment"),
        capabilities=_capabilities(fields.get("capabilities", [])),
        safe_arguments={
            tool.strip(): tuple(name.strip() for name in _texts(names, f"safe_arguments.{tool}"))
            for tool, names in _mapping(fields, "safe_arguments").items()
        },
        timeout_seconds=_timeout(fields.get("timeout_seconds", DEFAULT_TIMEOUT)),
        digest=hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest(),
    )


def _check_names(fields: Mapping[str, Any]) -> None:
    """An unknown field is an error, since a misspelt `enabled` would otherwise leave a server running."""
    for name in fields:
        if name not in _FIELDS and not _REMARK.fullmatch(name):
            meant = typos.meant(name, _FIELDS)
            hint = f"Did you mean {meant}?" if meant else f"The fields are {', '.join(_FIELDS)}."
            raise _invalid(f"There is no field named {name}.", hint)
    if bool(_text(fields, "command")) == bool(_text(fields, "url")):
        raise _invalid("It needs either a command or a url.")
    for name, needs in (("args", "command"), ("environment", "command"), ("headers", "url")):
        if fields.get(name) and not fields.get(needs):
            raise _invalid(f"{name} goes with a {needs}.")


def _executable(command: str, beside: Path) -> Path:
    path = beside / os.path.expanduser(command)
    try:
        status = path.stat()
    except OSError as error:
        hint = "Give an absolute path, or one relative to the manifest; `clai tools add` can look in PATH."
        raise _invalid(f"Cannot find the command {path}: {error.strerror}.", hint) from None
    if not stat.S_ISREG(status.st_mode):
        raise _invalid(f"The command {path} is not a regular file.")
    if not os.access(path, os.X_OK):
        raise _invalid(f"The command {path} is not executable.", f"Run: chmod u+x {shlex.quote(str(path))}")
    _refuse_shared(path, status)
    # A launcher such as npx is usually a link to a file of root's.
    if sys.platform != "win32" and path.is_symlink() and status.st_uid not in {os.geteuid(), 0}:
        raise _invalid(f"The command {path} links to another user's file.")
    return path


def _refuse_shared(path: Path, status: os.stat_result) -> None:
    # Windows keeps permissions in access lists, which a status does not show.
    if sys.platform != "win32" and status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise _invalid(f"{path.name} is group- or world-writable.", f"Run: chmod go-w {shlex.quote(str(path))}")


def _address(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise _invalid("url must be an http:// or https:// address.")
    if "@" in parts.netloc:
        raise _invalid("url must not hold a user or password.", "Send them in a header, from an environment variable.")
    return url


def _headers(headers: Mapping[str, Any]) -> dict[str, str]:
    names = [name.strip() for name in headers]
    if not all(map(_HEADER.fullmatch, names)):
        raise _invalid("headers has a key that is not a header's name.")
    return dict(zip(names, _variables(list(headers.values()), "headers"), strict=True))


def _variables(value: object, name: str) -> tuple[str, ...]:
    names = tuple(each.strip() for each in _texts(value, name))
    if not all(map(VARIABLE.fullmatch, names)):
        raise _invalid(f"{name} takes the names of environment variables, never their values.")
    return names


def _capabilities(value: object) -> tuple[str, ...]:
    names = tuple(each.strip().lower() for each in _texts(value, "capabilities"))
    if not set(names) <= set(CAPABILITIES):
        raise _invalid(f"capabilities can hold only {', '.join(CAPABILITIES)}.")
    return names


def _timeout(value: object) -> int:
    whole = re.fullmatch(r"([0-9]{1,3})(\.0)?", str(value).strip())
    if not whole or not 1 <= int(whole[1]) <= MAX_TIMEOUT:
        raise _invalid(f"timeout_seconds must be a whole number from 1 to {MAX_TIMEOUT}.")
    return int(whole[1])


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name, "")
    if not isinstance(value, str) or _NOT_TEXT.search(value):
        raise _invalid(f"{name} must be a string.")
    return value.strip()


def _texts(value: object, name: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(each, str) and not _NOT_TEXT.search(each) for each in value):
        raise _invalid(f"{name} must be a list of strings.")
    return tuple(value)


def _mapping(fields: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    value = fields.get(name, {})
    if not isinstance(value, dict):
        raise _invalid(f"{name} must be an object.")
    return value


def _invalid(cause: str, hint: str = "") -> ClaiError:
    return ClaiError(Kind.CONFIG, cause, hint)
