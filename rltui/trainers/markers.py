"""Tells which rules a trainer's source enforces, by looking for the lines that enforce them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache

_COMMENT_LINE = re.compile(r"^[ \t]*#.*$", re.MULTILINE)
_LAYOUT = str.maketrans({"(": " ", ")": " ", '"': "'"})


@dataclass(frozen=True)
class Marker:
    files: tuple[str, ...]
    """Everywhere that the code has lived, the present place first."""
    function: str
    pattern: str
    """Searched in the source without comment lines and parentheses, with single spaces and single quotes."""


def find_traits(markers: Mapping[str, Marker], read: Callable[[str], str | None]) -> dict[str, str]:
    """Each marker that is found, with the file that holds it."""

    @cache
    def plain(path: str) -> str:
        return " ".join(_COMMENT_LINE.sub("", read(path) or "").translate(_LAYOUT).split())

    found = {}
    for name, marker in markers.items():
        if path := next((path for path in marker.files if re.search(marker.pattern, plain(path))), None):
            found[name] = path
    return found
