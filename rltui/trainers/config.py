"""A trainer's effective settings, and where each one came from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Unknown:
    """A value that only running could tell."""

    text: str
    variables: tuple[str, ...] = ()


class UnusableValueError(Exception):
    """A check asked for a value that is unknown, missing or of the wrong type, so it has nothing to say."""

    def __init__(self, key: str) -> None:
        self.key = key


@dataclass(frozen=True)
class Origin:
    """Where the user set the value that wins."""

    file: str | None
    line: int | None
    word: int | None = None
    """Its index in `Launch.words`, when it is on the command line."""


@dataclass(frozen=True)
class Config:
    values: Mapping[str, object]
    """Every leaf by dotted key, defaults included: None, bool, int, float, str, list, dict or Unknown."""
    origins: Mapping[str, Origin] = field(default_factory=dict)
    """Only the keys that the user set."""
    is_trial: bool = field(default=False, kw_only=True, compare=False)
    """Made by `with_values`, for a search that reads its numbers and never shows its tree."""

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def get(self, key: str, default: object = None) -> object:
        """The value, or `default` when it is missing or null."""
        value = self.values.get(key)
        if isinstance(value, Unknown):
            raise UnusableValueError(key)
        return default if value is None else value

    def number(self, key: str, default: float | None = None) -> float:
        value = self.get(key, default)
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise UnusableValueError(key)
        return value

    def integer(self, key: str, default: int | None = None) -> int:
        value = self.number(key, default)
        if isinstance(value, float) and not value.is_integer():
            raise UnusableValueError(key)
        return int(value)

    def size(self, key: str, default: int | None = None) -> int:
        """An integer that is safe to divide by."""
        value = self.values.get(key, default)
        # The rules ask this thousands of times an edit, and nearly always of a plain int.
        size = value if type(value) is int else self.integer(key, default)
        if size < 1:
            raise UnusableValueError(key)
        return size

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self.get(key, default))

    def text(self, key: str, default: str | None = None) -> str:
        value = self.get(key, default)
        if value is None or isinstance(value, list | dict):
            raise UnusableValueError(key)
        return str(value)

    def with_values(self, changes: Mapping[str, object]) -> Config:
        return replace(self, values={**self.values, **changes}, is_trial=True)
