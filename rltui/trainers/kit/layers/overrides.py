"""Hydra's `key=value` overrides on the command line."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.trainers.hydra_style import Override, apply_overrides, set_override, unset_override
from rltui.trainers.kit.layer import Layer

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config


@dataclass(frozen=True)
class Overrides(Layer):
    launch: Launch
    overrides: Sequence[Override]
    prefix_for: Callable[[str], str]
    """What a new override of a key starts with: `+` where the config below lacks it."""

    def over(self, below: Config) -> Config:
        return apply_overrides(below, self.overrides)

    def change(self, key: str, value: object) -> Launch | None:
        """The override of a whole section would win over any file, so it claims the keys in it."""
        is_overridden = any(f"{key}.".startswith(f"{each.key}.") for each in self.overrides)
        return self.add(key, value) if is_overridden else None

    def add(self, key: str, value: object) -> Launch | None:
        return set_override(self.launch, key, value, self.prefix_for(key))

    def remove(self, key: str) -> Launch | None:
        return unset_override(self.launch, key) if any(each.key == key for each in self.overrides) else None
