"""Finds the cluster jobs that a run's own script submitted."""

from __future__ import annotations

import mmap
import os
import re
from contextlib import suppress
from typing import Iterator

from rltui.agent.cluster import ray_link, slurm
from rltui.agent.job.job_processes import members
from rltui.agent.machine import processes
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import LOG, PROCESS, REDIRECTED_LOG, RunFolder

SEARCHED_BYTES = 4 * 2**20
"""Of each log, while waiting for a first job."""
LONGEST_LINE = 1000
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_SIGNS = {"slurm": (b"Submitted batch job",), "ray": (b"Job submission server address", b"Job '")}
_SLURM = re.compile(r"^Submitted batch job (\d+)(?: on cluster (\S+))?\n", re.MULTILINE)
_RAY = re.compile(r"Job submission server address: (https?://\S+)|Job '([^'\n]+)' submitted successfully")
_RAY_ENDED = re.compile(r"Job '([^'\n]+)' (?:succeeded|failed|was stopped)")


def submitted_jobs(folder: RunFolder, run: Record) -> list[Record]:
    """A sweep announces each job after all the output of the one before, so the whole log is searched."""
    jobs = (*unannounced_jobs(folder, run), *announced_jobs(folder, run, None))
    return list({job["id"]: job for job in jobs}.values())


def unannounced_jobs(folder: RunFolder, run: Record) -> list[Record]:
    """`JOB=$(sbatch ...)` prints nothing, but Slurm records the session that submitted, and the script leads one."""
    script = folder.read(PROCESS).get("job")
    return slurm.submitted_from(script[0], run["started"]) if script and run.get("submits_quietly") else []


def announced_jobs(folder: RunFolder, run: Record, most_bytes: int | None = SEARCHED_BYTES) -> list[Record]:
    if not run.get("submits"):
        return []
    paths = (folder.path(name) for name in (LOG, REDIRECTED_LOG))
    text = "".join(line for path in paths for line in _lines_with(_SIGNS[run["submits"]], path, most_bytes))
    if run["submits"] == "slurm":
        return [slurm.queued(*match.groups()) for match in _SLURM.finditer(text)]
    jobs, address, ended = [], None, set(_RAY_ENDED.findall(text))
    for match in _RAY.finditer(text):
        address = match[1] or address
        if match[2] and address:
            jobs.append({**ray_link.queued(match[2], address, run["ray_client"]), "logged_its_end": match[2] in ended})
    return jobs


def awaited_ray_jobs(folder: RunFolder, run: Record) -> list[Record]:
    """A script that keeps its job's id to itself still gives it to `ray job logs` or `ray job status`."""
    jobs = []
    for process in members(folder):
        command = " ".join(processes.command_line(process.pid))
        if asked := re.match(r"(?:\S+ )?\S*\bray job (?:logs|status) (.*)", command):
            environment = dict(entry.partition("=")[::2] for entry in processes.environment_of(process.pid))
            places = [environment.get(name, "") for name in ("RAY_API_SERVER_ADDRESS", "RAY_ADDRESS")]
            places += re.findall(r"--address[= ](\S+)", asked[1])
            places += (line.split()[-1] for line in _lines_with(_SIGNS["ray"][:1], folder.path(LOG), SEARCHED_BYTES))
            address = next((place for place in places if place.startswith(("http://", "https://"))), None)
            ids = re.sub(r"--(?:address|verify|log-style|log-color)[= ]\S+|(?<!\S)-\S+", "", asked[1]).split()
            if address and len(ids) == 1:
                jobs.append(ray_link.queued(ids[0], address.rstrip("/"), run["ray_client"]))
    return jobs


def _lines_with(signs: tuple[bytes, ...], path: str, most_bytes: int | None) -> Iterator[str]:
    with suppress(OSError, ValueError), open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        data = mmap.mmap(file.fileno(), min(size, most_bytes or size), access=mmap.ACCESS_READ)
        for at in sorted(at for sign in signs for at in _places(sign, data)):
            before = data[max(0, at - LONGEST_LINE) : at].rpartition(b"\n")[2]
            rest, end, _ = data[at : at + LONGEST_LINE].partition(b"\n")
            if end:
                yield COLOUR.sub("", (before + rest + end).decode(errors="replace"))


def _places(sign: bytes, data: mmap.mmap) -> Iterator[int]:
    at = -1
    while (at := data.find(sign, at + 1)) >= 0:
        yield at
