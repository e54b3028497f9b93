"""Bars and sparklines."""

from __future__ import annotations

from collections.abc import Sequence

from textual.content import Content

from rltui.ui.text import line

TRACK = "$track"
_LEVELS = "▁▂▃▄▅▆▇█"


def bar(fraction: float, width: int, style: str, track: str = "░") -> Content:
    filled = min(width, max(round(fraction * width), int(fraction > 0)))
    return line(("█" * filled, style), (track * (width - filled), TRACK))


def sparkline(values: Sequence[float], style: str, scale: tuple[float, float] | None = None) -> Content:
    """One cell for each finite value, between the least and the most unless a scale is given."""
    if not values:
        return line()
    low, high = scale or (min(values), max(values))
    # Halving first keeps the difference of two huge values finite.
    heights = ((value / 2 - low / 2) / span if (span := high / 2 - low / 2) else 0.4 for value in values)
    return line(("".join(_LEVELS[round(min(max(height, 0), 1) * 7)] for height in heights), style))
