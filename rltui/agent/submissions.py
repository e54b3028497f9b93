"""Finds the cluster jobs that a run's own script submitted."""

from __future__ import annotations

import re
from contextlib import suppress

from rltui.agent import ray_link, slurm
from rltui.agent.records import Record
from rltui.agent.runfolder import LOG, PROCESS, REDIRECTED_LOG, RunFolder

SEARCHED_BYTES = 4 * 2**20
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SLURM = re.compile(r"^Submitted batch job (\d+)(?: on cluster (\S+))?\n", re.MULTILINE)
_RAY = re.compile(r"Job submission server address: (https?://\S+)|Job '([^'\n]+)' submitted successfully")


def submitted_jobs(folder: RunFolder, run: Record) -> list[Record]:
    return list({job["id"]: job for job in (*unannounced_jobs(folder, run), *announced_jobs(folder, run))}.values())


def unannounced_jobs(folder: RunFolder, run: Record) -> list[Record]:
    """`JOB=$(sbatch ...)` prints nothing, but Slurm records the session that submitted, and the script leads one."""
    script = folder.read(PROCESS).get("job")
    return slurm.submitted_from(script[0], run["started"]) if script and run.get("submits_quietly") else []


def announced_jobs(folder: RunFolder, run: Record) -> list[Record]:
    if not run.get("submits"):
        return []
    text = ""
    for name in (LOG, REDIRECTED_LOG):
        with suppress(OSError), open(folder.path(name), "rb") as file:
            text += COLOUR.sub("", file.read(SEARCHED_BYTES).decode(errors="replace"))
    if run["submits"] == "slurm":
        return [slurm.queued(*match.groups()) for match in _SLURM.finditer(text)]
    jobs, address = [], None
    for match in _RAY.finditer(text):
        address = match[1] or address
        if match[2] and address:
            jobs.append(ray_link.queued(match[2], address, run["ray_client"]))
    return jobs
