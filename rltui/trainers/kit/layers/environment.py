"""Environment variables that a trainer reads as settings."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.config import Config, Origin, Unknown
from rltui.trainers.flags import guess_value
from rltui.trainers.kit.layer import Layer, laid_over

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


@dataclass(frozen=True)
class Environment(Layer):
    """Each key is a variable's own name. It claims them whether or not they are set."""

    launch: Launch
    names: Collection[str]

    def over(self, below: Config) -> Config:
        values: dict[str, object] = {}
        origins = {}
        opening = self.launch.opening
        inherited = dict(opening.environment)
        if not opening.runs_here:
            inherited.pop("CUDA_VISIBLE_DEVICES", None)  # It numbers this machine's GPUs, not the job's.
        inherited |= self.launch.variables
        for name in self.names:
            if word := self.launch.env.get(name):
                values[name] = Unknown(word.text, word.unknowns) if word.unknowns else guess_value(word.text)
                origins[name] = Origin(word.file, word.line)
            elif name in inherited:
                values[name], origins[name] = guess_value(inherited[name]), Origin(None, None)
        return laid_over(below, Config(values, origins))

    def change(self, key: str, value: object) -> Launch | None:
        if key not in self.names:
            return None
        return self.remove(key) if value is None else self.launch.with_env(key, str(value))

    def remove(self, key: str) -> Launch | None:
        if key in self.names and key in self.launch.env:
            raise InputError(f"{key} is an environment variable. Give it a value, or remove it in your editor.")
        return None
