"""The job's parent. It only waits and notes how the job ended, so the record survives a dead supervisor."""

from __future__ import annotations

import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import suppress

from rltui.agent.detaching import announce, leave_parent
from rltui.agent.job.job_processes import MARK_VARIABLE, Family, family_of, runs_program
from rltui.agent.job.terminal_windows import may_hand_over
from rltui.agent.machine import processes
from rltui.agent.storage.records import Record, encode_record
from rltui.agent.storage.run_folder import EXIT, LOG, PROCESS, RUN, STATE, RunFolder

PR_SET_CHILD_SUBREAPER = 36
SETTLING_SECONDS = 0.5
SETTLING_LOOKS = 10
WINDOW_POLL_SECONDS = 1.0


def main(run_id: str) -> None:
    leave_parent()
    folder = RunFolder(run_id)
    run = folder.read(RUN)
    # A handler, unlike SIG_IGN, is not inherited by the job. The keeper ends by itself when the job has.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    started = {
        "machine": processes.this_machine(),
        "keeper": processes.identity(os.getpid()),
        "adopts_orphans": _adopt_orphans(),
        "mark": secrets.token_hex(8),
    }
    try:
        folder.reserve(PROCESS, {})
        folder.reserve(STATE, {"starting": True})
    except OSError as error:
        announce(f"Can't write in {folder.root}: {error.strerror}. Nothing was started.")
        return
    try:
        job = _start_job(folder, run, started["mark"])
    except OSError as error:
        announce(f"Can't start {error.filename}: {error.strerror}. Check the script's first line.")
        return
    started["job"] = processes.identity(job.pid)
    folder.write(PROCESS, started)
    announce()
    code: int | None = _wait_for({job.pid})
    if may_hand_over(folder):
        folder.write(PROCESS, {**started, "script_ended": processes.now()})
    if _children(processes.process_table()) or may_hand_over(folder):
        # Time for a process sent to the background to become what it will be, and for a `tee` to finish.
        training: set[int] = set()
        in_windows = False
        for _ in range(SETTLING_LOOKS):  # More than once, since a process that has ended no longer says what it was.
            table = processes.process_table()
            family = family_of(folder, table)
            training |= _backgrounded(run["program"], table, family)
            in_windows |= family.in_windows
            time.sleep(SETTLING_SECONDS / SETTLING_LOOKS)
        if code == 0 and not run["submits"]:
            code = _wait_for(training)
            if in_windows and code == 0:
                _wait_for_windows(folder)
                code = None  # Only tmux or screen sees how it ends.
    # Written over space that was set aside, because a full disk is a common reason for the exit.
    ending = {"code": code, "time": time.time(), "disk_was_full": folder.disk_is_full()}
    with suppress(OSError), open(folder.path(EXIT), "r+b") as file:
        file.write(encode_record(ending))
    with suppress(ChildProcessError):
        while True:
            os.wait()


def _adopt_orphans() -> bool:
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)
    return False


def _start_job(folder: RunFolder, run: Record, mark: object) -> subprocess.Popen[bytes]:
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, **run["variables"], MARK_VARIABLE: str(mark)}
    with open(folder.path(LOG), "ab") as log:
        return subprocess.Popen(
            run["command"],
            cwd=folder.path(run["stage"]),
            env={**environment, "RLTUI_START_FOLDER": run["cwd"]},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def _wait_for(awaited: set[int]) -> int:
    """The first code that isn't 0, negative for a signal. Orphans are collected along the way."""
    outcome = 0
    while awaited:
        pid, status = os.wait()
        if pid in awaited:
            awaited.remove(pid)
            outcome = outcome or (-os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
    return outcome


def _wait_for_windows(folder: RunFolder) -> None:
    while family_of(folder, processes.process_table()).in_windows:
        time.sleep(WINDOW_POLL_SECONDS)


def _backgrounded(program: str | None, table: processes.Table, run: Family) -> set[int]:
    """What `nohup python train.py &` left running is the job; a server or Ray's daemons are not."""
    children = (child for child in _children(table) if child not in run.spared)
    families = {child: processes.with_descendants([child], table) for child in children}
    training = {child for child, family in families.items() if any(runs_program(pid, program) for pid in family)}
    # The `tee` at the end of its pipeline has yet to write the last lines.
    return training | {child for child in families if training and table[child].name == "tee"}


def _children(table: processes.Table) -> list[int]:
    return [process.pid for process in table.values() if process.parent == os.getpid()]
