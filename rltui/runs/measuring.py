"""Keeps what a run measured, so that later estimates can use it."""

from __future__ import annotations

from rltui.agent.records import Record
from rltui.diagnosis.lengths import logged_lengths
from rltui.logs.metrics import Metrics
from rltui.runs.run import Run
from rltui.store.peaks import Measurement, record_measurement
from rltui.workload.estimate import MeasuredPeak
from rltui.workload.hardware import GIB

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
    lengths = logged_lengths(metrics, f"run {run.id}")
    if peak or lengths:
        ended, data = run.ended or run.started or 0.0, tuple(summary["data"])
        record_measurement(Measurement(run.id, ended, run.trainer, summary["model"], gpu, data, peak, lengths))
