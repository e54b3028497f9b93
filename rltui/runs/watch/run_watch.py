"""Watches one of rltui's own runs."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.agent.storage.records import Record
from rltui.diagnosis.snapshot import MemorySample, Snapshot
from rltui.findings import InputError
from rltui.planning.request import PlanRequest
from rltui.runs.history.build_run import assemble_cluster, assemble_run, assemble_sample, job_status, verdict_from
from rltui.runs.history.listing import conclude, investigate, open_fixable
from rltui.runs.history.run_handle import KnownRun
from rltui.runs.run import Run
from rltui.runs.sample import Sample
from rltui.runs.watch.observation import Observation, Watch

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench


class RunWatch(Watch):
    def __init__(self, known: KnownRun, config: PlanRequest | None = None) -> None:
        if known.summary["refused"]:
            raise InputError(f"Run {known.id} was refused, so it has no log. See why with rltui runs.")
        self.run_id, self._known, self._config = known.id, known, config
        self.name = known.summary["name"] or known.id
        known.host(may_prompt=True)
        try:
            self._status = known.status()
        except OSError as error:
            raise InputError(str(error)) from None
        self.investigation = investigate(known, self._status, config)
        self._saw_it_running = False
        self._disconnected: str | None = None
        self._reading: Record | None = None
        self._sample: Sample | None = None
        self._concluded: Run | None = None

    def update_job(self) -> None:
        if self._concluded:
            return
        try:
            self._status, self._disconnected = self._known.status(), None
        except OSError as error:
            self._disconnected = str(error)
        self._saw_it_running |= self._status["phase"] == "running"
        self._take_sample(self._status.get("sample"))
        self.investigation.set_job(job_status(self._status))

    def workbench(self) -> Workbench | None:
        return open_fixable(self._config, self._known)

    def _observe(self, snapshot: Snapshot) -> Observation:
        status = self._status
        if not self._concluded and status["phase"] == "ended" and snapshot.over:
            self._concluded = conclude(self._known, status, snapshot)
        run = self._concluded or assemble_run(self._known, status, verdict_from(snapshot))
        if not self._concluded and status["phase"] == "ended" and self._saw_it_running:
            run = replace(run, state="running")  # So that the end is announced once, and with its cause.
        cluster = assemble_cluster(status.get("cluster"))
        is_final = "gone" in status or self._concluded is not None
        sample = None if self._disconnected else self._sample  # Old readings would pass for live ones.
        return Observation(run.state, run, sample, cluster, self._disconnected, is_final)

    def _take_sample(self, reading: Record | None) -> None:
        if reading is None:
            self._sample = None
        elif self._reading is None or reading["time"] != self._reading["time"]:
            self._sample = assemble_sample(reading, self._reading)
            self.investigation.add_sample(_shares(self._sample))
        self._reading = reading


def _shares(sample: Sample) -> MemorySample:
    ours = [gpu for gpu in sample.gpus if gpu.index in sample.job_gpus]
    gpu = max(((gpu.used_bytes or 0) / gpu.total_bytes for gpu in ours if gpu.total_bytes), default=None)
    host = (sample.ram_used_bytes or 0) / sample.ram_total_bytes if sample.ram_total_bytes else None
    return MemorySample(sample.time, gpu, host)
