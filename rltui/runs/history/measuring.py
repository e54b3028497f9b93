"""Keeps what a run measured, so that later estimates can use it."""

from __future__ import annotations

from contextlib import suppress

from rltui.agent.storage.records import Record
from rltui.diagnosis.health.logged_lengths import cut_share, logged_lengths
from rltui.findings import InputError
from rltui.logs.metrics import Metrics
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.run import Run
from rltui.store.peaks import Measurement, Setup, record_measurement
from rltui.workload.estimate import STEPS_FOR_A_PEAK, MeasuredPeak
from rltui.workload.hardware import GIB

_LOGGED_BY_TRAINING = ("loss", "grad_norm", "reward", "length")


def record_what_was_measured(run: Run, summary: Record, peaks: Record, metrics: Metrics) -> None:
    if not run.trainer or not summary["model"]:
        return
    gpu, steps = max(peaks, key=peaks.__getitem__, default=None), _last_trained_step(run, metrics)
    estimated = summary["estimate"]["uncorrected_gib"]
    out_of_memory = run.root_cause is not None and run.root_cause.category == "gpu-memory"
    reached_its_peak = run.state in ("finished", "stopped") and steps >= STEPS_FOR_A_PEAK
    peak = None
    if gpu and estimated and (out_of_memory or reached_its_peak):
        peak = MeasuredPeak(run.id, peaks[gpu] / GIB, estimated, lower_bound=out_of_memory)
    lengths = logged_lengths(metrics, f"run {run.id}")
    if peak or lengths:
        which = (run.id, run.ended or run.started or 0.0, run.trainer, summary["model"], gpu, tuple(summary["data"]))
        record_measurement(Measurement(*which, peak, lengths, steps, cut_share(metrics), _remote_setup(run)))


def _last_trained_step(run: Run, metrics: Metrics) -> int:
    """Validation has a step's number too. Where no metric is printed at all, a progress bar is all there is."""
    if not metrics.count:
        return run.steps or 0
    return max((step for name in _LOGGED_BY_TRAINING for step in metrics.series(name).steps[-1:]), default=0)


def _remote_setup(run: Run) -> Setup | None:
    with suppress(InputError, KeyError):
        return Setup.from_plan(KnownRun(run.id, run.host).records()["plan"]) if run.host else None
    return None
