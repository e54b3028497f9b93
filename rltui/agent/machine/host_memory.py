"""The machine's RAM, as bytes in use and bytes in all. Both are None where they can't be read."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from rltui.agent.machine import limits
from rltui.agent.machine.processes import HAS_PROC

_CGROUP_USAGE = {
    "/sys/fs/cgroup/memory.stat": ("anon", "shmem"),
    "/sys/fs/cgroup/memory/memory.stat": ("total_rss", "total_shmem"),
}


def physical_memory() -> tuple[int | None, int | None]:
    if not HAS_PROC:
        import psutil

        memory = psutil.virtual_memory()
        return memory.total - memory.available, memory.total
    try:
        sizes = _counters("/proc/meminfo")
        return (sizes["MemTotal:"] - sizes["MemAvailable:"]) * 1024, sizes["MemTotal:"] * 1024
    except (OSError, KeyError, ValueError):
        return None, None


def usable_memory() -> tuple[int | None, int | None]:
    """In a container, the total is the limit that the job is killed at."""
    used, total = physical_memory()
    if HAS_PROC and total and _ram_limit() < total:
        for path, names in _CGROUP_USAGE.items():
            with suppress(OSError, KeyError, ValueError):
                return sum(map(_counters(path).__getitem__, names)), _ram_limit()
    return used, total


@lru_cache(maxsize=None)
def _ram_limit() -> int:
    return int(limits.describe()["ram_bytes"])


def _counters(path: str) -> dict[str, int]:
    with open(path) as file:
        return {name: int(count) for name, count, *_ in map(str.split, file)}
