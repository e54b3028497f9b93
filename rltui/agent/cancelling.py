"""Cancels the Ray and Slurm jobs of a run."""

from __future__ import annotations

from rltui.agent import ray_link, slurm
from rltui.agent.dispatch import RefusalError
from rltui.agent.ray_access import UnreachableError
from rltui.agent.ray_credentials import credentials_of_run
from rltui.agent.records import Record
from rltui.agent.runfolder import CLUSTER, RunFolder
from rltui.agent.submissions import submitted_jobs


def cancel_cluster_jobs(
    folder: RunFolder, run: Record, *, is_active: bool, grace_seconds: float | None = None
) -> tuple[list[str], list[str]]:
    """The jobs that were cancelled, and the problems. A run that is over may still have left a job running."""
    followed = folder.read(CLUSTER)
    jobs = {job["id"]: job for job in (*submitted_jobs(folder, run), followed) if job}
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
