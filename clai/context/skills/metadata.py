"""What a skill says about itself, and the format's rules for that."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from clai.context.skills.skill_file import SkillError

_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_NAME_CHARACTERS = 64
_DESCRIPTION_CHARACTERS = 1024


@dataclass(frozen=True)
class Metadata:
    name: str
    description: str

    def check(self, folder_names: Sequence[str]) -> None:
        """A folder that is reached through a link has two names, and either will do."""
        for field, value in vars(self).items():
            if not value:
                raise SkillError(f"its frontmatter has no {field}")
        if len(self.name) > _NAME_CHARACTERS or not _NAME.fullmatch(self.name):
            raise SkillError("its name must be 1 to 64 lowercase letters and digits, with single hyphens between them")
        if self.name not in folder_names:
            raise SkillError(f"its name, {self.name}, must match its folder's, {folder_names[0]}")
        if len(self.description) > _DESCRIPTION_CHARACTERS:
            raise SkillError(f"its description has {len(self.description):,} characters, and the limit is 1,024")
