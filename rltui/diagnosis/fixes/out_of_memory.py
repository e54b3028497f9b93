"""Explains a GPU out-of-memory error in the job's own numbers, and has the planner find the edit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import isclose
from typing import TYPE_CHECKING

from rltui.diagnosis.fixes.failed_allocation import FailedAllocation
from rltui.diagnosis.health.logged_lengths import logged_lengths, logged_values
from rltui.findings import Fix
from rltui.workload.hardware import GIB, Gpu, Hardware

if TYPE_CHECKING:
    from rltui.diagnosis.failure import Failure
    from rltui.planning.plan import Plan
    from rltui.planning.workbench import Workbench
    from rltui.workload.estimate import MemoryEstimate, PhaseName

NOTABLE_GROWTH = 1.3
MOST_UNDERESTIMATE = 2.0
"""Past this, the memory model doesn't describe the job, and its numbers are not shown."""


def sentences_about(failure: Failure, allocation: FailedAllocation | None, plan: Plan | None) -> Iterator[str]:
    lengths = logged_values(failure.metrics, "length")
    if lengths and lengths[-1] > lengths[0] * NOTABLE_GROWTH:
        yield f"Responses grew from {lengths[0]:,.0f} to {lengths[-1]:,.0f} tokens."
    if allocation is None:
        return
    if plan and (tokens := _tokens_if_logits(allocation, plan)):
        yield f"The request is the size of the logits of {tokens:,} tokens."
    if allocation.asked > allocation.capacity:
        yield f"That one tensor is larger than the {allocation.capacity:.0f} GiB card."
    elif allocation.is_crowded:
        yield f"Other processes, maybe this job's own, held {allocation.others:.0f} of {allocation.capacity:.0f} GiB."
    elif allocation.is_fragmented:
        yield f"Memory was fragmented: {allocation.stranded:.1f} GiB was reserved but unused."
    elif allocation.free is not None:
        yield f"Only {allocation.free:.1f} of {allocation.capacity:.0f} GiB was free."


def fixes_of_the_gpu(allocation: FailedAllocation | None, workbench: Workbench | None) -> Iterator[Fix]:
    if allocation and allocation.is_crowded:
        yield Fix("See what else is on the GPUs, and end it or choose others", command="nvidia-smi")
    elif allocation and allocation.is_fragmented:
        from rltui.planning.allocator import against_fragmentation, smaller_splits

        yield from against_fragmentation(workbench.plan, workbench.facts) if workbench else [smaller_splits({})]


def assume_as_logged(workbench: Workbench, failure: Failure, allocation: FailedAllocation | None) -> None:
    """The GPU is the one in the message, never this machine's: the log may be someone else's."""
    hardware = workbench.facts.choices.hardware or Hardware(problem="the log doesn't give the GPU's size")
    if allocation:
        others = int(allocation.others * GIB) if allocation.is_crowded else None
        gpu = Gpu(0, f"{allocation.capacity:.0f} GiB", int(allocation.capacity * GIB), others)
        hardware = Hardware.of(gpu, 1, source="the log", count_known=False)
    workbench.assume(hardware, workbench.facts.choices.lengths or logged_lengths(failure.metrics, "from the log"))


def fitted_fixes(workbench: Workbench, failure: Failure, allocation: FailedAllocation | None) -> list[Fix]:
    """The crash proves that its phase needed more than the GPU. An estimate below that is scaled up to it."""
    from rltui.planning.fit.reduce_memory import COMFORTABLE, Goal
    from rltui.planning.fit.search import fit

    memory = workbench.plan.memory
    is_over = memory.verdict == "oom" and not memory.only_the_engine_lacks_room
    phase = failure.phase or (memory.peak_phase if is_over else None)
    estimated = _gib(memory, phase)
    if phase is None or not estimated or memory.capacity_gib is None:
        return []
    needed = max(estimated, memory.capacity_gib + (allocation.shortfall if allocation else 0))
    scale = needed / estimated
    if scale > MOST_UNDERESTIMATE:
        return []
    # Once a step has been logged, every other phase is known to fit as it is.
    shares = {other.name: _gib(memory, other.name) / memory.capacity_gib for other in memory.phases if failure.step}
    limits = {name: max(1.0, share * 1.001) for name, share in shares.items()} | {phase: COMFORTABLE / scale}
    found = fit(workbench.launch, workbench.facts, Goal(1.0, limits, engine_is_known_to_start=bool(failure.step)))
    fixes = []
    for option in found.options if found.needed else ():
        after = _gib(workbench.preview(option.fix).memory, phase) * scale
        change = f"{phase} peak {'over ' if scale > 1 else ''}{needed:.0f} → {after:.0f} GiB"
        fixes.append(replace(option.fix, text=f"{option.fix.text}: {change}", peak_gib=after))
    return [*fixes, Fix(f"Use {found.gpus_needed} GPUs of this size")] if found.gpus_needed else fixes


def _gib(memory: MemoryEstimate, name: PhaseName | None) -> float:
    return max((phase.gib for phase in memory.phases if phase.name == name), default=0.0)


def _tokens_if_logits(allocation: FailedAllocation, plan: Plan) -> int | None:
    """Only when it matches a padded micro-batch exactly; a packed one could be any size."""
    lengths, rows = plan.needs.lengths, plan.batch.micro_batch_per_gpu
    if plan.model is None or lengths is None or not rows or allocation.asked < 1:
        return None
    for tokens in (rows * lengths.total, rows * lengths.response):
        if any(isclose(tokens * plan.model.vocab * size / GIB, allocation.asked, abs_tol=0.011) for size in (2, 4)):
            return tokens
    return None
