"""Keeps two live runs from writing to one folder, and one run from being relaunched twice."""

from __future__ import annotations

import fcntl
import os
from contextlib import contextmanager, suppress
from typing import Iterator

from rltui.agent.dispatch import RefusalError
from rltui.agent.folders import runs_folder
from rltui.agent.records import Record
from rltui.agent.runfolder import RUN, STATE, RunFolder
from rltui.agent.status import run_ids, status

LOCK = ".launching"


@contextmanager
def sole_launch() -> Iterator[None]:
    """Held from looking at the other runs until this one's record is there for them to see."""
    with open(os.path.join(runs_folder(), LOCK), "ab") as lock:
        with suppress(OSError):  # Some cluster file systems have no locks.
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def run_writing_to(folder: str, replaced: str | None = None) -> str | None:
    """`replaced` is a run that will be stopped first, as will its retries."""
    wanted, spared = os.path.realpath(folder), _with_retries(replaced)
    for run_id, run in unfinished_runs():
        if run_id not in spared and wanted in map(os.path.realpath, run.get("outputs", ())) and is_live(run_id):
            return run_id
    return None


def live_relaunch(run_id: str) -> str | None:
    """A run that took this one's place, directly or through others, and still goes on. Its retries don't count."""
    spared = _with_retries(run_id)
    for other, run in unfinished_runs():
        if other not in spared and run_id in _predecessors(run) and is_live(other):
            return other
    return None


def refuse_rivals(run: Record) -> None:
    replaced = run["relaunch_of"]
    if replaced and (successor := live_relaunch(replaced)):
        raise RefusalError(f"Run {replaced} was already relaunched as {successor}. See rltui tail {successor}.")
    for folder in () if run.get("forced") else run.get("outputs", ()):
        if rival := run_writing_to(folder, replaced):
            raise RefusalError(f"Run {rival} is writing to {folder}. Nothing was started. Name another folder.")


def unfinished_runs() -> Iterator[tuple[str, Record]]:
    for folder in map(RunFolder, run_ids()):
        if "ending" not in folder.read(STATE) and (run := folder.read(RUN)) and not run.get("refused"):
            yield folder.id, run


def is_live(run_id: str) -> bool:
    return status(run_id)["phase"] in ("pending", "running")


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
