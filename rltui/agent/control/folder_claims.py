"""Keeps two live runs from writing to one folder, and one run from being relaunched twice."""

from __future__ import annotations

import os
import time

from rltui.agent.control.status import HEARTBEAT_SECONDS, START_UP_SECONDS
from rltui.agent.dispatch import RefusalError
from rltui.agent.job.job_state import job_standing
from rltui.agent.safeguards.checkpoint_loss import place_that_deletes
from rltui.agent.safeguards.checkpoints import latest_checkpoint
from rltui.agent.safeguards.dated_folders import as_on
from rltui.agent.storage.other_runs import unfinished_runs
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RUN, STATE, RunFolder

RETRY_SECONDS = 60
"""How long after its pause a retry may still be ending what the failed attempt left."""
PROCESS_START_SECONDS = 30


class FolderTakenError(RefusalError):
    pass


def run_writing_to(folder: str, replaced: str | None = None) -> str | None:
    """`replaced` is a run that will be stopped first, as will its retries."""
    wanted, spared = os.path.realpath(as_on(folder, time.time())), _with_retries(replaced)
    for other, run in unfinished_runs():
        theirs = (os.path.realpath(as_on(path, run["started"])) for path in run.get("outputs", ()))
        if other.id not in spared and wanted in theirs and _is_live(other, run):
            return other.id
    return None


def live_relaunch(run_id: str) -> str | None:
    """A run that took this one's place, directly or through others, and still goes on. Its retries don't count."""
    spared = _with_retries(run_id)
    for other, run in unfinished_runs():
        if other.id not in spared and set(spared) & set(_predecessors(run)) and _is_live(other, run):
            return other.id
    return None


def refuse_relaunched(run_id: str) -> None:
    if successor := live_relaunch(run_id):
        raise RefusalError(f"Run {run_id} was already relaunched as {successor}. See rltui tail {successor}.")


def refuse_rivals(run: Record) -> None:
    """Call it `alone`, and write the run's record before letting go."""
    if run["relaunch_of"]:
        refuse_relaunched(run["relaunch_of"])
    if run.get("forced"):
        return
    for folder in run.get("outputs", ()):
        if rival := run_writing_to(folder, run["relaunch_of"]):
            raise FolderTakenError(f"run {rival} is writing to {folder}")
    _refuse_to_wipe(run)


def _refuse_to_wipe(run: Record) -> None:
    """A script that was given a new output folder may still clear the old one."""
    deletions = [deletion for deletion in run.get("deletions", ()) if not deletion["is_vague"]]
    spared = _with_retries(run["relaunch_of"])
    for other, theirs in unfinished_runs() if deletions else ():
        checkpoint = latest_checkpoint(other.id) if other.id not in spared and _is_live(other, theirs) else {}
        if place := checkpoint and place_that_deletes(deletions, checkpoint["folder"], theirs["checkpoints"]):
            raise RefusalError(
                f"Run {other.id} is still going, and {place} would delete its checkpoints. Change that, or use --force."
            )


def _is_live(folder: RunFolder, run: Record) -> bool:
    """It starts no supervisor, as asking for the run's status would: that might wait for the lock held here."""
    state = folder.read(STATE)
    if state.get("retry_at", 0) + RETRY_SECONDS > time.time():
        return True
    phase = job_standing(folder, run)["phase"]
    if phase == "unknown":  # It is still being submitted, or it is on a machine that shares this home folder.
        starting = PROCESS_START_SECONDS if run["target"] == "process" else START_UP_SECONDS
        return bool(time.time() < max(run["started"] + starting, state.get("time", 0) + HEARTBEAT_SECONDS))
    return bool(phase != "ended")


def _with_retries(run_id: str | None) -> list[str]:
    attempts: list[str] = []
    while run_id and run_id not in attempts:
        attempts.append(run_id)
        run_id = RunFolder(run_id).read(STATE).get("retried_as")
    return attempts


def _predecessors(run: Record) -> list[str]:
    earlier: list[str] = []
    while (run_id := run.get("relaunch_of")) and run_id not in earlier:
        earlier.append(run_id)
        run = RunFolder(run_id).read(RUN)
    return earlier
