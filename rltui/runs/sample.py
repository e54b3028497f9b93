"""What a job's machine, or its cluster, is doing now."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rltui.workload.hardware import Gpu


@dataclass(frozen=True)
class JobProcess:
    pid: int
    name: str
    ram_bytes: int
    gpu_bytes: int | None = None


@dataclass(frozen=True)
class Sample:
    time: float
    gpus: tuple[Gpu, ...] = ()
    """All of the machine's."""
    job_gpus: frozenset[int] = frozenset()
    """The `Gpu.index` of those that this job uses."""
    processes: tuple[JobProcess, ...] = ()
    """This job's, largest first."""
    ram_used_bytes: int | None = None
    ram_total_bytes: int | None = None
    cpu_percent: float | None = None


@dataclass(frozen=True)
class RayNode:
    address: str
    state: str
    cpus: float
    gpus: float


@dataclass(frozen=True)
class RayActor:
    name: str
    state: str
    node: str | None
    pid: int | None
    gpus: float


@dataclass(frozen=True)
class ClusterJob:
    kind: Literal["ray", "slurm"]
    id: str
    state: str
    """In the cluster's own words: `PENDING`, `TIMEOUT`."""
    reason: str | None = None
    """Why it waits or ended, such as why a placement group can't be placed."""
    where: str | None = None
    """Ray's address, or Slurm's nodes."""
    nodes: tuple[RayNode, ...] = ()
    actors: tuple[RayActor, ...] = ()
    time_limit: str | None = None
