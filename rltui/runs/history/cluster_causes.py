"""Endings that a cluster reports itself, and that the job's log may say nothing about."""

from __future__ import annotations

import re
import shlex

from rltui.agent.storage.records import Record
from rltui.findings import Category, Finding, Fix

LAUNCH_FAILURE = "JobLaunchFailure"
_SLURM: dict[str, tuple[Category, str, str, str]] = {
    "TIMEOUT": (
        "interrupted",
        "Slurm ended the job at its time limit",
        "The job was given {time_limit}.",
        "Ask for more with sbatch's --time, or relaunch from the last checkpoint",
    ),
    "DEADLINE": (
        "interrupted",
        "Slurm ended the job at its deadline",
        "It could not finish before the time given with --deadline.",
        "Give a later --deadline",
    ),
    "OUT_OF_MEMORY": (
        "host-memory",
        "Slurm killed the job for using too much RAM",
        "It went over its allocation of host memory, which is not GPU memory.",
        "Ask for more with sbatch's --mem (0 takes the whole node's), or offload less",
    ),
    "PREEMPTED": (
        "interrupted",
        "Slurm pre-empted the job",
        "A job of higher priority took its nodes.",
        "Relaunch from the last checkpoint; --retry does so unattended",
    ),
    "NODE_FAIL": ("hardware", "A node of the job failed", "Slurm lost one of {where}.", "Relaunch it"),
    "BOOT_FAIL": ("hardware", "A node of the job failed to boot", "Slurm could not start {where}.", "Relaunch it"),
}


def cause_from_cluster(cluster: Record) -> Finding | None:
    if cluster.get("kind") == "slurm" and (cluster.get("missing_folder") or cluster.get("reason") == LAUNCH_FAILURE):
        return _never_started(cluster)
    if cluster.get("kind") != "slurm" or cluster["state"] not in _SLURM:
        return None
    category, title, cause, advice = _SLURM[cluster["state"]]
    return Finding(
        id=f"slurm-state-{cluster['state'].lower().replace('_', '-')}",
        severity="error",
        category=category,
        title=title,
        cause=cause.format(time_limit=cluster.get("time_limit"), where=cluster.get("where") or "its nodes"),
        message=f"Slurm job {cluster['id']}: {cluster['state']}",
        fixes=(Fix(advice),),
        sources=("https://slurm.schedmd.com/job_state_codes.html",),
    )


def _never_started(cluster: Record) -> Finding:
    if folder := cluster.get("missing_folder"):
        title, cause = "The folder for the job's output doesn't exist", f"Slurm could not write its output in {folder}."
        fix = Fix("Make the folder, then relaunch", command=f"mkdir -p {shlex.quote(folder)}")
        if "*" in folder or re.search(rf"(?<!\d)0*{re.escape(cluster['id'])}(?!\d)", folder):
            cause += " The folder's name differs for each job, and Slurm before 23.02 doesn't make it."
            fix = Fix("In --output and --error, move %j and the like from the folder's name to the file's")
    else:
        title = "Slurm could not start the job on its node"
        cause = "Most often the node can't write the output file, or doesn't have its folder."
        fix = Fix("Give --output and --error paths that the compute nodes can write to")
    return Finding(
        id="slurm-launch-failure",
        severity="error",
        category="cluster",
        title=title,
        cause=cause,
        message=f"Slurm job {cluster['id']}: {cluster['state']} ({cluster['reason']})",
        fixes=(fix,),
        sources=("https://slurm.schedmd.com/job_reason_codes.html",),
    )
