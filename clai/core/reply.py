"""What the model proposed. Nothing in a Reply is trusted."""

import json
from dataclasses import asdict, dataclass

from clai.core.risk import Risk


@dataclass(frozen=True)
class Variable:
    """A value that the user must supply for the `{{name}}` placeholder."""

    name: str
    prompt: str = ""


@dataclass(frozen=True)
class Reply:
    cmd: str = ""
    """One Bash command, or nothing when `info` is the whole answer."""
    info: str = ""
    risk: Risk = Risk.NONE
    variables: tuple[Variable, ...] = ()
    mended: bool = False
    """The JSON was broken, so `cmd` is our reading of what the model meant."""

    def to_json(self) -> str:
        """The form in which models write a reply and history keeps it."""
        variables = [asdict(variable) for variable in self.variables]
        fields = {"cmd": self.cmd, "info": self.info, "risk": self.risk.label, "variables": variables}
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
