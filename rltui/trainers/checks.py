"""The pieces that every trainer's checks are made from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import isqrt
from typing import TypeVar

from rltui.findings import Effect, Fix
from rltui.trainers.config import Config, UnusableValueError

Subject = TypeVar("Subject")
Value = TypeVar("Value")

SEARCH_DISTANCE = 4096
LARGEST_FACTORED = 2**32


def run_checks(subject: Subject, checks: Iterable[Callable[[Subject], Iterable[Value]]]) -> Iterator[Value]:
    """A check that meets an unknown value stays silent rather than guess."""
    for check in checks:
        try:
            yield from check(subject)
        except UnusableValueError:
            continue


def if_known(compute: Callable[[], Value]) -> Value | None:
    try:
        return compute()
    except UnusableValueError:
        return None


def divisors(number: int) -> list[int]:
    if not 0 < number <= LARGEST_FACTORED:
        return []
    small = [factor for factor in range(1, isqrt(number) + 1) if number % factor == 0]
    return sorted({*small, *(number // factor for factor in small)})


def nearest_valid(current: int, is_valid: Callable[[int], bool], among: Iterable[int] | None = None) -> list[int]:
    """The closest valid value below `current` and the closest above, nearest first."""
    if among is None:
        below: Iterable[int] = range(current - 1, max(0, current - SEARCH_DISTANCE), -1)
        above: Iterable[int] = range(max(1, current + 1), current + SEARCH_DISTANCE)
    else:
        candidates = sorted(among)
        below = [value for value in reversed(candidates) if value < current]
        above = [value for value in candidates if value > current]
    found = (next(filter(is_valid, side), None) for side in (below, above))
    return sorted((value for value in found if value is not None), key=lambda value: abs(value - current))


def change(key: str, old: object, new: object, effect: Effect = "none") -> Fix:
    return Fix(f"{key} {old} → {new}", set={key: new}, effect=effect)


def changed(config: Config, changes: Mapping[str, object], effect: Effect) -> Fix:
    steps = (f"{key} {_shown(config.values.get(key))} → {_shown(value)}" for key, value in changes.items())
    return Fix(", ".join(steps), set=changes, effect=effect)


def _shown(value: object) -> str:
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
