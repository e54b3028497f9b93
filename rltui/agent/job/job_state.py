"""Whether a run's job is still going, from the records of its keeper and its cluster."""

from __future__ import annotations

import os

from rltui.agent.job.job_processes import keeper_is_alive, members, runs_here, runs_program
from rltui.agent.machine import processes
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import CLUSTER, EXIT, PROCESS, RunFolder


def job_standing(folder: RunFolder, run: Record) -> Record:
    """`phase` is pending, running, ended or unknown. An ended job has a `code`, which is None if nobody saw it."""
    standing = _bare_standing(folder, run)
    if standing["phase"] != "ended":
        return standing
    full_disk = os.path.dirname(folder.root) if standing.pop("disk_was_full", False) else None
    of_the_script = {name: run.get(name) for name in ("may_hide_failure", "optional_programs")}
    return {**standing, "full_disk": full_disk, **of_the_script}


def _bare_standing(folder: RunFolder, run: Record) -> Record:
    cluster = folder.read(CLUSTER)
    if run.get("target") in ("ray", "slurm"):
        return cluster_standing(cluster) if cluster else _unknown("The record of its submission is missing.")
    script = _script_standing(folder, run)
    if not cluster or not run.get("outlives_script"):
        return script
    job = cluster_standing(cluster)
    if job["phase"] != "ended":
        return job
    return script if script["phase"] != "ended" or (script["code"] and job["code"] == 0) else job


def cluster_standing(cluster: Record) -> Record:
    if cluster["phase"] == "ended":
        return {key: cluster.get(key) for key in ("phase", "code", "time", "failed", "cancelled")}
    return _unknown(cluster["problem"]) if cluster.get("problem") else {"phase": cluster["phase"]}


def _script_standing(folder: RunFolder, run: Record) -> Record:
    started = folder.read(PROCESS)
    # In this order: a keeper that is gone has already written all that it will.
    kept = keeper_is_alive(started)
    ended = folder.read(EXIT)
    if ended:
        return {"phase": "ended", **ended}
    if kept:
        return {"phase": "running"}
    if not started:
        return _unknown("The record of its processes is missing or damaged.")
    if not runs_here(started):
        machine = started["machine"]["name"]
        if machine != processes.this_machine()["name"]:
            return _unknown(f"It was started on {machine}. Ask there.")
        return {"phase": "ended", "code": None, "note": "The machine restarted while it ran."}
    training = (runs_program(process.pid, run.get("program")) for process in members(folder))
    if processes.is_alive(*started["job"]) or any(training):
        return {"phase": "running", "note": "Its keeper was killed, so its exit code will be unknown."}
    return {"phase": "ended", "code": None, "note": "Its exit code was not recorded."}


def _unknown(note: str) -> Record:
    return {"phase": "unknown", "note": note}
