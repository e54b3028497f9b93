"""Correct an estimate by how far the estimates for earlier runs were out."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

from rltui.workload.estimate import MeasuredPeak, Part

FORMULA_ERROR = 1.1


def correction(measured: Sequence[MeasuredPeak], own_gib: float, at_caps_gib: float | None) -> Part | None:
    """`at_caps_gib` is given when `own_gib` rests on measured lengths, which the earlier estimates may have lacked."""
    usable = [peak for peak in measured if peak.gib > 0 and peak.estimated_gib > 0]
    whole = [_ratio(peak, own_gib, at_caps_gib) for peak in usable if not peak.lower_bound]
    at_least = [_ratio(peak, own_gib, at_caps_gib) for peak in usable if peak.lower_bound]
    ratio = max([median(whole) if whole else 1.0, *at_least])
    if ratio == 1:
        return None
    runs = "an earlier run" if len(usable) == 1 else f"{len(usable)} earlier runs"
    how = "needed at least" if ratio in at_least else "measured"
    return Part("measured correction", own_gib * (ratio - 1), f"{runs} {how} {ratio:.2f} x the estimate")


def _ratio(peak: MeasuredPeak, own_gib: float, at_caps_gib: float | None) -> float:
    """What measured lengths already explain must not count a second time."""
    ratio = peak.gib / peak.estimated_gib
    if at_caps_gib is None:
        return ratio
    if ratio < 1:
        return min(1.0, ratio * at_caps_gib / own_gib)
    return min(ratio, max(FORMULA_ERROR, peak.gib / own_gib))
