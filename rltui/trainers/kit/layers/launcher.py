"""Reads and edits the options of `torchrun` and its like as settings."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.flags import guess_value
from rltui.trainers.kit.layer import Layer, laid_over

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.launchfile.launchers import Invocation


@dataclass(frozen=True)
class LauncherOptions(Layer):
    """These keys are the launcher's whether or not they are given."""

    launch: Launch
    call: Invocation
    keys: Collection[str]

    def over(self, below: Config) -> Config:
        return laid_over(below, given_options(self.launch, self.call, self.keys))

    def change(self, key: str, value: object) -> Launch | None:
        return with_option(self.launch, self.call, key, value) if key in self.keys else None

    def remove(self, key: str) -> Launch | None:
        return self.change(key, None)


def given_options(launch: Launch, call: Invocation, keys: Collection[str]) -> Config:
    values: dict[str, object] = {}
    origins = {}
    for key, option in call.options.items():
        if key in keys:
            word = launch.words[option.index]
            value = True if option.value is None else guess_value(option.value)
            values[key] = Unknown(option.value or "", word.unknowns) if word.unknowns else value
            origins[key] = Origin(word.file, word.line, option.index)
    return Config(values, origins)


def with_option(launch: Launch, call: Invocation, key: str, value: object) -> Launch:
    """True makes it a switch; None and False remove it."""
    option = call.options.get(key)
    if value is None or value is False:
        if option is None:
            return launch
        separate_value = option.value is not None and not option.start
        return launch.without_words(range(option.index - separate_value, option.index + 1))
    if option is None:
        words = [f"--{key}"] if value is True else [f"--{key}", str(value)]
        return launch.with_words(words, after=call.options_start - 1)
    return launch if option.value is None else launch.with_value(option.index, option.start, str(value))
