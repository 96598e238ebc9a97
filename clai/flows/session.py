"""What the flows share during one run of clai. Each part is made when it is first needed."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from clai.context import machine
from clai.core.errors import ClaiError, Kind
from clai.core.events import Event, Thinking
from clai.core.machine import Machine
from clai.core.messages import Usage
from clai.providers import hosted
from clai.providers.local import provider as local
from clai.providers.protocol import Provider
from clai.runner import bash
from clai.runner.piped import Piped
from clai.store import config
from clai.store.settings import Settings
from clai.ui import display
from clai.ui.keyboard import Keyboard


class Output(Enum):
    TEXT = auto()
    PRINT = auto()
    JSON = auto()


@dataclass(frozen=True)
class Options:
    """What the command line asks for, beyond settings."""

    output: Output = Output.TEXT
    question: bool = False
    yes: bool = False
    wait_for_stdin: bool = False
    instructions: str = ""
    misplaced_option: str = ""
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


@dataclass
class Session:
    options: Options
    overrides: dict[str, str] = field(default_factory=dict)
    """Settings given as flags."""
    keyboard: Keyboard | None = None
    """None when there is nobody to ask."""
    piped: Piped | None = None
    while_thinking: Callable[[], None] = lambda: None
    usage: Usage = field(default_factory=Usage)

    @cached_property
    def settings(self) -> Settings:
        # The session's own display depends on the settings.
        return config.load(self.overrides, lambda event: display.Display().report(event))

    @cached_property
    def display(self) -> display.Display:
        return display.Display(self.keyboard, hi_contrast=self.settings.hi_contrast)

    @cached_property
    def provider(self) -> Provider:
        return local.LocalProvider(self.settings) if self.is_local else hosted.HostedProvider(self.settings)

    @cached_property
    def bash(self) -> Path:
        return bash.find(self.settings.bash)

    @cached_property
    def machine(self) -> Machine:
        return machine.describe(self.bash)

    @property
    def is_local(self) -> bool:
        return self.settings.provider == "local"

    @property
    def cwd(self) -> Path:
        try:
            return Path(os.getcwd())
        except FileNotFoundError:
            raise ClaiError(Kind.SHELL, "The working directory no longer exists.", "Change to one that does.") from None

    def report(self, event: Event) -> None:
        self.display.report(event)
        if isinstance(event, Thinking):
            self.while_thinking()

    def reconfigure(self) -> None:
        """Take up settings that have just been changed."""
        self.close()
        for part in ("settings", "provider"):
            vars(self).pop(part, None)

    def close(self) -> None:
        if "provider" in vars(self):
            self.provider.close()
