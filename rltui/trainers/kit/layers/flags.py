"""The `--flag value` arguments of the trainer's program."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.trainers.flag_style import parse_flags
from rltui.trainers.kit.layer import Layer, laid_over

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.trainers.flags import Flags


class CommandFlags(Layer):
    """Only what is given: put `Defaults(flags.defaults)` below it. A value of None removes the flag."""

    def __init__(self, launch: Launch, start: int, flags: Flags) -> None:
        self.line = parse_flags(launch, start, flags)

    def over(self, below: Config) -> Config:
        return laid_over(below, self.line.given())

    def change(self, key: str, value: object) -> Launch | None:
        return self.add(key, value) if self.line.uses_of(key) else None

    def add(self, key: str, value: object) -> Launch | None:
        return self.line.with_value(key, value)

    def remove(self, key: str) -> Launch | None:
        return self.line.without(key) if self.line.uses_of(key) else None
