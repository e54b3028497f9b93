"""The lengths of prompts and responses that a log shows."""

from __future__ import annotations

from math import isfinite
from statistics import fmean

from rltui.logs.metrics import Metrics
from rltui.workload.roles import RealLengths

RECENT_STEPS = 5
"""A mean is of the last steps, because responses grow as training goes on."""


def logged_values(metrics: Metrics, name: str) -> list[float]:
    return [value for value in metrics.series(name).values if isfinite(value) and value > 0]


def cut_share(metrics: Metrics) -> float | None:
    """Of the responses in the last steps, how many ran into their cap."""
    shares = [share for share in metrics.series("clipped").values if isfinite(share)]
    return fmean(shares[-RECENT_STEPS:]) if shares else None


def logged_lengths(metrics: Metrics, source: str) -> RealLengths | None:
    def mean(name: str) -> float | None:
        return fmean(values[-RECENT_STEPS:]) if (values := logged_values(metrics, name)) else None

    def longest(name: str) -> int | None:
        return round(max(logged_values(metrics, name), default=0)) or None

    lengths = (mean("prompt_length"), longest("max_prompt_length"), mean("length"), longest("max_length"))
    return RealLengths(source, *lengths) if any(lengths) else None
