"""Watches logs that rltui did not start."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

from rltui.agent.cluster import ray_link
from rltui.agent.dispatch import RefusalError
from rltui.agent.job.job_state import cluster_standing
from rltui.agent.storage.records import Record, read_record
from rltui.diagnosis.investigation import Investigation
from rltui.diagnosis.snapshot import JobStatus, Snapshot
from rltui.findings import InputError
from rltui.hosts.host import Host, HostUnreachableError
from rltui.hosts.local import LocalHost
from rltui.logs.source import ByteSource, FileSource
from rltui.planning.request import PlanRequest
from rltui.runs.history.build_run import assemble_cluster, assemble_sample
from rltui.runs.history.listing import open_fixable
from rltui.runs.watch.observation import Observation, Watch

if TYPE_CHECKING:
    from rltui.planning.workbench import Workbench

SAMPLE_SECONDS = 2.0
RAY_ANSWER_SECONDS = 60.0
RAY_QUIET_SECONDS = 1.0


class LogWatch(Watch):
    def __init__(
        self, name: str, sources: Iterable[ByteSource], host: Host, config: PlanRequest | None, gpus: str | None
    ) -> None:
        self.investigation = Investigation(sources, launch=partial(open_fixable, config) if config else None, gpus=gpus)
        self.name, self._host, self._config, self._gpus = name, host, config, gpus
        self._readings: tuple[Record | None, Record | None] = (None, None)
        self._sampled = float("-inf")
        self._disconnected: str | None = None

    def update_job(self) -> None:
        """Nothing is known of it but its log."""

    def workbench(self) -> Workbench | None:
        from rltui.diagnosis.fixes.from_plan import launch_in_log

        return open_fixable(self._config) or launch_in_log(self.investigation.snapshot().recovered, self._gpus)

    def _observe(self, snapshot: Snapshot) -> Observation:
        # The machine is only shown beside the log. The log may be from elsewhere, so it is never judged by it.
        may_be_live = self._is_following and snapshot.state in ("running", "unknown")
        if may_be_live and time.monotonic() - self._sampled >= SAMPLE_SECONDS:
            self._sample_machine()
        earlier, reading = self._readings
        sample = assemble_sample(reading, earlier) if reading and may_be_live else None
        disconnected = self._disconnected if may_be_live else None
        return Observation(snapshot.state, sample=sample, disconnected=disconnected, is_final=snapshot.over)

    def _sample_machine(self) -> None:
        self._sampled = time.monotonic()
        try:
            self._readings, self._disconnected = (
                (self._readings[1], self._host.call("machine.sampling.sample_machine")),
                None,
            )
        except HostUnreachableError as error:
            self._disconnected = str(error)


class RayJobWatch(LogWatch):
    """Anyone's job. Closing the watch leaves it running."""

    def __init__(self, address: str, job_id: str | None, config: PlanRequest | None, gpus: str | None) -> None:
        try:
            self._job = ray_link.look_up(address, job_id)
        except RefusalError as error:
            raise InputError(str(error)) from None
        self._folder = tempfile.TemporaryDirectory(prefix="rltui-")
        self._record, log = (os.path.join(self._folder.name, name) for name in ("job.json", "log"))
        self._follower = ray_link.start_following(self._job, self._record, log)
        self._source = _NamedFile(log, self._job["id"])
        super().__init__(self._job["id"], [self._source], LocalHost(), config, gpus)

    def update_job(self) -> None:
        self._job = read_record(self._record) or self._job
        self.investigation.set_job(JobStatus.of(cluster_standing(self._job)))

    def finish(self) -> Observation:
        """A running job's stream never says that it has caught up, so a pause in it stands for that."""
        deadline, size = time.monotonic() + RAY_ANSWER_SECONDS, -1
        while self._follower.poll() is None and time.monotonic() < deadline:
            time.sleep(RAY_QUIET_SECONDS)
            job, before, size = read_record(self._record), size, self._source.size()
            if job and size == before and (size or job["phase"] == "pending" or job["problem"]):
                break
        return super().finish()

    def _observe(self, snapshot: Snapshot) -> Observation:
        cluster, problem = assemble_cluster(self._job), self._job.get("problem")
        disconnected = None if self._job["phase"] == "ended" else problem
        return Observation(snapshot.state, cluster=cluster, disconnected=disconnected, is_final=snapshot.over)

    def close(self) -> None:
        super().close()
        if self._follower.returncode is None:
            self._follower.kill()
            self._follower.communicate()
        self._folder.cleanup()


class _NamedFile(ByteSource):
    def __init__(self, path: str, name: str) -> None:
        self.name, self._file = name, FileSource(path)

    def size(self) -> int:
        return self._file.size()

    def read(self, offset: int, size: int) -> bytes:
        return self._file.read(offset, size)

    def close(self) -> None:
        self._file.close()
