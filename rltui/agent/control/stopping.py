"""Ends a run's job: all of its processes, and no others."""

from __future__ import annotations

import os
import signal
import time
from contextlib import suppress
from typing import Callable

from rltui.agent.cluster.cancelling import cancel_cluster_jobs
from rltui.agent.control.processes_to_end import IN_USE, described, leftovers_line, ray_processes, take_census
from rltui.agent.job.job_processes import Family, members
from rltui.agent.job.job_state import job_standing
from rltui.agent.machine import processes
from rltui.agent.machine.gpus import read_gpus
from rltui.agent.machine.processes import Process, Table
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import PROCESS, RUN, STATE, STOP, RunFolder

GRACE_SECONDS = 15.0
KILL_SECONDS = 10.0
POLL_SECONDS = 0.1
LETTING_GO_SECONDS = 3.0
SHARE_FOR_SAVING = 0.9
"""Of the grace period. What the trainer needs for saving is then told to end, whether or not the trainer has."""
OUTPUT_FILTERS = ("tee", "cat", "ts", "grep", "sed", "awk", "gawk", "mawk", "gzip")


def stop(run_id: str, grace_seconds: float | None = None) -> Record:
    folder = RunFolder.existing(run_id)
    run, state = folder.read(RUN), folder.read(STATE)
    standing = job_standing(folder, run)
    active = standing["phase"] != "ended"
    if active or ("retry_at" in state and "ending" not in state):
        # An empty file, which a full disk usually still takes.
        with suppress(OSError), open(folder.path(STOP), "a"):
            pass
    # Cancelled first, since the cluster may itself be among the run's processes.
    cancelled, problems = cancel_cluster_jobs(folder, run, is_active=active, grace_seconds=grace_seconds)
    ended = end_processes(folder, GRACE_SECONDS if grace_seconds is None else grace_seconds)
    started = folder.read(PROCESS)
    if ended["spared"] and not ended["survivors"] and processes.is_alive(*started["job"]):
        problems.append(f"The script itself is what others use. To end it all the same: kill {started['job'][0]}")
    if standing["phase"] == "unknown" and not cancelled and not ended["signalled"]:
        problems = problems or [standing["note"]]
    if problems and not cancelled and not ended["signalled"]:  # Whatever ends it later, it won't have been this.
        with suppress(OSError):
            os.unlink(folder.path(STOP))
    used = state.get("gpus_used", ())
    gpus = [gpu for gpu in read_gpus()["gpus"] if gpu["index"] in used] if used else []
    return {**ended, "cancelled": cancelled, "problems": problems, "gpus": gpus}


def end_processes(
    folder: RunFolder, grace_seconds: float = GRACE_SECONDS, tell: Callable[[str], object] | None = None
) -> Record:
    """`tell` hears what is there before anything is signalled."""
    table = processes.process_table()
    family = take_census(folder, table)
    if tell and family.job:
        tell(leftovers_line(described(family, table)["job"]))
    ending = _Ending(folder, family, table)
    ending.end(grace_seconds)
    # The job itself may have been the user, through its workers on a cluster.
    deadline = time.monotonic() + (LETTING_GO_SECONDS if ending.known else 0)
    while any(reason in IN_USE for reason in family.spared.values()) and time.monotonic() < deadline:
        time.sleep(4 * POLL_SECONDS)
        table = processes.process_table()
        family = take_census(folder, table)
        ending.follow(family, table)
        ending.end(grace_seconds)
    table = processes.process_table()
    spared = {pid: reason for pid, reason in family.spared.items() if pid in table}
    return {
        "signalled": len(ending.known),
        "killed": len(ending.killed),
        "survivors": [{"pid": process.pid, "name": process.name} for process in ending.remaining()],
        "spared": described(Family(set(), spared), table)["spared"],
    }


class _Ending:
    def __init__(self, folder: RunFolder, family: Family, table: Table) -> None:
        self._folder = folder
        self.known: set[tuple[int, float]] = set()
        """Those found earlier are remembered, since losing its parent can make a process unrecognizable."""
        self.killed: set[int] = set()
        self.follow(family, table)

    def follow(self, family: Family, table: Table) -> None:
        self.known.update((pid, table[pid].born) for pid in family.job)
        in_use = [pid for pid, reason in family.spared.items() if reason in IN_USE]
        self._in_use = {(pid, table[pid].born) for pid in processes.with_descendants(in_use, table) - family.job}

    def remaining(self) -> list[Process]:
        table = processes.process_table()
        in_use = processes.with_descendants(_alive(self._in_use, table), table)
        self.known.update((one.pid, one.born) for one in members(self._folder, table) if one.pid not in in_use)
        return [table[pid] for pid in _alive(self.known, table)]

    def end(self, grace_seconds: float) -> None:
        start, left = time.monotonic(), self.remaining()
        # What starts during the grace period is the script cleaning up, so only SIGKILL goes to newcomers.
        waiting = _needed_for_saving(left)
        _signal([process for process in left if process not in waiting], signal.SIGTERM)
        while left and (waiting or time.monotonic() - start < grace_seconds):
            is_late = time.monotonic() - start >= grace_seconds * SHARE_FOR_SAVING
            if waiting and (is_late or {one.pid for one in left} <= {one.pid for one in waiting}):
                _signal(waiting, signal.SIGTERM)
                waiting = []
            time.sleep(POLL_SECONDS)
            left = self.remaining()
        deadline = time.monotonic() + KILL_SECONDS
        while left and time.monotonic() < deadline:
            _signal(left, signal.SIGKILL)
            self.killed.update(process.pid for process in left)
            time.sleep(POLL_SECONDS)
            left = self.remaining()


def _needed_for_saving(job: list[Process]) -> list[Process]:
    """A trainer can't save without its Ray workers and its own helpers, nor say so into a pipe that nobody reads."""
    table = {process.pid: process for process in job}
    needed = ray_processes(set(table), table)
    for process in job:
        words = processes.command_line(process.pid)
        is_python = bool(words) and os.path.basename(words[0]).lower().startswith("python")
        is_worker = is_python and (words == processes.command_line(process.parent) or "--multiprocessing-fork" in words)
        if process.name in OUTPUT_FILTERS or (is_worker and process.parent in table):
            needed.add(process.pid)
    return [table[pid] for pid in sorted(needed)]


def _signal(chosen: list[Process], number: int) -> None:
    for process in chosen:
        processes.send_signal(process, number)
        processes.send_signal(process, signal.SIGCONT)


def _alive(identities: set[tuple[int, float]], table: Table) -> list[int]:
    return [pid for pid, born in sorted(identities) if pid in table and table[pid].born == born]
