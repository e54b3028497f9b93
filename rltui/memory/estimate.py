"""A workload and a GPU in; the peak, its range and a verdict out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rltui.memory.architectures import ARCHITECTURES
from rltui.memory.correction import Comparison, corrected
from rltui.memory.lengths import (
    Sequences,
    effective_caps,
    highest_lengths,
    lengths_basis,
    likely_lengths,
    lowest_lengths,
)
from rltui.memory.off_gpu import checkpoint_gib, host_gib, on_unified_memory
from rltui.memory.overhead import HIGH, LIKELY, LOW, Margins
from rltui.memory.pool import Occupants, Pool
from rltui.workload.estimate import MemoryEstimate, Verdict
from rltui.workload.hardware import GIB, Gpu
from rltui.workload.roles import RealLengths, Workload

TIGHT = 0.1
NEGLIGIBLE_PADDING = 0.1


def estimate(
    workload: Workload,
    gpu: Gpu | None,
    real: RealLengths | None = None,
    earlier: Sequence[Comparison] = (),
    *,
    ranged: bool = True,
    release_is_guess: bool = False,
) -> MemoryEstimate:
    """`gpu` is the one with the least free memory; its `used_bytes` is what other processes hold.

    Unless `ranged`, the range is the likely peak alone, which takes a third of the work. What the engine's share
    is a share of depends on the release, so on a guessed one its lack of room is only a risk.
    """
    capacity = gpu.total_bytes / GIB if gpu and gpu.total_bytes else None
    measured = tuple(run.peak for run in earlier)
    if reason := next(_reasons_unknown(workload), None):
        return MemoryEstimate(reason=reason, capacity_gib=capacity, measured=measured)
    stated, workload = workload, on_unified_memory(workload) if gpu and gpu.unified else workload
    caps, engine = effective_caps(workload.lengths, real), workload.engine
    names = dict.fromkeys(role.pool for role in workload.roles)
    if engine and engine.kind != "transformers":
        names[engine.pool] = None

    occupants = [Occupants(name, workload, gpu) for name in names]

    def pools(lengths: Sequences, margins: Margins) -> list[Pool]:
        return [Pool(each, lengths, margins) for each in occupants]

    likely = pools(likely_lengths(caps, real), LIKELY)
    result = MemoryEstimate(
        capacity_gib=capacity,
        phases=tuple(phase for pool in likely for phase in pool.phases),
        train_allocated_gib=max(pool.train_allocated_gib for pool in likely),
        host_gib=host_gib(workload, [model.state for each in occupants for model in each.models]),
        checkpoint_gib=checkpoint_gib(workload),
        lengths_basis=lengths_basis(caps, real),
        measured=measured,
        assumptions=tuple(_assumptions(workload)),
        workload=stated,
    )
    if capacity is None:
        return replace(result, reason="the GPU's memory isn't known")

    low = pools(lowest_lengths(caps, real), LOW) if ranged else likely
    high = pools(highest_lengths(caps, real), HIGH) if ranged else likely
    cache = next((pool.cache for pool in likely if pool.cache), None)
    largest_cache = next((pool.size_cache(profiled=0) for pool in low if pool.cache), None)
    most_capacity = gpu.most_bytes / GIB if gpu and gpu.most_bytes else capacity
    in_doubt = release_is_guess or most_capacity > capacity
    engine_problem = largest_cache.problem if largest_cache else None
    others = ((gpu and gpu.used_bytes) or 0) / GIB
    peak_phase = max(result.phases, key=lambda phase: phase.gib)
    phases = corrected(result.phases, earlier)
    highest = max(phases, key=lambda phase: phase.gib)
    peak = highest.gib
    return replace(
        result,
        verdict=verdict(peak, capacity, engine_starts=engine_problem is None or in_doubt),
        phases=phases,
        peak_gib=peak,
        peak_phase=highest.name,
        low_gib=min(peak, _peak(low)),
        high_gib=max(peak, _peak(high) + max(0.0, peak - peak_phase.gib)),
        high_phase=max((phase for pool in high for phase in pool.phases), key=lambda phase: phase.gib).name,
        high_cause=_high_cause(workload, real, high),
        uncorrected_gib=peak_phase.gib - others,
        kv_cache_tokens=cache.tokens if cache else None,
        sequences_in_cache=cache.tokens // caps.total if cache else None,
        engine_risk=cache.problem if cache else None,
        engine_problem=engine_problem,
        engine_is_in_doubt=in_doubt,
        most_capacity_gib=most_capacity,
    )


def own_phases_gib(workload: Workload, gpu: Gpu, real: RealLengths | None) -> tuple[float, ...]:
    """By the formulas alone and without other processes, which is what compares with a measurement."""
    others = (gpu.used_bytes or 0) / GIB
    return tuple(phase.gib - others for phase in estimate(workload, gpu, real, ranged=False).phases)


def verdict(peak_gib: float, capacity_gib: float, *, engine_starts: bool = True) -> Verdict:
    """An engine that finds too little memory stops before the card is full."""
    if abs(peak_gib - capacity_gib) <= TIGHT * capacity_gib:
        return "tight"
    return "fits" if peak_gib < capacity_gib and engine_starts else "oom"


def _peak(pools: list[Pool]) -> float:
    return max(phase.gib for pool in pools for phase in pool.phases)


def _reasons_unknown(workload: Workload) -> Iterator[str]:
    if not workload.roles:
        yield "the job trains no model"
    engine = workload.engine
    for model in [role.model for role in workload.roles] + ([engine.model] if engine else []):
        if model.unmodelled or model.model_type not in ARCHITECTURES:
            yield f"{model.name} {model.unmodelled or 'has an unfamiliar architecture'}, which isn't modelled"
    if not all(count is None or 0 < count < 10**12 for count in _counts(workload)):
        yield "a batch size, length or GPU count is out of range"
    if engine and not 0 < engine.share <= 1:
        yield "the engine's share of the GPU is not between 0 and 1"
    for role in workload.roles:
        if role.model.experts and role.sharding == "fsdp2" and role.expert_parallel == 1 and role.shards > 0:
            # transformers 5 stacks a layer's experts in one tensor, which FSDP2 pads to a multiple of the GPUs.
            count = role.model.experts.count
            if -count % role.shards > count * NEGLIGIBLE_PADDING:
                yield f"FSDP2 pads {count} experts to fit {role.shards} GPUs under transformers 5, but not under 4"


def _counts(workload: Workload) -> Iterator[int | None]:
    yield from (workload.lengths.total, workload.lengths.prompt + 1, workload.lengths.response + 1)
    for role in workload.roles:
        yield from (role.shards, role.tensor_parallel, role.pipeline_parallel)
        yield from (role.sequence_parallel, role.expert_parallel, role.lora.rank if role.lora else None)
        for batch in (role.train, role.infer):
            if batch:
                yield from (batch.sequences or batch.token_budget or 0, batch.token_budget, batch.available or None)
    if engine := workload.engine:
        yield from (engine.tensor_parallel, engine.pipeline_parallel, engine.max_batched_tokens, engine.max_sequences)


def _assumptions(workload: Workload) -> Iterator[str]:
    yield from workload.assumptions
    if any(role.model.vision_parameters for role in workload.roles):
        yield "The data is text: the image encoder's weights are counted, its activations are not."
    if any(role.model.experts and role.expert_parallel > 1 for role in workload.roles):
        yield "Tokens are spread evenly among the experts."


def _high_cause(workload: Workload, real: RealLengths | None, high: list[Pool]) -> str:
    phase = max((phase for pool in high for phase in pool.phases), key=lambda phase: phase.gib)
    cap = workload.lengths.response
    grows = phase.name in ("log-probs", "critic-update", "actor-update")
    passes = (batch for role in workload.roles for batch in (role.train, role.infer))
    if grows and any(batch and batch.budget_omits_padding for batch in passes):
        return "sequences are short: the token budget counts no padding, so it lets in more padded rows"
    if grows and likely_lengths(workload.lengths, real).response.mean < cap:
        return f"responses grow to their cap of {cap:,} tokens"
    return "fragmentation, NCCL and CUDA graphs take more than usual"
