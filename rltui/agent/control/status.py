"""Reports on the runs of this machine, and restarts a supervisor that has died."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Iterator

from rltui.agent.detaching import start_detached
from rltui.agent.disk.files import list_dir
from rltui.agent.disk.folders import runs_folder
from rltui.agent.job.job_processes import keeper_is_alive, members
from rltui.agent.job.job_state import job_standing
from rltui.agent.job.secret_fingerprints import learn_job_secrets
from rltui.agent.machine import processes
from rltui.agent.safeguards.input_digests import queued_note
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import CLUSTER, LOG, PLAN, PROCESS, RUN, STATE, RunFolder

HEARTBEAT_SECONDS = 90
START_UP_SECONDS = 1000
"""Longer than any submission takes, uploading Ray's working folder included."""
CLUSTER_ANSWER_SECONDS = 15


def run_ids() -> list[str]:
    return [name for name in list_dir(runs_folder()) if os.path.isdir(RunFolder(name).root)]


def description(run_id: str) -> Record:
    """What never changes. A record that is damaged comes back empty."""
    folder = RunFolder.existing(run_id)
    return {"folder": folder.root, "run": folder.read(RUN), "plan": folder.read(PLAN)}


def status(run_id: str) -> Record:
    folder = RunFolder(run_id)
    if not os.path.isdir(folder.root):
        return {"phase": "unknown", "note": f"Its folder is gone: {folder.root}", "gone": True}
    run, state = folder.read(RUN), folder.read(STATE)
    learn_job_secrets(state.get("seen", ()))
    if run.get("refused"):
        return {"phase": "refused"}
    if run and (state.get("starting") or not os.path.exists(folder.path(STATE))) and _is_starting(folder, run):
        return {"phase": "pending", "note": "It is being started."}
    if run and "ending" not in state and not _is_supervised(state) and _can_supervise(folder, run):
        _revive(folder)
        state = folder.read(STATE)
    standing = state.get("ending") or _present_standing(folder, run, state)
    names = run.get("logs", [LOG])
    leftovers = standing["phase"] == "ended" and keeper_is_alive(folder.read(PROCESS)) and len(members(folder))
    is_live = standing["phase"] == "running" and _is_fresh(state)
    progress, verdict = state.get("progress") if is_live else None, state.get("verdict") or {}
    sizes = {name: folder.size(name) for name in names}
    changed = queued_note(run) if standing["phase"] == "pending" and "retry_at" not in state else None
    return {
        **standing,
        **{key: state.get(key) for key in ("peaks", "retried_as")},
        "notes": [
            *(state.get("notes") or ()),
            *_losses(folder, run, state),
            *filter(None, [changed]),
            *run.get("notes", ()),
        ],
        "sample": state.get("sample") if is_live else None,
        "progress": progress,
        "stalled_seconds": progress and progress["stalled_seconds"],
        # What a leftover process logs later may tell another story.
        "announced": verdict["state"] if verdict.get("sizes") == sizes else None,
        "cluster": {key: value for key, value in folder.read(CLUSTER).items() if key != "client"},
        "sizes": sizes,
        "leftovers": int(leftovers),
    }


def _losses(folder: RunFolder, run: Record, state: Record) -> Iterator[str]:
    """What the death of a supervisor has cost, beyond what its successor has noted."""
    if state.get("took_over") and "ending" not in state and run.get("attempt", 0) < run.get("retries", 0):
        yield "Its supervisor was killed, and with it the environment that the run started in. It won't be retried."
    # Read again, since a supervisor that has just gone may have sent it first.
    if state.get("unsent") and not _is_supervised(state) and folder.read(STATE).get("unsent"):
        yield f"Its supervisor was killed while sending the `{state['unsent']}` notification, which may be lost."


def _present_standing(folder: RunFolder, run: Record, state: Record) -> Record:
    standing = job_standing(folder, run)
    if standing["phase"] == "ended" and _is_supervised(state):
        # It isn't over until the supervisor has copied the last output, and adopted or retried what it will.
        retrying = "retry_at" in state
        return (
            {"phase": "pending", "note": "It failed, and is about to be retried."} if retrying else {"phase": "running"}
        )
    if standing["phase"] == "unknown" and not _can_supervise(folder, run) and _is_fresh(state):
        return {**standing, "phase": state["phase"]}
    return {**standing, "stopped": standing["phase"] == "ended" and folder.stop_requested}


def _is_starting(folder: RunFolder, run: Record) -> bool:
    """Not by the folder's own time, which a supervisor that fails to write on a full disk keeps new."""
    records = [folder.path(name) for name in (PROCESS, CLUSTER) if os.path.exists(folder.path(name))]
    started = max([run["started"], *map(os.path.getmtime, records[:1])])
    return bool(time.time() - started < (5 if records or run["target"] == "process" else START_UP_SECONDS))


def _is_fresh(state: Record) -> bool:
    return bool(time.time() - state.get("time", 0) < HEARTBEAT_SECONDS)


def _is_supervised(state: Record) -> bool:
    if "machine" not in state:
        return False
    if state["machine"]["boot"] == processes.this_machine()["boot"]:
        # On a full disk it goes on running, but what it last wrote grows old.
        return processes.is_alive(*state["supervisor"]) and _is_fresh(state)
    return _is_fresh(state)


def _can_supervise(folder: RunFolder, run: Record) -> bool:
    """Machines that share a home folder see each other's runs, but not each other's processes."""
    machine, here = folder.read(PROCESS).get("machine"), processes.this_machine()
    if machine is None:
        return bool(folder.read(CLUSTER))
    return bool(machine["boot"] == here["boot"] or machine["name"] == here["name"] or run.get("outlives_script"))


def _revive(folder: RunFolder) -> None:
    asked = time.time()
    with suppress(OSError):
        start_detached("supervisor", folder, "again")
        # Ray's answer comes from a further process, and what is on file may be days old.
        while folder.read(STATE).get("time", 0) >= asked and time.time() < asked + CLUSTER_ANSWER_SECONDS:
            job = folder.read(CLUSTER)
            if job.get("kind") != "ray" or job["phase"] == "ended" or os.path.getmtime(folder.path(CLUSTER)) >= asked:
                return
            time.sleep(0.2)
