"""What reading a launch must know of the trainers. Each states it as data, and callers pass that down."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rltui.launchfile.command import TrainerCommands


class EntryProgram(NamedTuple):
    """The command to assume for a log that shows a trainer's settings, but not how it was started."""

    folder: str
    words: tuple[str, ...]
    """`{config}` stands for the file that `config_line` names."""
    signs: tuple[str, ...] = ()
    """Text that suggests its log."""
    frame: re.Pattern[str] | None = None
    """Finds, in a traceback, the file that was started in place of the usual one."""
    printed_config: str | None = None
    config_line: str | None = None
    """How the lines begin that print its config, and that name its config file."""


class TrainerPrograms(NamedTuple):
    commands: TrainerCommands = ()
    entries: Callable[[], Sequence[EntryProgram]] = tuple
    """Called only for what may be a log. The first wins a tie."""


NO_TRAINERS = TrainerPrograms()
