"""The host's RAM, shared memory, open-file limit and Ray."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.facts.situation import ray_temp_folder
from rltui.findings import Finding, Fix
from rltui.workload.hardware import GIB

if TYPE_CHECKING:
    from rltui.facts.machine import Machine
    from rltui.planning.checks.subject import Subject

LEAST_SHARED_MEMORY = GIB
"""What NCCL's troubleshooting guide gives a container."""
LEAST_OPEN_FILES = 4096
RAY_DISK_THRESHOLD = 0.95
"""Ray's `local_fs_capacity_threshold`."""
RAY_RAM_THRESHOLD = 0.95
"""Ray's `memory_usage_threshold`, above which it kills workers."""


def _machine(subject: Subject) -> Machine | None:
    return subject.facts.machine if subject.on_host and subject.sees_our_files else None


def ram_holds_what_is_offloaded(subject: Subject) -> Iterator[Finding]:
    machine, needed = _machine(subject), subject.memory.host_gib
    if machine and machine.ram_bytes and needed and subject.job.hardware.gpus:
        ram = machine.ram_bytes / GIB
        if needed > ram * RAY_RAM_THRESHOLD:
            yield Finding(
                "host-memory",
                "warning",
                "host-memory",
                f"Offloading needs about {needed:.0f} GiB of RAM; the machine has {ram:.0f}",
                "The kernel, or Ray's memory monitor, will kill a worker.",
                fixes=(Fix("Offload less, or spread the job over more nodes"),),
            )


def shared_memory_is_large_enough(subject: Subject) -> Iterator[Finding]:
    machine = _machine(subject)
    free = machine.shared_memory_bytes if machine else None
    if free is not None and free < LEAST_SHARED_MEMORY and len(subject.job.hardware.gpus) > 1:
        yield Finding(
            "shared-memory-small",
            "warning",
            "host-memory",
            f"/dev/shm has only {free / 2**20:,.0f} MiB free",
            "NCCL, data loader workers and Ray's object store all use it, and fail with a bus error when it fills.",
            fixes=(Fix("Start the container with --shm-size=16g or --ipc=host"),),
            sources=("https://docs.nvidia.com/deeplearning/nccl/user-guide/docs/troubleshooting.html",),
        )


def enough_files_can_be_open(subject: Subject) -> Iterator[Finding]:
    machine = _machine(subject)
    # Ray raises the soft limit to the hard one by itself, so only the hard limit can be too low.
    limit = machine.open_files_hard if machine else None
    if limit is not None and limit <= LEAST_OPEN_FILES and subject.needs.uses_ray:
        yield Finding(
            "open-file-limit",
            "warning",
            "cluster",
            f"A process may open only {limit:,} files",
            "Ray keeps sockets open between its workers, and fails with 'Too many open files' on many cores.",
            fixes=(Fix("Raise the hard limit (in a container, --ulimit nofile=65535)", command="ulimit -n 65535"),),
        )


def ray_has_disk(subject: Subject) -> Iterator[Finding]:
    folder = ray_temp_folder(subject.job.environment)
    disk = subject.facts.disks.get(folder) if subject.needs.uses_ray and _machine(subject) else None
    if disk and disk.free_bytes < disk.total_bytes * (1 - RAY_DISK_THRESHOLD) and not subject.runs_first("--temp-dir"):
        yield Finding(
            "ray-temp-full",
            "warning",
            "disk",
            f"Ray's temp folder is over 95% full ({disk.free_bytes / GIB:.0f} GiB free)",
            f"Ray keeps logs and spilled objects in {folder}, and refuses to spill above 95%.",
            fixes=(Fix("Point RAY_TMPDIR at a short path on a larger disk"),),
        )


def no_ray_is_running(subject: Subject) -> Iterator[Finding]:
    machine, launch = _machine(subject), subject.job.launch
    means_to_join = launch.submission or subject.needs.nodes != 1 or "RAY_ADDRESS" in subject.job.environment
    if not subject.needs.uses_ray or means_to_join or subject.runs_first("ray stop"):
        return
    if machine and machine.ray_head_pid:
        yield Finding(
            "ray-already-running",
            "warning",
            "cluster",
            "A Ray cluster of yours is already running here",
            f"Its head is pid {machine.ray_head_pid}. If `ray start` began it, this job joins it, and gets its "
            "GPUs and environment rather than the script's.",
            fixes=(
                Fix("Give this job a Ray of its own", env={"RAY_ADDRESS": "local"}),
                Fix("See what the running one is doing", command="ray status"),
            ),
        )


CHECKS = (
    ram_holds_what_is_offloaded,
    shared_memory_is_large_enough,
    enough_files_can_be_open,
    ray_has_disk,
    no_ray_is_running,
)
