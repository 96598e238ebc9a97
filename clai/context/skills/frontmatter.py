"""Reads a skill's frontmatter as people write it, which is not always valid YAML."""

import json
import re
from typing import Any

import yaml

from clai.context.skills.metadata import Metadata
from clai.context.skills.skill_file import SkillError

_FIELD = re.compile(r"^([\w-]+) *:(.*(?:\n(?:(?:[ \t]|- ).*)?$)*)", re.MULTILINE)
"""A top-level key, and its value with any indented lines or list items."""
_CUT_BY_COMMENT = re.compile(r"^description:[ \t]+[^\"'|>\s].*[ \t]#", re.MULTILINE)
_PAIRS = {"[": "]", "{": "}", '"': '"', "'": "'"}
_COMPATIBILITY_CHARACTERS = 500


def parse(text: str) -> tuple[Metadata, list[str]]:
    """The metadata, and warnings for the skill's author."""
    warnings: list[str] = []
    try:
        fields = _load(text)
    except SkillError:
        fields = _load(_FIELD.sub(lambda field: _mended(field, warnings), text))
    if not isinstance(fields, dict):
        raise SkillError("its frontmatter must have `name: ...` and `description: ...` lines")
    fields = {key.lower(): value for key, value in fields.items()}
    metadata = Metadata(_string(fields, "name"), _string(fields, "description"))
    if not warnings and _CUT_BY_COMMENT.search(text):
        warnings.append("The description ends at ` #`, which starts a YAML comment. Quote it to keep the rest.")
    return metadata, warnings + _optional_field_warnings(fields)


def _load(text: str) -> object:
    try:
        # This loader makes only strings, lists and maps, so `no` and `1.0` stay as they were written.
        return yaml.load(text, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        place = f" at its line {mark.line + 1}" if mark else ""
        raise SkillError(f"its frontmatter is not valid YAML{place} ({error.problem})") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise SkillError("its frontmatter holds a character that YAML does not allow") from None
    except RecursionError:
        raise SkillError("its frontmatter is nested too deeply") from None


def _mended(field: re.Match[str], warnings: list[str]) -> str:
    """Quote a value that was meant as plain text, keeping the number of lines."""
    key, value = field[1], " ".join(field[2].split())
    if _is_yaml_field(field[0]) or (value[:1] in _PAIRS and _PAIRS[value[0]] not in value[1:]):
        return field[0]
    fault = "has an unquoted colon" if ": " in f"{value} " else "is not valid YAML"
    warnings.append(f"The value of {key} {fault}. clai reads it as text, but other tools may reject it: quote it.")
    return f"{key}: {json.dumps(value, ensure_ascii=False)}" + "\n" * field[2].count("\n")


def _is_yaml_field(text: str) -> bool:
    try:
        return isinstance(_load(text), dict)
    except SkillError:
        return False


def _string(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise SkillError(f"its {key} must be text, not a list or a map")
    return value.strip()


def _optional_field_warnings(fields: dict[str, Any]) -> list[str]:
    texts = ("license", "compatibility", "allowed-tools")
    warnings = [f"{key} should be text." for key in texts if not isinstance(fields.get(key, ""), str)]
    if len(fields.get("compatibility", "")) > _COMPATIBILITY_CHARACTERS:
        warnings.append("compatibility should have at most 500 characters.")
    extras = fields.get("metadata") or {}
    if not isinstance(extras, dict) or not all(isinstance(value, str) for value in extras.values()):
        warnings.append("metadata should map names to text.")
    return warnings
