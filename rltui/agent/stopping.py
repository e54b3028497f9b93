"""Ends a run's job: all of its processes, and no others."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress

from rltui.agent import processes, ray_link, slurm
from rltui.agent.dispatch import RefusalError
from rltui.agent.gpus import read_gpus
from rltui.agent.members import members
from rltui.agent.processes import Process
from rltui.agent.records import Record
from rltui.agent.runfolder import CLUSTER, RUN, STATE, STOP, RunFolder
from rltui.agent.standing import job_standing
from rltui.agent.submissions import submitted_jobs

GRACE_SECONDS = 15.0
KILL_SECONDS = 10.0
POLL_SECONDS = 0.1


def stop(run_id: str, grace_seconds: float = GRACE_SECONDS) -> Record:
    folder = RunFolder.existing(run_id)
    run, state = folder.read(RUN), folder.read(STATE)
    standing = job_standing(folder, run)
    active = standing["phase"] != "ended"
    if active or ("retry_at" in state and "ending" not in state):
        # An empty file, which a full disk usually still takes.
        with suppress(OSError), open(folder.path(STOP), "a"):
            pass
    # Cancelled first, since the cluster may itself be among the run's processes.
    cancelled, problems = _cancel_cluster_jobs(folder, run) if active or run.get("outlives_script") else ([], [])
    ended = end_processes(folder, grace_seconds)
    if standing["phase"] == "unknown" and not cancelled and not ended["signalled"]:
        problems = problems or [standing["note"]]
    if problems and not cancelled and not ended["signalled"]:  # Whatever ends it later, it won't have been this.
        with suppress(OSError):
            os.unlink(folder.path(STOP))
    used = state.get("gpus_used", ())
    gpus = [gpu for gpu in read_gpus()["gpus"] if gpu["index"] in used] if used else []
    return {**ended, "cancelled": cancelled, "problems": problems, "gpus": gpus}


def end_processes(folder: RunFolder, grace_seconds: float = GRACE_SECONDS) -> Record:
    known: set[tuple[int, float]] = set()

    def remaining() -> list[Process]:
        """Those found earlier are remembered, since losing its parent can make a process unrecognizable."""
        table = processes.process_table()
        known.update((process.pid, process.born) for process in members(folder, table))
        return [table[pid] for pid, born in sorted(known) if pid in table and table[pid].born == born]

    def signal_until_gone(number: int, seconds: float) -> int:
        signalled: set[int] = set()
        deadline = time.monotonic() + seconds
        while (left := remaining()) and (not signalled or time.monotonic() < deadline):
            # What starts during the grace period is the script cleaning up, so only SIGKILL goes to newcomers.
            for process in left if number == signal.SIGKILL or not signalled else ():
                processes.send_signal(process, number)
                processes.send_signal(process, signal.SIGCONT)
                signalled.add(process.pid)
            time.sleep(POLL_SECONDS)
        return len(signalled)

    signal_until_gone(signal.SIGTERM, grace_seconds)
    killed = signal_until_gone(signal.SIGKILL, KILL_SECONDS)
    survivors = [{"pid": process.pid, "name": process.name} for process in remaining()]
    return {"signalled": len(known), "killed": killed, "survivors": survivors}


def _cancel_cluster_jobs(folder: RunFolder, run: Record) -> tuple[list[str], list[str]]:
    followed = folder.read(CLUSTER)
    jobs = {job["id"]: job for job in (*submitted_jobs(folder, run), followed) if job}
    cancelled, problems = [], []
    for job in jobs.values():
        if (slurm.refreshed(job) if job["kind"] == "slurm" and job is not followed else job)["phase"] == "ended":
            continue
        try:
            (slurm.cancel if job["kind"] == "slurm" else ray_link.cancel)(job)
            cancelled.append(f"{job['kind'].title()} job {job['id']}")
        except RefusalError as error:
            problems.append(str(error))
    return cancelled, problems
