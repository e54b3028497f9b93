"""Tells which rules a trainer's source enforces, by looking for the lines that enforce them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

from rltui.trainers.kit.squeezing import holds, squeeze

ReadSource = Callable[[str], str | None]


@dataclass(frozen=True)
class Marker:
    files: tuple[str, ...]
    """Everywhere that the code has lived, the present place first."""
    function: str
    pattern: str
    """A regular expression, matched as `squeezing.holds` does: white space and quotes count for nothing."""


def find_traits(markers: Mapping[str, Marker], read: ReadSource) -> dict[str, str]:
    """Each marker that is found, with the file that holds it."""

    @cache
    def squeezed(path: str) -> str:
        return squeeze(read(path) or "")

    found = {}
    for name, marker in markers.items():
        if path := next((path for path in marker.files if holds(squeezed(path), marker.pattern)), None):
            found[name] = path
    return found
