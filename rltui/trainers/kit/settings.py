"""A launch's layers as one config, on which other values can be tried."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from rltui.trainers.config import Config, Origin, UnusableValueError
from rltui.trainers.interpolation import Resolver, Resolvers, interpolate

if TYPE_CHECKING:
    from rltui.trainers.kit.layer import Layer

Kind = TypeVar("Kind", bound="Layer")

_TRIED = Origin(None, None)
_PLAIN_TYPES = frozenset({bool, int, float})


@dataclass(frozen=True)
class Settings(Config):
    """`origins` counts a tried value as the user's, so that no other release's default replaces it."""

    raw: dict[str, object] = field(default_factory=dict)
    """With `${...}` still as text, so that a key which follows another still does after a trial change."""
    layers: Sequence[Layer] = field(default=(), compare=False, repr=False)
    """As they were read, without any trial change."""
    environment: Mapping[str, str] = field(default_factory=dict)
    resolvers: Resolvers | None = None

    @classmethod
    def of(cls, layers: Sequence[Layer], environment: Mapping[str, str], resolvers: Resolvers | None) -> Settings:
        written = Config({})
        for layer in layers:
            written = layer.over(written)
        raw = dict(written.values)
        values = raw if resolvers is None else interpolate(raw, environment, resolvers)
        if sections := raw.keys() - values.keys():  # A reference to a section has become that section's keys.
            raw = {**values, **raw}
            for key in sections:
                del raw[key]
        return cls(values, written.origins, raw, layers, environment, resolvers)

    def layer(self, kind: type[Kind]) -> Kind:
        """The strongest layer of that class."""
        return next(layer for layer in reversed(self.layers) if isinstance(layer, kind))

    def __contains__(self, key: str) -> bool:
        return key in self.raw

    # An edit asks these thousands of times, and nearly always of a plain value, which needs no resolving.

    def get(self, key: str, default: object = None) -> object:
        value = self.raw.get(key)
        if value is None:
            return default
        is_plain = "${" not in value if type(value) is str else type(value) in _PLAIN_TYPES
        return value if is_plain else super().get(key, default)

    def size(self, key: str, default: int | None = None) -> int:
        value = self.raw.get(key, default)
        if type(value) is int and value > 0:
            return value
        if value is None and default is None:
            raise UnusableValueError(key)
        return super().size(key, default)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.raw.get(key, default)
        if type(value) is str and type(led := self.values.get(key)) is bool:
            return led
        return value if type(value) is bool else super().flag(key, default)

    def text(self, key: str, default: str | None = None) -> str:
        value = self.raw.get(key)
        return value if type(value) is str and "${" not in value else super().text(key, default)

    def with_values(self, changes: Mapping[str, object]) -> Settings:
        # `|` copies a dict as one block, several times sooner than `**` does once a key was deleted from it.
        is_users = changes.keys() <= self.origins.keys()
        origins = self.origins if is_users else {**dict.fromkeys(changes, _TRIED), **self.origins}
        return self._trial(self.raw | dict(changes), origins)

    def with_defaults(self, defaults: Mapping[str, object]) -> Settings:
        """These values for the keys that the user left alone."""
        unset = {key: value for key, value in defaults.items() if key not in self.origins}
        return self._trial(self.raw | unset, self.origins) if unset else self

    def over_only(self, defaults: Mapping[str, object]) -> Settings:
        """What the user set, over these defaults and no others."""
        own = {key: self.raw[key] for key in self.origins if key in self.raw}
        return self._trial({**defaults, **own}, self.origins)

    def _trial(self, raw: dict[str, object], origins: Mapping[str, Origin]) -> Settings:
        values = raw if self.resolvers is None else _ResolvedOnDemand(raw, self.environment, self.resolvers)
        # `replace` takes five times as long, and an edit makes dozens of these.
        trial = object.__new__(type(self))
        vars(trial).update(vars(self), values=values, origins=origins, raw=raw, is_trial=True)
        return trial


class _ResolvedOnDemand(Mapping[str, object]):
    """The rules read a few dozen of up to 900 keys, and run on hundreds of trial configs."""

    def __init__(self, raw: Mapping[str, object], environment: Mapping[str, str], resolvers: Resolvers) -> None:
        self.raw = raw
        self.resolver = Resolver(raw, environment, resolvers)

    def __getitem__(self, key: str) -> object:
        return self.get(key, self.raw[key])

    def get(self, key: str, default: object = None) -> object:
        value = self.raw.get(key)
        if value is None:
            return None if key in self.raw else default
        may_refer = "${" in value if type(value) is str else type(value) is list
        return self.resolver.leaf(key) if may_refer else value

    def __contains__(self, key: object) -> bool:
        return key in self.raw

    def __iter__(self) -> Iterator[str]:
        return iter(self.raw)

    def __len__(self) -> int:
        return len(self.raw)
