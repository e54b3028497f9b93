"""One place where settings are written, and the one way to edit a stack of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.config import Config

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class Layer(ABC):
    """An edit returns the new launch, or None to pass. It raises InputError to refuse. By default all pass."""

    @abstractmethod
    def over(self, below: Config) -> Config:
        """The settings once this layer is laid over the weaker ones. `laid_over` does the usual."""

    def change(self, key: str, value: object) -> Launch | None:
        """Passes unless the key is this layer's, which it usually is by being written here."""
        return None

    def add(self, key: str, value: object) -> Launch | None:
        """For a key that no layer claims. Passes unless the user would write it here."""
        return None

    def remove(self, key: str) -> Launch | None:
        return None


@dataclass(frozen=True)
class Defaults(Layer):
    values: Mapping[str, object]

    def over(self, below: Config) -> Config:
        return Config({**below.values, **self.values}, below.origins)


def laid_over(below: Config, own: Config) -> Config:
    return Config({**below.values, **own.values}, {**below.origins, **own.origins})


def with_setting(layers: Sequence[Layer], key: str, value: object) -> Launch:
    """In the strongest layer that claims the key, or else in the weakest that takes new ones."""
    for layer in reversed(layers):
        if launch := layer.change(key, value):
            return launch
    for layer in layers:
        if launch := layer.add(key, value):
            return launch
    raise InputError(f"The launch has no place where {key} can be set. Open the script that starts it.")


def without_setting(layers: Sequence[Layer], key: str) -> Launch | None:
    """Out of the strongest layer that holds the key. None if there is none."""
    return next(filter(None, (layer.remove(key) for layer in reversed(layers))), None)
