"""The result of the memory model. Sizes are GiB on one GPU unless named otherwise."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Literal

from rltui.workload.roles import Workload

Verdict = Literal["fits", "tight", "oom", "unknown"]
PhaseName = Literal["start-up", "weight-sync", "rollout", "log-probs", "critic-update", "actor-update", "checkpoint"]
EngineProblem = Literal["no-room-for-cache", "share-not-free"]
STEPS_FOR_A_PEAK = 2
"""The optimizer's state first meets a whole step's activations in the second one."""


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

    @cached_property
    def gib(self) -> float:
        return sum(part.gib for part in self.parts)


@dataclass(frozen=True)
class MeasuredPeak:
    """The most that an earlier run's own processes held on a GPU, and what the formulas alone had estimated."""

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
    engine_problem: EngineProblem | None = None
    """Why the rollout engine will refuse to start, even at the low end of every uncertain term."""
    engine_risk: EngineProblem | None = None
    """Why it would refuse by the best estimate."""
    host_gib: float | None = None
    """RAM on one node for what is offloaded, without the data or the processes themselves."""
    checkpoint_gib: float | None = None
    lengths_basis: str = ""
    """Which lengths were assumed, and where they came from."""
    measured: tuple[MeasuredPeak, ...] = ()
    uncorrected_gib: float | None = None
    """The job's own peak by the formulas alone, without other processes: a later `MeasuredPeak.estimated_gib`."""
    high_cause: str = ""
    """What would take the peak to `high_gib`, as a clause: `responses reach 8,192 tokens`."""
    assumptions: tuple[str, ...] = ()
    engine_is_in_doubt: bool = False
    """`engine_problem` rests on a guess at the release or at the GPU."""
    most_capacity_gib: float | None = None
    """What the GPU may have, where `capacity_gib` is only assumed."""
    workload: Workload | None = field(default=None, compare=False, repr=False)
    """What was estimated."""
    high_phase: PhaseName | None = None
    """The phase that reaches `high_gib`, which needn't be the likeliest peak."""

    @property
    def engine_surely_fails(self) -> bool:
        return self.engine_problem is not None and not self.engine_is_in_doubt

    @property
    def is_surely_over(self) -> bool:
        """Even the low end is over the largest GPU that this may be."""
        return (self.low_gib or 0) > (self.most_capacity_gib or self.capacity_gib or inf)

    @property
    def only_the_engine_lacks_room(self) -> bool:
        """The verdict is `oom` although the peak is under capacity."""
        return self.verdict == "oom" and (self.peak_gib or 0) < (self.capacity_gib or 0)
