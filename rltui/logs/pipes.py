"""Reads metrics that are written for people: `| 1m 5s | Reward 0.5 | Truncation 2.0% | Peak Mem.: 9 GiB`."""

from __future__ import annotations

import re

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)(ms|[smhd])")
_DURATION = re.compile(rf"(?:{_SPAN.pattern} ?){{1,3}}")
_PAIR = re.compile(
    r"([A-Za-z][\w .-]{0,40}?):? (-?(?:\d{1,40}(?:\.\d{1,40})?(?:e[-+]?\d{1,3})?|nan|inf))(%|s|/\d+)?(?: |$)"
)


def pipe_pairs(text: str) -> tuple[tuple[str, ...], list[float]]:
    """A duration with no name is `Time`, in seconds. A percentage becomes a fraction."""
    found: dict[str, float] = {}
    for cell in map(str.strip, text.split("|")):
        if _DURATION.fullmatch(cell):
            found["Time"] = sum(float(count) * _SECONDS[unit] for count, unit in _SPAN.findall(cell))
        elif pair := _PAIR.match(cell):
            found[pair[1]] = float(pair[2]) / (100 if pair[3] == "%" else 1)
    return tuple(found), list(found.values())
