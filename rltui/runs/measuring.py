"""Keeps what a run measured, so that later estimates can use it."""

from __future__ import annotations

from math import isfinite

from rltui.agent.records import Record
from rltui.logs.metrics import Metrics
from rltui.runs.run import Run
from rltui.store.peaks import Measurement, record_measurement
from rltui.workload.estimate import MeasuredPeak
from rltui.workload.hardware import GIB
from rltui.workload.roles import RealLengths

RECENT_STEPS = 20
STEPS_FOR_A_PEAK = 2
"""The optimizer's state first meets a whole step's activations in the second one."""


def record_what_was_measured(run: Run, summary: Record, peaks: Record, metrics: Metrics) -> None:
    if not run.trainer or not summary["model"]:
        return
    gpu = max(peaks, key=peaks.__getitem__, default=None)
    estimated = summary["estimate"]["uncorrected_gib"]
    out_of_memory = run.root_cause is not None and run.root_cause.category == "gpu-memory"
    reached_its_peak = run.state == "finished" or (run.state == "stopped" and (run.steps or 0) >= STEPS_FOR_A_PEAK)
    peak = None
    if gpu and estimated and (out_of_memory or reached_its_peak):
        peak = MeasuredPeak(run.id, peaks[gpu] / GIB, estimated, lower_bound=out_of_memory)
    lengths = _lengths(run.id, metrics)
    if peak or lengths:
        ended, data = run.ended or run.started or 0.0, tuple(summary["data"])
        record_measurement(Measurement(run.id, ended, run.trainer, summary["model"], gpu, data, peak, lengths))


def _lengths(run_id: str, metrics: Metrics) -> RealLengths | None:
    def logged(name: str) -> list[float]:
        return [value for value in metrics.series(name).values if isfinite(value)]

    def mean(name: str) -> float | None:
        """Of the last steps, because responses grow as training goes on."""
        recent = logged(name)[-RECENT_STEPS:]
        return sum(recent) / len(recent) if recent else None

    def longest(name: str) -> int | None:
        return round(max(logged(name), default=0)) or None

    lengths = (mean("prompt_length"), longest("max_prompt_length"), mean("length"), longest("max_length"))
    return RealLengths(f"run {run_id}", *lengths) if any(lengths) else None
