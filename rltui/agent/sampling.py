"""Samples the machine's GPUs and memory, and the job's share of them."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import lru_cache
from typing import Any, Iterable

from rltui.agent import machine
from rltui.agent.gpus import read_gpus
from rltui.agent.processes import HAS_PROC, Process, Table
from rltui.agent.records import Record

IDLE_GPU_BYTES = 2**30
PROCESSES_LISTED = 40
_CGROUP_USAGE = {
    "/sys/fs/cgroup/memory.stat": ("anon", "shmem"),
    "/sys/fs/cgroup/memory/memory.stat": ("total_rss", "total_shmem"),
}


def keep_nvml_open() -> None:
    """Starting NVML is slow, but it counts its users: while this one remains, each reading finds it started."""
    with suppress(Exception):
        import pynvml

        pynvml.nvmlInit()


def sample_machine(job: Iterable[Process] = ()) -> Record:
    gpus = read_gpus()["gpus"]
    on_gpus: dict[int, int] = {}
    for gpu in gpus:
        for holder in gpu["processes"]:
            on_gpus[holder["pid"]] = on_gpus.get(holder["pid"], 0) + (holder.get("used_bytes") or 0)
    largest = sorted(job, key=lambda process: (on_gpus.get(process.pid, -1), process.ram_bytes), reverse=True)
    used, total = _host_memory()
    return {
        "time": time.time(),
        "gpus": gpus,
        "processes": [
            {"pid": one.pid, "name": one.name, "ram_bytes": one.ram_bytes, "gpu_bytes": on_gpus.get(one.pid)}
            for one in largest[:PROCESSES_LISTED]
        ],
        "ram_used_bytes": used,
        "ram_total_bytes": total,
        "cpu_ticks": _cpu_ticks(),
    }


def job_bytes(gpu: Record, job: set[int], table: Table, idle_at_start: dict[str, int]) -> int | None:
    """What the job holds on this GPU; None when it isn't on it, or when that can't be told."""
    holders = gpu["processes"]
    ours = [holder for holder in holders if holder["pid"] in job]
    if ours and all(holder.get("used_bytes") is not None for holder in ours):
        return sum(int(holder["used_bytes"]) for holder in ours)
    # In a container NVML gives the host's pids, or none. Growth on an idle GPU given to this job is then its own.
    if any(holder["pid"] in table and holder["pid"] not in job for holder in holders):
        return None
    before = idle_at_start.get(gpu.get("uuid") or "")
    grown = 0 if before is None else (gpu.get("used_bytes") or 0) - before
    return grown if grown > IDLE_GPU_BYTES else None


def idle_gpus(uuids: Iterable[str]) -> dict[str, int]:
    """Of these, the ones that hold next to nothing now, with what they do hold."""
    wanted = set(uuids)
    gpus = [gpu for gpu in read_gpus()["gpus"] if gpu.get("uuid") in wanted] if wanted else []
    used = {gpu["uuid"]: gpu.get("used_bytes") for gpu in gpus}
    return {uuid: held for uuid, held in used.items() if held is not None and held < IDLE_GPU_BYTES}


def _host_memory() -> tuple[int | None, int | None]:
    if not HAS_PROC:
        import psutil

        memory = psutil.virtual_memory()
        return memory.total - memory.available, memory.total
    try:
        sizes = _counters("/proc/meminfo")
        available, total = sizes["MemAvailable:"] * 1024, sizes["MemTotal:"] * 1024
    except (OSError, KeyError, ValueError):
        return None, None
    limit = _ram_limit()
    if limit < total:  # In a container, it is the limit that the job is killed at.
        for path, names in _CGROUP_USAGE.items():
            with suppress(OSError, KeyError, ValueError):
                return sum(map(_counters(path).__getitem__, names)), limit
    return total - available, total


@lru_cache(maxsize=None)
def _ram_limit() -> int:
    return int(machine.describe()["ram_bytes"])


def _counters(path: str) -> dict[str, int]:
    with open(path) as file:
        return {name: int(count) for name, count, *_ in map(str.split, file)}


def _cpu_ticks() -> tuple[float, float]:
    """Idle and total time since boot; two of these give the load between them."""
    ticks: Any
    if HAS_PROC:
        with open("/proc/stat") as file:
            ticks = [int(count) for count in file.readline().split()[1:9]]
        return ticks[3] + ticks[4], sum(ticks)
    import psutil

    ticks = psutil.cpu_times()
    return ticks.idle, sum(ticks)
