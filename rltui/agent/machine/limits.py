"""The limits of this machine that end RL jobs: RAM, shared memory, open files and disk."""

from __future__ import annotations

import os
import resource
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def describe() -> dict[str, Any]:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    shared_memory = disk("/dev/shm") if os.path.isdir("/dev/shm") else None
    return {
        "ram_bytes": _ram_bytes(),
        "shared_memory_bytes": shared_memory["free_bytes"] if shared_memory else None,
        "open_files_hard": None if hard < 0 else hard,
        "ray_head_pid": _own_ray_head(),
    }


def disk(path: str) -> dict[str, Any] | None:
    """The file system that holds `path`, or will once it is made."""
    folder = Path(os.path.realpath(path))
    existing = next(parent for parent in (folder, *folder.parents) if os.path.exists(parent))
    try:
        usage = shutil.disk_usage(existing)
    except OSError:
        return None
    return {
        "free_bytes": usage.free,
        "total_bytes": usage.total,
        "kind": _file_system(existing),
        "writable": os.access(existing, os.W_OK),
    }


def _ram_bytes() -> int:
    sizes = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text()))
    return min(sizes)


def _file_system(path: Path) -> str | None:
    try:
        mounts = [line.split() for line in Path("/proc/mounts").read_text(errors="replace").splitlines()]
    except OSError:
        return None
    kinds = {Path(mount[1].replace("\\040", " ")): mount[2] for mount in mounts}
    return next((kinds[parent] for parent in (path, *path.parents) if parent in kinds), None)


def _own_ray_head() -> int | None:
    """The pid of a Ray head that this user has running."""
    for name in Path("/proc").glob("[0-9]*/comm"):
        with suppress(OSError):
            if name.read_bytes() == b"gcs_server\n" and name.stat().st_uid == os.getuid():
                return int(name.parent.name)
    return None
