"""Sorts a run's processes into those to end and those that others are using right now."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from rltui.agent.cluster.submitted_jobs import submitted_jobs
from rltui.agent.job.job_processes import Family, family_of, runs_program
from rltui.agent.machine import descriptors, processes
from rltui.agent.machine.processes import Table
from rltui.agent.machine.shared_servers import run_served_by
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import PROCESS, RUN, RunFolder

HAS_OTHER_JOBS = "its Ray cluster has other jobs"
HAS_OTHER_NODES = "other machines are in its Ray cluster, and may have jobs there"
HAS_CLIENTS = "a program outside the run is connected to it"
IN_USE = (HAS_OTHER_JOBS, HAS_OTHER_NODES, HAS_CLIENTS)
RAY_DAEMONS = ("gcs_server", "raylet")
SUBMISSION_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR="


def leftovers(run_id: str) -> Record:
    """What `stop` would end and what it would spare, by name. Nothing is signalled."""
    table = processes.process_table()
    return described(take_census(RunFolder.existing(run_id), table), table)


def described(family: Family, table: Table) -> Record:
    spared = {}
    # A Ray cluster is some twenty processes, and another run two. One name says enough.
    for pid, reason in sorted(family.spared.items(), key=lambda item: table[item[0]].name == RAY_DAEMONS[0]):
        run_id = run_served_by(processes.command_line(pid))
        group = reason if reason in (HAS_OTHER_JOBS, HAS_OTHER_NODES) else run_id or pid
        spared[group] = {"pid": pid, "name": run_id or processes.label(table[pid]), "reason": reason}
    minor = {pid for pid in ray_processes(family.job, table) if table[pid].name not in RAY_DAEMONS}
    names = {pid: "Ray's other processes" if pid in minor else processes.label(table[pid]) for pid in family.job}
    job = [{"pid": pid, "name": name} for pid, name in sorted(names.items())]
    return {"job": job, "spared": list(spared.values())}


def leftovers_line(job: list[Record]) -> str:
    pids: dict[str, list[str]] = {}
    for process in job:
        pids.setdefault(process["name"], []).append(str(process["pid"]))
    names = (f"{name} (pid {some[0]})" if len(some) == 1 else f"{len(some)} of {name}" for name, some in pids.items())
    return f"What it left running, to be ended: {', '.join(names)}."


def take_census(folder: RunFolder, table: Table) -> Family:
    job, spared, _ = family_of(folder, table)
    if not job:
        return Family(job, spared)
    run, ray = folder.read(RUN), ray_processes(job, table)
    clients = descriptors.outside_clients(job)
    own_entry_points, other_ids = _ray_submissions(folder, run, ray, table)
    heads = {pid for pid in ray if table[pid].name == RAY_DAEMONS[0] or _serves_ray_clients(pid)}
    in_use: dict[int, str] = {}
    if other_ids or heads & clients.from_here:
        # What another job sent to the background has passed to this run's keeper.
        strayed = {pid for pid in job - ray if _submission_id(pid) in other_ids}
        in_use = dict.fromkeys(ray | strayed, HAS_OTHER_JOBS)
    elif heads & clients.from_elsewhere:
        in_use = dict.fromkeys(ray, HAS_OTHER_NODES)
    in_use.update(dict.fromkeys(_helpers(clients.from_here - ray, folder, run, job, table), HAS_CLIENTS))
    kept = processes.with_descendants(in_use, table) - processes.with_descendants(own_entry_points, table)
    tops = {pid: reason for pid, reason in in_use.items() if table[pid].parent not in in_use or pid in heads}
    return Family(job - kept, {**spared, **tops})


def ray_processes(job: set[int], table: Table) -> set[int]:
    """Of a Ray node that the script started, workers included."""
    daemons = {pid for pid in job if table[pid].name in RAY_DAEMONS}
    if not daemons:
        return set()
    return processes.with_descendants(daemons | set(filter(_belongs_to_ray, job)), table) & job


def _belongs_to_ray(pid: int) -> bool:
    words = processes.command_line(pid)[:5]
    # `ray start --block` takes its node down with it.
    starts_it = any(os.path.basename(word) == "ray" and after == "start" for word, after in zip(words[:2], words[1:]))
    is_daemon = any(f"/ray/{part}/" in word for word in words for part in ("dashboard", "autoscaler", "_private"))
    return starts_it or is_daemon or _serves_ray_clients(pid)


def _serves_ray_clients(pid: int) -> bool:
    return "ray.util.client.server" in processes.command_line(pid)


def _ray_submissions(folder: RunFolder, run: Record, ray: set[int], table: Table) -> tuple[set[int], set[str]]:
    """What came through the Jobs API: the run's own entry points, and the ids of other people's."""
    supervisors = {pid for pid in ray if table[pid].name.startswith("ray::JobSuper")}
    own_ids = {job["id"] for job in submitted_jobs(folder, run)} if supervisors else set()
    submissions = {pid: _submission_id(pid) for pid in ray if table[pid].parent in supervisors}
    own = {pid for pid, job_id in submissions.items() if job_id in own_ids}
    return own, {job_id for job_id in submissions.values() if job_id} - own_ids


def _submission_id(pid: int) -> str | None:
    for entry in processes.environment_of(pid):
        if entry.startswith(SUBMISSION_VARIABLE):
            with suppress(ValueError, KeyError, TypeError):
                return str(json.loads(entry[len(SUBMISSION_VARIABLE) :])["metadata"]["job_submission_id"])
    return None


def _helpers(serving: set[int], folder: RunFolder, run: Record, job: set[int], table: Table) -> set[int]:
    """Those that can be told from the trainer, which may itself be watched through a port."""
    training = {pid for pid in job if runs_program(pid, run.get("program"))} if serving else set()
    apart = serving - processes.with_descendants(training, table) - {folder.read(PROCESS)["job"][0]}
    if not training:
        apart = {pid for pid in apart if table[pid].parent not in job}
    return {pid for pid in apart if training.isdisjoint(processes.with_descendants([pid], table))}
