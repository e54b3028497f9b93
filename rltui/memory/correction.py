"""Corrects an estimate by what earlier runs measured. Any of them may raise it; only the same job may lower it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from rltui.workload.estimate import MeasuredPeak, Part, Phase

_NAME = "measured correction"


@dataclass(frozen=True)
class Comparison:
    """An earlier run beside today's formulas, for its own settings and lengths."""

    peak: MeasuredPeak
    phases_gib: tuple[float, ...] | None = None
    """Each phase's estimate, given only if that run was this very job."""

    @property
    def excess_gib(self) -> float:
        return self.peak.gib - self.peak.estimated_gib


def corrected(phases: tuple[Phase, ...], runs: Sequence[Comparison]) -> tuple[Phase, ...]:
    if same := [run for run in runs if run.phases_gib]:
        excess = max(run.excess_gib for run in same)
        if excess <= 0 and not any(run.peak.lower_bound for run in same):
            return tuple(_lowered(phase, place, same) for place, phase in enumerate(phases))
    else:
        whole = [run.excess_gib for run in runs if not run.peak.lower_bound]
        excess = max([median(whole) if whole else 0, *(run.excess_gib for run in runs if run.peak.lower_bound)])
    if excess <= 0:
        return phases
    # NVML doesn't say in which phase the excess was, so it is put where it matters.
    fullest = max(phases, key=lambda phase: phase.gib)
    added = Part(_NAME, excess, f"{_runs(same or runs)} needed that much more than the formulas give")
    return tuple(replace(phase, parts=(*phase.parts, added)) if phase is fullest else phase for phase in phases)


def _lowered(phase: Phase, place: int, runs: Sequence[Comparison]) -> Phase:
    """A peak shows that no phase took more, and nothing about a phase that was estimated below it."""
    over = min(run.phases_gib[place] - run.peak.gib for run in runs if run.phases_gib)
    if over <= 0:
        return phase
    taken = Part(_NAME, -min(over, phase.gib), f"{_runs(runs)} of this job stayed that far below the formulas")
    return replace(phase, parts=(*phase.parts, taken))


def _runs(runs: Sequence[Comparison]) -> str:
    return "an earlier run" if len(runs) == 1 else f"{len(runs)} earlier runs"
