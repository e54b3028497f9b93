"""The machine that a job is planned for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

GIB = 2**30


@dataclass(frozen=True)
class GpuProcess:
    pid: int
    used_bytes: int | None
    name: str | None = None
    user: str | None = None


@dataclass(frozen=True)
class Gpu:
    """One device as CUDA would list it: a whole card or a MIG slice. What NVML can't tell is None."""

    index: int
    name: str
    total_bytes: int | None
    """What a process can use, without the driver's own reservation."""
    used_bytes: int | None = None
    uuid: str | None = None
    compute_capability: tuple[int, int] | None = None
    utilization_percent: int | None = None
    temperature_celsius: int | None = None
    power_watts: float | None = None
    mig: bool = False
    processes: tuple[GpuProcess, ...] = ()
    card_uuid: str | None = None
    """For a MIG slice, that of the card which it is cut from."""
    unified: bool = False
    """Its memory is the host's RAM, as on a GB10."""
    lost: bool = False
    """The driver lists it but can no longer reach it."""
    assumption: str | None = None
    """Says what was taken for granted, where a name leaves its size open."""
    most_bytes: int | None = None
    """The most that it may have, where that is more than `total_bytes`."""

    @property
    def free_bytes(self) -> int | None:
        return None if self.total_bytes is None else self.total_bytes - (self.used_bytes or 0)


@dataclass(frozen=True)
class Hardware:
    """One node, as the job will see it."""

    gpus: tuple[Gpu, ...] = ()
    source: str = "unknown"
    """For the screen: `NVML`, `--gpus`, `#SBATCH`, `the log`."""
    count_known: bool = True
    """False when only the kind of GPU is known, as from an out-of-memory message."""
    driver: str | None = None
    problem: str | None = None
    """Why no GPU is listed."""
    driver_fault: Literal["mismatch", "other"] | None = None
    """NVIDIA's library is there and won't start. With `mismatch`, it is not the loaded kernel module's version."""
    guessed_among: tuple[Gpu, ...] = ()
    """The machine's unlike GPUs, when CUDA numbers them in an order of its own, so that `gpus` is a guess."""

    @classmethod
    def of(cls, kind: Gpu, count: int, *, source: str, count_known: bool = True) -> Hardware:
        return cls(tuple(replace(kind, index=index) for index in range(count)), source, count_known)
