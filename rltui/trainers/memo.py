"""Caches for what is asked several times while one edit is planned."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

CALLS_KEPT = 8


def by_identity(function: Function) -> Function:
    """Remembers the last few calls by which objects they were given: a Launch or a Job holds dicts, so has no hash."""
    # Each entry holds its arguments, so that no other object can take their ids.
    calls: dict[tuple[int, ...], tuple[object, object]] = {}

    @wraps(function)
    def remembering(*arguments: object) -> object:
        ids = tuple(map(id, arguments))
        if (call := calls.get(ids)) is None:
            call = (function(*arguments), arguments)
            if len(calls) >= CALLS_KEPT:
                calls.clear()
            calls[ids] = call
        return call[0]

    return cast("Function", remembering)
