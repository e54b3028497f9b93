"""What each stage's micro-batch must be."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from rltui.findings import Fix
from rltui.trainers.checks import divisors, if_known, nearest_valid
from rltui.trainers.kit.problems import Problem
from rltui.trainers.verl import keys
from rltui.trainers.verl.checks.batch import VALIDATION, is_validated
from rltui.trainers.verl.checks.problems import (
    changing,
    for_every_stage,
    for_every_update,
    for_stages,
    micro_batch_effect,
    problem,
    source,
    to_divisors,
    to_multiples,
)
from rltui.trainers.verl.keys import GPU_KEYS, short
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, OLD_LOG_PROBS, REFERENCE, VALUES, Stage

WORKER_START = "fsdp_workers.py __init__"


def _is_validated(layout: VerlLayout, stage: Stage) -> bool:
    """The actor's switch decides for the log-prob stages too."""
    switch = ACTOR_UPDATE if stage in (OLD_LOG_PROBS, REFERENCE) else stage
    return layout.has("validates") and not layout.config.flag(switch.dynamic_key)


def _to_per_gpu(layout: VerlLayout, stage: Stage) -> Fix:
    size = max(1, layout.config.size(stage.global_key) // layout.data_parallel(stage))
    return Fix(f"Use {short(stage.per_gpu_key)}={size} instead", set={stage.global_key: None, stage.per_gpu_key: size})


@for_stages(lambda stage: stage is not VALUES)
def exactly_one_size_is_set(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    pair = (stage.per_gpu_key, stage.global_key)
    if stage.per_gpu_key not in layout.config:
        return
    authority = source(VALIDATION, "validates")
    given = sum(map(layout.is_set, pair))
    if given == 0 and (_is_validated(layout, stage) or not layout.is_dynamic(stage)):
        yield problem(
            "micro-batch-unset",
            f"The {stage.name} micro-batch size isn't set",
            f"{short(stage.per_gpu_key)} has no default, and this pass isn't batched by tokens.",
            pair,
            authority if _is_validated(layout, stage) else source("the worker's split into micro-batches"),
            [changing(layout, stage.per_gpu_key, size) for size in {if_known(layout.micro) or 1: None, 1: None}],
        )
    elif given == 2 and _is_validated(layout, stage):
        follows = stage.per_gpu_key not in layout.config.origins
        yield problem(
            "micro-batch-twice",
            f"The {stage.name} micro-batch size is set both globally and per GPU",
            f"verl takes only one of them{', and the per-GPU key defaults to the global one' * follows}.",
            pair,
            authority,
            [_to_per_gpu(layout, stage) if follows else changing(layout, stage.global_key, None)],
        )


@for_stages(lambda stage: stage in (ACTOR_UPDATE, OLD_LOG_PROBS, REFERENCE))
def global_size_is_still_read(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    if not layout.is_set(stage.global_key) or layout.is_set(stage.per_gpu_key) or layout.is_dynamic(stage):
        return
    if stage is REFERENCE and layout.lora_rank():
        return
    if layout.uses_engine:
        cause = "It passes validation, but the workers read only the per-GPU key and fail."
        authority = source("engine_workers.py init_model", "engine-workers")
    elif (
        stage is ACTOR_UPDATE and layout.is_megatron and layout.has("validates-megatron-micro") and is_validated(layout)
    ):
        cause = "With Megatron, validation multiplies by the per-GPU key, and fails on null."
        authority = source(VALIDATION, "validates-megatron-micro")
    else:
        return
    title = f"{short(stage.global_key)} no longer works"
    yield problem(
        "global-micro-batch",
        title,
        cause,
        (stage.global_key, stage.per_gpu_key),
        authority,
        [_to_per_gpu(layout, stage)],
    )


def _is_global_size_refused(layout: VerlLayout, stage: Stage) -> bool:
    if not (stage.mini_key and _is_validated(layout, stage) and layout.is_set(stage.global_key)):
        return False
    size = layout.config.size(stage.global_key)
    sequence_parallel = layout.config.size(f"{stage.owner}.ulysses_sequence_parallel_size", 1)
    return bool(layout.config.size(stage.mini_key) % size) or size * sequence_parallel < layout.world


@for_every_update
def global_size_passes_validation(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    if not _is_global_size_refused(layout, stage):
        return
    size, mini = layout.config.size(stage.global_key), layout.config.size(stage.mini_key)
    ranks = layout.data_parallel(stage)
    sizes = nearest_valid(size, lambda each: each % ranks == 0, divisors(mini))
    yield problem(
        "global-micro-batch-split",
        f"The {stage.name}'s global micro-batch of {size:,} "
        + (f"doesn't divide {mini:,}" if mini % size else f"is too small for {layout.world} GPUs"),
        "It counts all GPUs, and must divide ppo_mini_batch_size as written. verl checks this at the start.",
        (stage.global_key, stage.mini_key, *GPU_KEYS),
        source(VALIDATION, "validates"),
        [
            *(changing(layout, stage.global_key, each, micro_batch_effect(layout, stage)) for each in sorted(sizes)),
            _to_per_gpu(layout, stage),
        ],
    )


def _is_asserted(layout: VerlLayout, stage: Stage) -> bool:
    """Whether a remainder in the mini-batch stops the job, rather than skew the loss."""
    if layout.uses_engine:
        return not layout.is_dynamic(stage)
    return not layout.is_megatron and (
        layout.micro_key(stage) == stage.global_key or layout.has("checks-per-gpu-micro")
    )


@for_every_stage
def global_size_reaches_every_gpu(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    key = layout.micro_key(stage)
    if key != stage.global_key or _is_global_size_refused(layout, stage):
        return
    if stage is VALUES and key not in layout.config.origins:
        return
    if layout.micro(stage) == 0 and (not layout.is_dynamic(stage) or (stage.mini_key and _is_asserted(layout, stage))):
        ranks = layout.micro_unit(stage)
        yield problem(
            "micro-batch-zero",
            f"The {stage.name} micro-batch of {layout.config.size(key)} floors to 0 on {ranks} GPUs",
            f"{short(key)} counts samples over all GPUs, so it must be at least {ranks}.",
            (key, *GPU_KEYS),
            source(WORKER_START, "fsdp-workers"),
            [changing(layout, key, ranks, micro_batch_effect(layout, stage))],
        )


@for_every_update
def micro_batch_divides_mini_batch(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    is_asserted = _is_asserted(layout, stage)
    if (layout.is_dynamic(stage) and not is_asserted) or _is_global_size_refused(layout, stage):
        return
    mini, micro, key, ranks = (
        layout.mini(stage),
        layout.micro(stage),
        layout.micro_key(stage),
        layout.data_parallel(stage),
    )
    if not mini or not micro or mini % micro == 0 or (layout.uses_engine and layout.mini_total(stage) % ranks):
        return
    sizes = f"{short(stage.mini_key)} {layout.config.size(stage.mini_key):,}"
    shares = f"{sizes} x {layout.mini_factor(stage)} / {ranks} ranks is {mini:,} samples on each."
    if layout.is_dynamic(stage):
        outcome = "The worker checks this even under token batching, which doesn't use the size."
    elif is_asserted:
        outcome = "It fails inside a worker, after validation."
    elif micro > mini and not layout.is_megatron:
        outcome = "The loss is then divided by zero passes, so the gradients aren't finite."
    else:
        outcome = "The last pass is short, and the loss is silently mis-scaled."
    if layout.uses_engine:
        authority = source("engine/utils.py prepare_micro_batches", "engine-workers")
    else:
        authority = source(f"{WORKER_START}, dp_actor.py update_policy", "fsdp-workers")
    effect = "none" if layout.is_dynamic(stage) else micro_batch_effect(layout, stage)
    whole = micro * ranks
    yield problem(
        "micro-batch-split",
        f"The {stage.name}'s micro-batch of {micro:,} doesn't divide its mini-batch of {mini:,}",
        f"{shares} {outcome}",
        (key, stage.mini_key, keys.GROUP, *GPU_KEYS),
        authority,
        [
            *([changing(layout, key, None)] if layout.is_dynamic(stage) and stage.per_gpu_key in layout.config else ()),
            *to_divisors(layout, key, mini, effect, layout.micro_unit(stage)),
            *to_multiples(layout, stage.mini_key, whole // gcd(whole, layout.mini_factor(stage))),
        ],
        severity="error" if is_asserted else "warning",
    )


@for_stages(lambda stage: stage in (OLD_LOG_PROBS, REFERENCE))
def log_prob_batch_divides_the_ranks_share(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    if not layout.uses_engine or layout.is_dynamic(stage) or (stage is REFERENCE and layout.lora_rank()):
        return
    if stage is OLD_LOG_PROBS and layout.config.flag("algorithm.rollout_correction.bypass_mode"):
        return
    held, micro = layout.rank_samples(stage), layout.micro(stage)
    if held % micro:
        yield problem(
            "log-prob-split",
            f"The {stage.name} micro-batch of {micro:,} doesn't divide a rank's {held:,} samples",
            "The engine workers take no short pass. It fails after the first generation.",
            (stage.per_gpu_key, layout.prompts_key, keys.GROUP, *GPU_KEYS),
            source("engine/utils.py prepare_micro_batches", "engine-workers"),
            to_divisors(layout, stage.per_gpu_key, held),
        )


def token_batching_is_on_for_both(layout: VerlLayout) -> Iterator[Problem]:
    if layout.uses_engine and layout.is_dynamic(ACTOR_UPDATE) != layout.is_dynamic(OLD_LOG_PROBS):
        yield problem(
            "token-batching-differs",
            "The actor's update and log-probs disagree on token batching",
            "The worker asserts that the two switches are equal.",
            (OLD_LOG_PROBS.dynamic_key, ACTOR_UPDATE.dynamic_key),
            source("engine_workers.py init_model", "engine-workers"),
            [changing(layout, OLD_LOG_PROBS.dynamic_key, layout.is_dynamic(ACTOR_UPDATE))],
        )


RULES = (
    exactly_one_size_is_set,
    global_size_is_still_read,
    global_size_passes_validation,
    global_size_reaches_every_gpu,
    micro_batch_divides_mini_batch,
    log_prob_batch_divides_the_ranks_share,
    token_batching_is_on_for_both,
)
