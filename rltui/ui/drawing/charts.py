"""Metrics as plotext charts, sparklines and figures."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import fmean

from textual.content import Content

from rltui.logs.metrics import Series
from rltui.ui.drawing.bars import TRACK, bar, sparkline
from rltui.ui.private_api import sized_plot
from rltui.ui.text import MUTED, SERIES, line, padded

Point = tuple[int, float]
LARGEST_PLOTTED = 1e150
"""plotext overflows on ranges near the largest float."""


def figure(value: float) -> str:
    if not math.isfinite(value):
        return str(value)
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value:.3g}"


def plottable(series: Series) -> list[Point]:
    return [(step, value) for step, value in zip(*series, strict=True) if abs(value) < LARGEST_PLOTTED]


def _buckets(points: Sequence[Point], count: int) -> list[Sequence[Point]]:
    count = min(count, len(points))
    return [points[a:b] for a, b in pairwise(len(points) * index // max(count, 1) for index in range(count + 1))]


def thinned(points: Sequence[Point], count: int) -> tuple[Point, ...]:
    """About `count` points. Each stretch keeps its lowest and highest, so that a spike survives."""
    if len(points) <= count:
        return tuple(points)
    kept = [points[0]]
    for bucket in _buckets(points, count // 2):
        kept += sorted({min(bucket, key=lambda point: point[1]), max(bucket, key=lambda point: point[1])})
    return (*kept, points[-1])


def trend(series: Series, width: int, style: str) -> Content:
    """The whole run in `width` cells."""
    return sparkline([fmean(value for _, value in bucket) for bucket in _buckets(plottable(series), width)], style)


def _ticks(low: float, high: float, count: int) -> list[float]:
    return [low + (high - low) * index / (count - 1) for index in range(count)]


def round_steps(first: float, last: float, most: int) -> range:
    """Evenly spaced by 1, 2 or 5 times a power of ten."""
    gaps = (digit * 10**power for power in range(len(f"{last:.0f}") + 1) for digit in (1, 2, 5))
    gap = next(gap for gap in gaps if last // gap - math.ceil(first / gap) < most)
    return range(math.ceil(first / gap) * gap, int(last) + 1, gap)


@lru_cache(maxsize=16)
def _plotted(points: tuple[Point, ...], width: int, height: int) -> list[str]:
    steps, values = zip(*points, strict=True)
    low, high = min(values), max(values)
    if high - low <= abs(high) * 1e-9:
        low, high = low - (abs(low) / 2 or 1), high + (abs(high) / 2 or 1)
    first, last = min(steps), max(*steps, min(steps) + 1)
    plot = sized_plot(width, height)
    plot.plot(steps, values, marker="braille")
    plot.xaxes(True, False)
    plot.yaxes(True, False)
    plot.xlim(first, last)
    plot.ylim(low, high)
    along = round_steps(first, last, max(width // 12, 3))
    up = _ticks(low, high, min(max(height // 3, 2), 5))
    plot.xticks([*along], [f"{step:,}" for step in along])
    plot.yticks(up, [figure(value) for value in up])
    return plot.uncolorize(plot.build()).splitlines()


def chart(series: Series, width: int, height: int, style: str) -> list[Content]:
    points = plottable(series)
    if not points:
        return [line(("No value of it is finite." if series.values else "No step has been logged yet.", MUTED))]
    if height < 5 or width < 20:
        return [trend(series, width, style)]
    return [
        line(row)
        .highlight_regex("[^\u2500-\u28ff]+", style=MUTED)
        .highlight_regex("[\u2500-\u257f]+", style=TRACK)
        .highlight_regex("[\u2800-\u28ff]+", style=style)
        for row in _plotted(thinned(points, 2 * width), width, height)
    ]


def step_time(breakdown: Mapping[str, float], step_seconds: float | None, width: int, height: int) -> list[Content]:
    phases = list(breakdown.items())[:height]
    whole = max(step_seconds or 0, *breakdown.values(), 1e-9) if phases else 1
    labels = min(max((len(name) for name, _ in phases), default=0) + 1, width // 2)
    return [
        line(padded(line(name), labels), bar(seconds / whole, width - labels - 8, SERIES[2]), f"{figure(seconds):>6} s")
        for name, seconds in phases
    ]
