"""What a preview found. It comes back from the sandbox as JSON."""

import json
from dataclasses import asdict, dataclass
from enum import StrEnum


class Action(StrEnum):
    CREATED = "created"
    CHANGED = "changed"
    RENAMED = "renamed"
    DELETED = "deleted"


@dataclass(frozen=True)
class Item:
    """One line of a list. A folder stands for everything in it that shares its fate."""

    path: str
    is_folder: bool
    files: int
    size: int
    origin: str = ""
    """Its name before a rename."""
    details: tuple[str, ...] = ()
    """Such as "mode 644 -> 755"."""


@dataclass(frozen=True)
class Group:
    action: Action
    files: int
    folders: int
    size: int
    items: tuple[Item, ...]
    unlisted: int


@dataclass(frozen=True)
class Edit:
    """A text file's whole contents, since a secret can only be recognised whole."""

    path: str
    before: str
    after: str


@dataclass(frozen=True)
class Findings:
    exit_code: int
    stderr: str
    limit: str
    """The limit that cut the command short, if any."""
    read_input: bool
    covered: tuple[str, ...]
    groups: tuple[Group, ...]
    edits: tuple[Edit, ...]
    touched: int
    """Files with a new modification time and nothing else."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: bytes) -> "Findings":
        fields = json.loads(text)
        for group in fields["groups"]:
            group["action"] = Action(group["action"])
            group["items"] = tuple(Item(**item | {"details": tuple(item["details"])}) for item in group["items"])
        fields["covered"] = tuple(fields["covered"])
        fields["groups"] = tuple(Group(**group) for group in fields["groups"])
        fields["edits"] = tuple(Edit(**edit) for edit in fields["edits"])
        return cls(**fields)
