"""Keeps a run's copy of its cluster job's state and output up to date."""

from __future__ import annotations

import os
import subprocess
import time

from rltui.agent import ray_link, slurm
from rltui.agent.dispatch import RefusalError
from rltui.agent.mirror import Mirror
from rltui.agent.records import Record
from rltui.agent.runfolder import CLUSTER, ERROR_LOG, EXIT, LOG, REDIRECTED_LOG, RUN, SUBMITTED_LOG, RunFolder
from rltui.agent.submissions import SEARCHED_BYTES, announced_jobs, unannounced_jobs

LONGEST_SLURM_PAUSE_SECONDS = 20


class Follower:
    def __init__(self, folder: RunFolder, run: Record, mirrored: Record) -> None:
        self._folder, self._run, self._mirrored = folder, run, mirrored
        self._since_ns = os.stat(folder.path(RUN)).st_mtime_ns
        self._log = SUBMITTED_LOG if run["submits"] else LOG
        self._ray: subprocess.Popen[bytes] | None = None
        self._searched = 0
        self._next_query = 0.0

    def catch_up(self) -> None:
        if self._run["output"]:
            self._mirror(self._run["output"], REDIRECTED_LOG, self._run["old_output"])
        job = self._folder.read(CLUSTER) or self._adopt()
        if job.get("kind") == "slurm":
            self._follow_slurm(job)
        elif job and job["phase"] != "ended":
            self._follow_ray(job)

    def close(self) -> None:
        if self._ray:
            self._ray.communicate()

    def _adopt(self) -> Record:
        size = sum(min(SEARCHED_BYTES, self._folder.size(name)) for name in (LOG, REDIRECTED_LOG))
        announced = announced_jobs(self._folder, self._run) if size != self._searched else []
        jobs = announced or self._unannounced()
        if not jobs:
            self._searched = size
            return {}
        self._folder.write(CLUSTER, jobs[0])
        return jobs[0]

    def _unannounced(self) -> list[Record]:
        if self._run.get("submits_quietly") and (self._folder.read(EXIT) or self._may_ask_slurm()):
            return unannounced_jobs(self._folder, self._run)
        return []

    def _may_ask_slurm(self) -> bool:
        """A shared controller is asked less often as the job gets older."""
        if time.time() < self._next_query and not self._folder.stop_requested:
            return False
        age = time.time() - self._run["started"]
        self._next_query = time.time() + min(LONGEST_SLURM_PAUSE_SECONDS, age / 30)
        return True

    def _follow_slurm(self, job: Record) -> None:
        if job["phase"] != "ended" and self._may_ask_slurm():
            job = slurm.refreshed(job)
            self._folder.write(CLUSTER, job)
        if job.get("stdout"):
            self._mirror(job["stdout"], self._log)
            if job["stderr"] != job["stdout"]:
                self._mirror(job["stderr"], ERROR_LOG)

    def _follow_ray(self, job: Record) -> None:
        if self._ray and self._ray.poll() is None:
            return
        self.close()
        # A script that waits for its job prints the job's log itself.
        relays = self._run["outlives_script"] or not self._run["submits"]
        try:
            log = self._folder.path(self._log) if relays else None
            self._ray = ray_link.start_following(job, self._folder.path(CLUSTER), log)
        except RefusalError as error:
            self._ray = None
            self._folder.write(CLUSTER, {**job, "phase": "ended", "state": "UNKNOWN", "reason": str(error)})

    def _mirror(self, pattern: str, name: str, old: Record | None = None) -> None:
        Mirror(pattern, self._folder.path(name), self._since_ns, self._mirrored.setdefault(name, {}), old).catch_up()
