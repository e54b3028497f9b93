"""Keeps a run's copy of its cluster job's state and output up to date."""

from __future__ import annotations

import os
import subprocess
import time

from rltui.agent.cluster import ray_link, slurm
from rltui.agent.cluster.ray_credentials import Credentials, credentials_of_run, distinct
from rltui.agent.cluster.slurm_output import EARLIER_ATTEMPTS, SlurmOutput
from rltui.agent.cluster.submitted_jobs import SEARCHED_BYTES, announced_jobs, awaited_ray_jobs, unannounced_jobs
from rltui.agent.dispatch import RefusalError
from rltui.agent.storage.output_copy import Mirror, old_content
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import CLUSTER, ERROR_LOG, EXIT, LOG, REDIRECTED_LOG, RUN, SUBMITTED_LOG, RunFolder

LONGEST_SLURM_PAUSE_SECONDS = 20


class Follower:
    def __init__(self, folder: RunFolder, run: Record, mirrored: Record) -> None:
        self._folder, self._run, self._mirrored = folder, run, mirrored
        self._since_ns = os.stat(folder.path(RUN)).st_mtime_ns
        self._log = SUBMITTED_LOG if run["submits"] else LOG
        self._ray: subprocess.Popen[bytes] | None = None
        self._credentials: list[Credentials] = []
        self._slurm_output = SlurmOutput(folder, run, self._since_ns, mirrored)
        self._searched = 0
        self._next_query = 0.0

    def catch_up(self) -> None:
        if self._run["output"] and self._folder.read(CLUSTER).get("kind") != "slurm":
            progress, copy = self._mirrored.setdefault(REDIRECTED_LOG, {}), self._folder.path(REDIRECTED_LOG)
            Mirror(self._run["output"], copy, self._since_ns, progress, self._run["old_output"]).catch_up()
        job = self._folder.read(CLUSTER) or self._adopt()
        if job.get("kind") == "slurm":
            self._follow_slurm(job)
        elif job and job["phase"] != "ended":
            self._follow_ray(job)

    def close(self) -> None:
        if self._ray:
            self._ray.communicate()

    def _adopt(self) -> Record:
        if self._run["submits"] == "ray":  # While `ray job submit` is still there to be asked.
            self._credentials = distinct([*self._credentials, *credentials_of_run(self._folder)])
        size = sum(min(SEARCHED_BYTES, self._folder.size(name)) for name in (LOG, REDIRECTED_LOG))
        announced = announced_jobs(self._folder, self._run) if size != self._searched else []
        jobs = announced or self._unannounced()
        if not jobs:
            self._searched = size
            return {}
        self._folder.write(CLUSTER, jobs[0])
        return jobs[0]

    def _unannounced(self) -> list[Record]:
        if self._run["submits"] == "ray":
            return awaited_ray_jobs(self._folder, self._run)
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
            # Measured first: if the job is then found waiting, none of this is its next attempt's.
            files = {name: old_content(pattern) for name, pattern in self._slurm_files(job).items()}
            job = slurm.refreshed(job)
            if job["phase"] == "pending" and not job["problem"]:
                job["waited"] = {"attempt": job.get("restarts", 0), "files": files}
            if job.get("restarts"):
                job["notes"] = [EARLIER_ATTEMPTS]
            if "appends" not in job:
                job["appends"] = slurm.appends_output(job, (self._run.get("slurm") or {}).get("open_mode"))
            self._folder.write(CLUSTER, job)
        self._slurm_output.catch_up(job, self._slurm_files(job))

    def _slurm_files(self, job: Record) -> dict[str, str]:
        errors = job.get("stderr") if job.get("stderr") != job.get("stdout") else None
        patterns = {self._log: job.get("stdout"), ERROR_LOG: errors, REDIRECTED_LOG: self._run["output"]}
        return {name: pattern for name, pattern in patterns.items() if pattern}

    def _follow_ray(self, job: Record) -> None:
        if self._ray and self._ray.poll() is None:
            return
        self.close()
        # A script that waits for its job prints the job's log itself.
        relays = self._run["outlives_script"] or not self._run["submits"]
        try:
            log = self._folder.path(self._log) if relays else None
            self._ray = ray_link.start_following(job, self._folder.path(CLUSTER), log, self._credentials)
        except RefusalError as error:
            self._ray = None
            self._folder.write(CLUSTER, {**job, "phase": "ended", "state": "UNKNOWN", "reason": str(error)})
