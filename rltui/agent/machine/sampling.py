"""Samples the machine's GPUs and memory, and the job's share of them."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import Any, Iterable

from rltui.agent.machine.gpus import read_gpus
from rltui.agent.machine.host_memory import usable_memory
from rltui.agent.machine.processes import HAS_PROC, Process, Table
from rltui.agent.storage.records import Record

IDLE_GPU_BYTES = 2**30
PROCESSES_LISTED = 40
_GPU_DEVICE = re.compile(r"nvidia(\d+|ctl|-uvm)")


def keep_nvml_open() -> None:
    """Starting NVML is slow, but it counts its users: while this one remains, each reading finds it started."""
    if read_gpus().get("fault"):  # Asking again might never return.
        return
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
    used, total = usable_memory()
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
    holders = _without_namesakes([holder for holder in gpu["processes"] if holder["pid"] in table], job)
    ours = [holder for holder in holders if holder["pid"] in job]
    if ours and all(holder.get("used_bytes") is not None for holder in ours):
        return sum(int(holder["used_bytes"]) for holder in ours)
    # In a container NVML gives the host's pids, or none. Growth on an idle GPU given to this job is then its own.
    if any(holder["pid"] not in job for holder in holders):
        return None
    before = idle_at_start.get(gpu.get("uuid") or "")
    grown = 0 if before is None else (gpu.get("used_bytes") or 0) - before
    return grown if grown > IDLE_GPU_BYTES else None


def _without_namesakes(holders: list[Record], job: set[int]) -> list[Record]:
    """In a container, a pid of the host's may happen to be the number of some process here that uses no GPU."""
    users = [holder for holder in holders if _has_a_gpu_open(holder["pid"]) is not False]
    # Where not even the job has the device open, as under WSL, open files show nothing.
    return users if len(users) < len(holders) and any(map(_has_a_gpu_open, job)) else holders


def _has_a_gpu_open(pid: int) -> bool | None:
    """None where its open files can't be seen."""
    folder = f"/proc/{pid}/fd"
    try:
        for number in os.listdir(folder):
            with suppress(FileNotFoundError):
                if _GPU_DEVICE.fullmatch(os.path.basename(os.readlink(f"{folder}/{number}"))):
                    return True
    except OSError:
        return None
    return False


def idle_gpus(uuids: Iterable[str]) -> dict[str, int]:
    """Of these, the ones that hold next to nothing now, with what they do hold."""
    wanted = set(uuids)
    gpus = [gpu for gpu in read_gpus()["gpus"] if gpu.get("uuid") in wanted] if wanted else []
    used = {gpu["uuid"]: gpu.get("used_bytes") for gpu in gpus}
    return {uuid: held for uuid, held in used.items() if held is not None and held < IDLE_GPU_BYTES}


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
