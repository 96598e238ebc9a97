"""Read settings from flags, the environment and the `key=value` file, and save changes to that file.

No message here repeats a line or a value, because any of them may be a key.
"""

import json
import os
import re
import stat
import sys
from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from pathlib import Path
from typing import Any

from clai.core.errors import ClaiError, Kind
from clai.core.events import Event, Notice, Report
from clai.core.text import counted, well_formed
from clai.store import files, locking, paths, values
from clai.store.settings import MIB, Settings

MAX_BYTES = MIB

_ASSIGNMENT = re.compile(r"\s*+(?:export\s++)?([\w.-]++)\s*+=(.*)")
_QUOTED = re.compile(r"""(?:"([^"]*)"|'([^']*)')(?:\s+#.*)?""")
_COMMENT = re.compile(r"\s#.*")
_FIRST_WORD = re.compile(r"\s*(\w*)")
_BAD_LINES_NAMED = 5

# What CLAI itself writes below the key's line and a blank one.
_CLAI_LAYOUT = (
    *("hi_contrast", "expose_current_dir", "max_history_turns", "api", "model", "json_mode", "temp", "tokens"),
    *("share_command_results", "result_lines", "confirm_dangerous_commands", "risk_appetite"),
    *("exec_query", "question_query", "error_query"),
)


@dataclass(frozen=True)
class _Given:
    text: str | None
    """None if a line names the setting but is not an assignment."""
    source: str


def load(overrides: Mapping[str, str], report: Report) -> Settings:
    """Flags beat `CLAI_<KEY>`, which beats the file. An empty value means the default."""
    given = _from_file(paths.config_file(), report) | _from_environment()
    given |= {name: _Given(text.strip(), "the command line") for name, text in overrides.items()}
    chosen = [setting for setting in fields(Settings) if setting.name in given]
    return Settings(**{setting.name: _value(setting, given[setting.name], report) for setting in chosen})


def is_written(name: str) -> bool:
    """Whether the file has a line for this setting, so that it is the user's choice and not a default."""
    return any(_split(line)[0] == name for line in _read_lines(paths.config_file()))


def save(changes: Mapping[str, str]) -> None:
    """Set these keys and leave every other line as it is."""
    changed = {name: _line(name, text.strip()) for name, text in changes.items()}
    path = paths.config_file()
    with locking.locked(path):
        _write(path, changed)


def add(name: str, item: str) -> None:
    """Add to a list in the file. What flags and the environment add to it stays out."""
    path = paths.config_file()
    setting = next(setting for setting in fields(Settings) if setting.name == name)
    with locking.locked(path):
        given = _from_file(path, _ignore).get(name)
        items = _value(setting, given, _ignore) if given else ()
        _write(path, {name: _line(name, json.dumps(list(dict.fromkeys([*items, item]))))})


def _ignore(event: Event) -> None:
    """Loading has already reported the file's faults."""


def _write(path: Path, changed: Mapping[str, str]) -> None:
    lines = []
    present = set()
    for line in _read_lines(path) or _new_lines():
        name, _ = _split(line)
        lines.append(changed.get(name, line))
        present.add(name)
    lines += [line for name, line in changed.items() if name not in present]
    files.write_private(path, "\n".join(lines) + "\n")


def _value(setting: Field[Any], given: _Given, report: Report) -> Any:
    if given.text == "":
        return setting.default
    fallback = values.fallback(setting.type, setting.default)
    problem = f"{setting.name} ({given.source}) must be"
    if given.text is None:
        problem += f" written as {setting.name}=VALUE"
    else:
        try:
            return values.parse(given.text, setting.type)
        except values.InvalidValueError as expected:
            problem += f" {expected}"
    if isinstance(fallback, tuple):
        # No list is safe to guess: going on without a list of prohibitions would allow them all.
        raise ClaiError(Kind.CONFIG, f"{problem}.", "Correct it or remove it.")
    report(Notice(f"{problem}; using {values.spell(fallback) or 'none'}."))
    return fallback


def _from_environment() -> dict[str, _Given]:
    variables = {setting.name: f"CLAI_{setting.name.upper()}" for setting in fields(Settings)}
    return {
        name: _Given(os.environ[variable].strip(), variable)
        for name, variable in variables.items()
        if variable in os.environ
    }


def _from_file(path: Path, report: Report) -> dict[str, _Given]:
    lines = _read_lines(path)
    if lines:
        _tighten(path, report)
    # Text has no careful value to fall to, so a garbled line must not cancel a good one.
    fallible = {setting.name for setting in fields(Settings) if not isinstance(setting.default, str)}
    given = {}
    bad = []
    for number, line in enumerate(lines, start=1):
        name, text = _split(line)
        if name:
            given[name] = _Given(text, f"line {number} of {path}")
        elif (word := _FIRST_WORD.findall(line)[0].lower()) in fallible:
            given[word] = _Given(None, f"line {number} of {path}")
        elif line.strip() and not line.lstrip().startswith("#"):
            bad.append(number)
    for number in bad[:_BAD_LINES_NAMED]:
        report(Notice(f"Line {number} of {path} is not name=value, so it is ignored."))
    if len(bad) > _BAD_LINES_NAMED:
        report(Notice(f"The same goes for {counted(len(bad) - _BAD_LINES_NAMED, 'more line')}."))
    return given


def _split(line: str) -> tuple[str, str]:
    """A line's name and unquoted value. The name is empty unless the line is an assignment."""
    assignment = _ASSIGNMENT.match(line)
    if not assignment:
        return "", ""
    name, text = assignment[1].lower(), assignment[2]
    if quoted := _QUOTED.fullmatch(text.strip()):
        return name, quoted[1] or quoted[2] or ""
    # In prose and in a list, a `#` may well be part of the value.
    if not name.endswith("_query") and not text.lstrip().startswith("["):
        text = _COMMENT.sub("", text)
    return name, text.strip()


def _line(name: str, text: str) -> str:
    """The line that reads back as this value, with quotes only if it needs them."""
    if len(text.splitlines()) <= 1 and "\0" not in text and well_formed(text) == text:
        for quote in ("", '"', "'"):
            line = f"{name}={quote}{text}{quote}"
            if _split(line) == (name, text):
                return line
    raise ClaiError(Kind.CONFIG, f"The value of {name} cannot be saved as one line.", "Give it again as plain text.")


def _read_lines(path: Path) -> list[str]:
    status = files.regular_file(path)
    if status is None:
        return []
    if status.st_size > MAX_BYTES:
        raise ClaiError(
            Kind.CONFIG, f"{path} is over 1 MiB, too large for a config.", "Check that it is the right file."
        )
    try:
        with files.explained("read", path):
            text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ClaiError(Kind.CONFIG, f"{path} is not UTF-8 text.", "Save it again as UTF-8.") from None
    return text.removesuffix("\n").split("\n") if text else []


def _new_lines() -> list[str]:
    defaults = Settings()
    return ["key=", "", *(f"{name}={values.spell(getattr(defaults, name))}" for name in _CLAI_LAYOUT)]


def _tighten(path: Path, report: Report) -> None:
    try:
        if sys.platform != "win32" and stat.S_IMODE(path.stat().st_mode) & ~0o600:
            path.chmod(0o600)
    except OSError as error:
        report(Notice(f"Cannot make {path} private ({error.strerror}), so others may be able to read it."))
