"""What each stage's micro-batch must be."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from rltui.findings import Finding, Fix
from rltui.trainers.checks import divisors, if_known, nearest_valid
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import GPU_KEYS, short
from rltui.trainers.verl.problems import (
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
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import ACTOR_UPDATE, OLD_LOG_PROBS, REFERENCE, VALUES, Stage
from rltui.trainers.verl.step_rules import VALIDATION, is_validated
from rltui.trainers.verl.traits import Trait

WORKER_START = "fsdp_workers.py __init__"


def _is_validated(run: Run, stage: Stage) -> bool:
    """The actor's switch decides for the log-prob stages too."""
    switch = ACTOR_UPDATE if stage in (OLD_LOG_PROBS, REFERENCE) else stage
    return run.has(Trait.VALIDATES) and not run.config.flag(switch.dynamic_key)


def _to_per_gpu(run: Run, stage: Stage) -> Fix:
    size = max(1, run.config.size(stage.global_key) // run.data_parallel(stage))
    return Fix(f"Use {short(stage.per_gpu_key)}={size} instead", set={stage.global_key: None, stage.per_gpu_key: size})


@for_stages(lambda stage: stage is not VALUES)
def exactly_one_size_is_set(run: Run, stage: Stage) -> Iterator[Finding]:
    pair = (stage.per_gpu_key, stage.global_key)
    if stage.per_gpu_key not in run.config:
        return
    authority = source(VALIDATION, Trait.VALIDATES)
    given = sum(map(run.is_set, pair))
    if given == 0 and (_is_validated(run, stage) or not run.is_dynamic(stage)):
        yield problem(
            "micro-batch-unset",
            f"The {stage.name} micro-batch size isn't set",
            f"{short(stage.per_gpu_key)} has no default, and this pass isn't batched by tokens.",
            pair,
            authority if _is_validated(run, stage) else source("the worker's split into micro-batches"),
            [changing(run, stage.per_gpu_key, size) for size in {if_known(run.micro) or 1: None, 1: None}],
        )
    elif given == 2 and _is_validated(run, stage):
        follows = stage.per_gpu_key not in run.config.written
        yield problem(
            "micro-batch-twice",
            f"The {stage.name} micro-batch size is set both globally and per GPU",
            f"verl takes only one of them{', and the per-GPU key defaults to the global one' * follows}.",
            pair,
            authority,
            [_to_per_gpu(run, stage) if follows else changing(run, stage.global_key, None)],
        )


@for_stages(lambda stage: stage in (ACTOR_UPDATE, OLD_LOG_PROBS, REFERENCE))
def global_size_is_still_read(run: Run, stage: Stage) -> Iterator[Finding]:
    if not run.is_set(stage.global_key) or run.is_set(stage.per_gpu_key) or run.is_dynamic(stage):
        return
    if stage is REFERENCE and run.lora_rank():
        return
    if run.uses_engine:
        cause = "It passes validation, but the workers read only the per-GPU key and fail."
        authority = source("engine_workers.py init_model", Trait.ENGINE_WORKERS)
    elif stage is ACTOR_UPDATE and run.is_megatron and run.has(Trait.VALIDATES_MEGATRON_MICRO) and is_validated(run):
        cause = "With Megatron, validation multiplies by the per-GPU key, and fails on null."
        authority = source(VALIDATION, Trait.VALIDATES_MEGATRON_MICRO)
    else:
        return
    title = f"{short(stage.global_key)} no longer works"
    yield problem(
        "global-micro-batch", title, cause, (stage.global_key, stage.per_gpu_key), authority, [_to_per_gpu(run, stage)]
    )


def _is_global_size_refused(run: Run, stage: Stage) -> bool:
    if not (stage.mini_key and _is_validated(run, stage) and run.is_set(stage.global_key)):
        return False
    size = run.config.size(stage.global_key)
    sequence_parallel = run.config.size(f"{stage.owner}.ulysses_sequence_parallel_size", 1)
    return bool(run.config.size(stage.mini_key) % size) or size * sequence_parallel < run.world


@for_every_update
def global_size_passes_validation(run: Run, stage: Stage) -> Iterator[Finding]:
    if not _is_global_size_refused(run, stage):
        return
    size, mini = run.config.size(stage.global_key), run.config.size(stage.mini_key)
    ranks = run.data_parallel(stage)
    sizes = nearest_valid(size, lambda each: each % ranks == 0, divisors(mini))
    yield problem(
        "global-micro-batch-split",
        f"The {stage.name}'s global micro-batch of {size:,} "
        + (f"doesn't divide {mini:,}" if mini % size else f"is too small for {run.world} GPUs"),
        "It counts all GPUs, and must divide ppo_mini_batch_size as written. verl checks this at the start.",
        (stage.global_key, stage.mini_key, *GPU_KEYS),
        source(VALIDATION, Trait.VALIDATES),
        [
            *(changing(run, stage.global_key, each, micro_batch_effect(run, stage)) for each in sorted(sizes)),
            _to_per_gpu(run, stage),
        ],
    )


def _is_asserted(run: Run, stage: Stage) -> bool:
    """Whether a remainder in the mini-batch stops the job, rather than skew the loss."""
    if run.uses_engine:
        return not run.is_dynamic(stage)
    return not run.is_megatron and (run.micro_key(stage) == stage.global_key or run.has(Trait.CHECKS_PER_GPU_MICRO))


@for_every_stage
def global_size_reaches_every_gpu(run: Run, stage: Stage) -> Iterator[Finding]:
    key = run.micro_key(stage)
    if key != stage.global_key or _is_global_size_refused(run, stage):
        return
    if stage is VALUES and key not in run.config.written:
        return
    if run.micro(stage) == 0 and (not run.is_dynamic(stage) or (stage.mini_key and _is_asserted(run, stage))):
        ranks = run.micro_unit(stage)
        yield problem(
            "micro-batch-zero",
            f"The {stage.name} micro-batch of {run.config.size(key)} floors to 0 on {ranks} GPUs",
            f"{short(key)} counts samples over all GPUs, so it must be at least {ranks}.",
            (key, *GPU_KEYS),
            source(WORKER_START, Trait.FSDP_WORKERS),
            [changing(run, key, ranks, micro_batch_effect(run, stage))],
        )


@for_every_update
def micro_batch_divides_mini_batch(run: Run, stage: Stage) -> Iterator[Finding]:
    is_asserted = _is_asserted(run, stage)
    if (run.is_dynamic(stage) and not is_asserted) or _is_global_size_refused(run, stage):
        return
    mini, micro, key, ranks = run.mini(stage), run.micro(stage), run.micro_key(stage), run.data_parallel(stage)
    if not mini or not micro or mini % micro == 0 or (run.uses_engine and run.mini_total(stage) % ranks):
        return
    sizes = f"{short(stage.mini_key)} {run.config.size(stage.mini_key):,}"
    shares = f"{sizes} x {run.mini_factor(stage)} / {ranks} ranks is {mini:,} samples on each."
    if run.is_dynamic(stage):
        outcome = "The worker checks this even under token batching, which doesn't use the size."
    elif is_asserted:
        outcome = "It fails inside a worker, after validation."
    elif micro > mini and not run.is_megatron:
        outcome = "The loss is then divided by zero passes, so the gradients aren't finite."
    else:
        outcome = "The last pass is short, and the loss is silently mis-scaled."
    if run.uses_engine:
        authority = source("engine/utils.py prepare_micro_batches", Trait.ENGINE_WORKERS)
    else:
        authority = source(f"{WORKER_START}, dp_actor.py update_policy", Trait.FSDP_WORKERS)
    effect = "none" if run.is_dynamic(stage) else micro_batch_effect(run, stage)
    whole = micro * ranks
    yield problem(
        "micro-batch-split",
        f"The {stage.name}'s micro-batch of {micro:,} doesn't divide its mini-batch of {mini:,}",
        f"{shares} {outcome}",
        (key, stage.mini_key, keys.GROUP, *GPU_KEYS),
        authority,
        [
            *([changing(run, key, None)] if run.is_dynamic(stage) and stage.per_gpu_key in run.config else ()),
            *to_divisors(run, key, mini, effect, run.micro_unit(stage)),
            *to_multiples(run, stage.mini_key, whole // gcd(whole, run.mini_factor(stage))),
        ],
        severity="error" if is_asserted else "warning",
    )


@for_stages(lambda stage: stage in (OLD_LOG_PROBS, REFERENCE))
def log_prob_batch_divides_the_ranks_share(run: Run, stage: Stage) -> Iterator[Finding]:
    if not run.uses_engine or run.is_dynamic(stage) or (stage is REFERENCE and run.lora_rank()):
        return
    if stage is OLD_LOG_PROBS and run.config.flag("algorithm.rollout_correction.bypass_mode"):
        return
    held, micro = run.rank_samples(stage), run.micro(stage)
    if held % micro:
        yield problem(
            "log-prob-split",
            f"The {stage.name} micro-batch of {micro:,} doesn't divide a rank's {held:,} samples",
            "The engine workers take no short pass. It fails after the first generation.",
            (stage.per_gpu_key, run.prompts_key, keys.GROUP, *GPU_KEYS),
            source("engine/utils.py prepare_micro_batches", Trait.ENGINE_WORKERS),
            to_divisors(run, stage.per_gpu_key, held),
        )


def token_batching_is_on_for_both(run: Run) -> Iterator[Finding]:
    if run.uses_engine and run.is_dynamic(ACTOR_UPDATE) != run.is_dynamic(OLD_LOG_PROBS):
        yield problem(
            "token-batching-differs",
            "The actor's update and log-probs disagree on token batching",
            "The worker asserts that the two switches are equal.",
            (OLD_LOG_PROBS.dynamic_key, ACTOR_UPDATE.dynamic_key),
            source("engine_workers.py init_model", Trait.ENGINE_WORKERS),
            [changing(run, OLD_LOG_PROBS.dynamic_key, run.is_dynamic(ACTOR_UPDATE))],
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
