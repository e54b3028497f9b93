"""The result of the memory model. Sizes are GiB on one GPU unless named otherwise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["fits", "tight", "oom", "unknown"]
PhaseName = Literal["start-up", "weight-sync", "rollout", "log-probs", "critic-update", "actor-update", "checkpoint"]


@dataclass(frozen=True)
class Part:
    name: str
    gib: float
    formula: str
    """One line, with the user's numbers in it."""


@dataclass(frozen=True)
class Phase:
    name: PhaseName
    role: str
    """The pool of GPUs that it runs on."""
    parts: tuple[Part, ...]

    @property
    def gib(self) -> float:
        return sum(part.gib for part in self.parts)


@dataclass(frozen=True)
class MeasuredPeak:
    """The most that NVML showed for an earlier run, and what the uncorrected model had estimated for it."""

    run_id: str
    gib: float
    estimated_gib: float
    lower_bound: bool = False
    """The run died of lack of memory, so it needed more than this."""


@dataclass(frozen=True)
class MemoryEstimate:
    verdict: Verdict = "unknown"
    reason: str | None = None
    """Why the verdict is unknown."""
    capacity_gib: float | None = None
    peak_gib: float | None = None
    low_gib: float | None = None
    high_gib: float | None = None
    peak_phase: PhaseName | None = None
    phases: tuple[Phase, ...] = ()
    train_allocated_gib: float | None = None
    kv_cache_tokens: int | None = None
    sequences_in_cache: int | None = None
    """Sequences of the full length that the KV cache holds at once."""
    engine_problem: Literal["no-room-for-cache", "share-not-free"] | None = None
    """Why the rollout engine would refuse to start."""
    host_gib: float | None = None
    checkpoint_gib: float | None = None
    lengths_basis: str = ""
    """Which lengths were assumed, and where they came from."""
    measured: tuple[MeasuredPeak, ...] = ()
