"""Cancels the Ray and Slurm jobs of a run."""

from __future__ import annotations

import signal
from contextlib import contextmanager, nullcontext
from typing import Iterator

from rltui.agent.cluster import ray_link, slurm
from rltui.agent.cluster.ray_access import UnreachableError
from rltui.agent.cluster.ray_credentials import credentials_of_run
from rltui.agent.cluster.submitted_jobs import submitted_jobs
from rltui.agent.dispatch import RefusalError
from rltui.agent.job.job_processes import members
from rltui.agent.machine import processes
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import CLUSTER, PROCESS, RunFolder


def cancel_cluster_jobs(
    folder: RunFolder, run: Record, *, is_active: bool, grace_seconds: float | None = None
) -> tuple[list[str], list[str]]:
    """The jobs that were cancelled, and the problems. A run that is over may still have left a job running."""
    with _script_paused(folder) if run.get("submits") else nullcontext():
        return _cancel_each(folder, run, is_active, grace_seconds)


@contextmanager
def _script_paused(folder: RunFolder) -> Iterator[None]:
    """Or a sweep would answer the end of one job by submitting the next."""
    script = folder.read(PROCESS).get("job", [None])[0]
    shells = [each for each in members(folder) if each.session == script and each.name.endswith("sh")]
    shells = [shell for shell in shells if shell.name != "ssh"]  # It may be the tunnel to the cluster.
    try:
        for shell in shells:
            processes.send_signal(shell, signal.SIGSTOP)
        yield
    finally:
        for shell in shells:
            processes.send_signal(shell, signal.SIGCONT)


def _cancel_each(
    folder: RunFolder, run: Record, is_active: bool, grace_seconds: float | None
) -> tuple[list[str], list[str]]:
    followed, submitted = folder.read(CLUSTER), submitted_jobs(folder, run)
    over = {job["id"] for job in submitted if job.get("logged_its_end")}
    jobs = {job["id"]: job for job in (*submitted, followed) if job and job["id"] not in over}
    cancelled, problems = [], []
    # The latest first, or it could start as the job that it waits for ends.
    for job in reversed(jobs.values()):
        if (slurm.refreshed(job) if job["kind"] == "slurm" and job is not followed else job)["phase"] == "ended":
            continue
        try:
            if job["kind"] == "slurm":
                cancelled.append(slurm.cancel(job, grace_seconds))
            elif name := ray_link.cancel(job, grace_seconds, credentials_of_run(folder)):
                cancelled.append(name)
        except RefusalError as error:
            # A script that has ended has often taken its own cluster down.
            if is_active or not isinstance(error, UnreachableError):
                problems.append(str(error))
    return cancelled[::-1], problems
