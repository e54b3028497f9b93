"""How a step's prompts and samples must divide among GPUs and updates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from math import gcd, lcm

from rltui.findings import Fix
from rltui.trainers.checks import divisors, if_known, nearest_valid
from rltui.trainers.kit.problems import Problem
from rltui.trainers.verl import keys
from rltui.trainers.verl.checks.problems import changing, for_every_update, problem, source, to_divisors, to_multiples
from rltui.trainers.verl.keys import GPU_KEYS, ROLLOUT, TRAIN_BATCH, short
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, Stage

VALIDATION = "ray_trainer.py _validate_config, later utils/config.py validate_config"
WORKERS_KEY = f"{ROLLOUT}.agent.num_workers"


def is_validated(layout: VerlLayout) -> bool:
    skipped = layout.has("token-batches-skip-validation") and layout.config.flag(ACTOR_UPDATE.dynamic_key)
    return layout.has("validates") and not skipped


def _resized_batch(layout: VerlLayout, key: str, parts: int, factor: int) -> list[Fix]:
    """Batch sizes at which `size × factor` splits into `parts`, those of whole updates first if they are near."""
    step = parts // gcd(parts, factor)
    whole = lcm(step, if_known(lambda: layout.mini_total() // gcd(layout.mini_total(), layout.group)) or 1)
    return [
        *(to_multiples(layout, key, whole) if whole <= layout.config.size(key) else ()),
        *to_multiples(layout, key, step),
    ]


def _uneven_samples(layout: VerlLayout, key: str, parts: int, cause: str, authority: str) -> Iterator[Problem]:
    prompts = layout.config.size(key)
    if (samples := prompts * layout.group) % parts:
        yield problem(
            "samples-split",
            f"{samples:,} samples don't split over {parts} {'GPUs' if parts == layout.world else 'ranks'}",
            f"{prompts:,} prompts x {layout.group} must be a multiple of {parts}. {cause}",
            (key, layout.group_key, *GPU_KEYS),
            authority,
            [
                *_resized_batch(layout, key, parts, layout.group),
                *to_multiples(layout, layout.group_key, parts // gcd(parts, prompts))[:1] * (layout.group > 1),
            ],
        )


def samples_pass_validation(layout: VerlLayout) -> Iterator[Problem]:
    if not is_validated(layout):
        return
    if not (layout.config.get(keys.STRATEGY) == "megatron" and layout.has("validates-megatron-micro")):
        yield from _uneven_samples(
            layout, TRAIN_BATCH, layout.world, "verl checks this at the start.", source(VALIDATION, "validates")
        )
        return
    replicas, micro = layout.data_parallel(), layout.config.size(ACTOR_UPDATE.per_gpu_key)
    samples = layout.config.size(TRAIN_BATCH) * layout.group
    if samples % (replicas * micro):
        yield problem(
            "samples-split",
            f"{samples:,} samples don't split into {replicas} replicas x {micro}",
            "With Megatron, verl checks at the start that every replica gets whole micro-batches.",
            (TRAIN_BATCH, keys.GROUP, ACTOR_UPDATE.per_gpu_key, *layout.parallel_keys(ACTOR_UPDATE), *GPU_KEYS),
            source(VALIDATION, "validates-megatron-micro"),
            [
                *to_divisors(layout, ACTOR_UPDATE.per_gpu_key, samples // replicas, "weighting"),
                *_resized_batch(layout, TRAIN_BATCH, replicas * micro, layout.group),
            ],
        )


def samples_split_over_ranks(layout: VerlLayout) -> Iterator[Problem]:
    if layout.pads:
        return
    balanced = layout.has("balances-over-all-gpus") and layout.config.flag("trainer.balance_batch", True)
    if balanced:
        parts, authority = layout.world, source("ray_trainer.py _balance_batch", "balances-over-all-gpus")
    elif layout.auto_pads:
        return
    else:
        parts, authority = layout.data_parallel(), source("protocol.py chunk", without="pads-samples")
    yield from _uneven_samples(
        layout, layout.prompts_key, parts, "It fails in the first step, after loading.", authority
    )


def prompts_split_for_generation(layout: VerlLayout) -> Iterator[Problem]:
    if layout.has("repeats-before-generating") or layout.searches or layout.is_async or layout.auto_pads:
        return
    copies = layout.group // layout.n
    prompts = layout.config.size(layout.loaded_key) * copies
    parts = layout.data_parallel() if layout.is_megatron and not layout.has("megatron-token-batches") else layout.world
    already_said = layout.samples % parts and layout.loaded_key == layout.prompts_key
    if prompts % parts and not already_said:
        yield problem(
            "prompts-split",
            f"{prompts:,} prompts don't split over {parts} GPUs",
            f"Each GPU gets its prompts before they are repeated {layout.n} times. "
            "Validation passes; generation fails.",
            (layout.loaded_key, *GPU_KEYS),
            source("protocol.py chunk, from ray_trainer.py fit", without="repeats-before-generating"),
            _resized_batch(layout, layout.loaded_key, parts, copies),
        )


def samples_split_over_agent_workers(layout: VerlLayout) -> Iterator[Problem]:
    if not (layout.has("agent-loop") and layout.is_async) or layout.pads or layout.auto_pads:
        return
    samples, workers = layout.config.size(layout.loaded_key) * layout.n, layout.config.size(WORKERS_KEY)
    # ReMax may send its baselines in the same batch.
    if samples % workers and layout.config.get(keys.ESTIMATOR) != "remax":
        yield problem(
            "agent-workers-split",
            f"A batch of {samples:,} doesn't split over {workers} agent-loop workers",
            "The batch is cut into equal parts for them, which fails at the first generation.",
            (WORKERS_KEY, layout.loaded_key, keys.GROUP),
            source("agent_loop.py generate_sequences", "agent-loop", "pads-samples"),
            to_divisors(layout, WORKERS_KEY, samples),
        )


def batch_is_whole_fetches(layout: VerlLayout) -> Iterator[Problem]:
    if not (layout.pads and layout.has("pads-samples")) or layout.filters_groups:
        return
    refills = layout.config.flag("trainer.v1.sampler.sync_refill_failed_groups")
    fetched = layout.config.size(keys.GEN_BATCH)
    if layout.prompts % fetched and layout.config.get("trainer.v1.trainer_mode") == "sync" and not refills:
        yield problem(
            "gen-batch-split",
            f"The batch of {layout.prompts:,} prompts is no multiple of gen_batch_size {fetched:,}",
            "This release fills a batch from whole fetches of gen_batch_size prompts.",
            (keys.GEN_BATCH, TRAIN_BATCH),
            source("v1/trainer_base.py PPOTrainer", "pads-samples"),
            [changing(layout, keys.GEN_BATCH, None)],
        )


def validation_batch_splits(layout: VerlLayout) -> Iterator[Problem]:
    if layout.has("pads-validation") or not layout.has("drops-last-validation"):
        return
    prompts, parts = layout.config.size(keys.VAL_BATCH), layout.data_parallel()
    if prompts % parts:
        yield problem(
            "validation-split",
            f"{prompts:,} validation prompts don't split over {parts} GPUs",
            "This release doesn't pad them, so the validation before training fails.",
            (keys.VAL_BATCH, *GPU_KEYS),
            source("ray_trainer.py _validate", without="pads-validation"),
            to_multiples(layout, keys.VAL_BATCH, parts, "none"),
        )


def _resized_mini(layout: VerlLayout, stage: Stage) -> list[Fix]:
    """Mini-batches that divide the step and split over the ranks."""
    nearest = _nearest_minis(
        layout.config.size(stage.mini_key), layout.samples, layout.mini_factor(stage), layout.data_parallel(stage)
    )
    return [changing(layout, stage.mini_key, size, "experiment") for size in nearest]


@lru_cache(maxsize=256)
def _nearest_minis(current: int, samples: int, factor: int, ranks: int) -> tuple[int, ...]:
    sizes = [size // factor for size in divisors(samples) if size % factor == 0 and size % ranks == 0]
    return tuple(nearest_valid(current, bool, sizes))


def _follows_actor(layout: VerlLayout, stage: Stage) -> bool:
    """Whether the critic's mini-batch is the actor's, so that the actor's finding says it all."""
    if stage is ACTOR_UPDATE or stage.mini_key in layout.config.origins:
        return False
    return (layout.mini_total(stage), layout.mini(stage)) == (layout.mini_total(), layout.mini())


def _is_refused_as_too_large(layout: VerlLayout, stage: Stage) -> bool:
    is_checked = layout.has("validates-mini-batch") and not layout.config.flag(stage.dynamic_key)
    return is_checked and layout.config.size(TRAIN_BATCH) < layout.config.size(stage.mini_key)


@for_every_update
def mini_batch_is_within_the_batch(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    if not _is_refused_as_too_large(layout, stage):
        return
    prompts, mini = layout.config.size(TRAIN_BATCH), layout.config.size(stage.mini_key)
    is_actors = stage.mini_key not in layout.config.origins and _is_refused_as_too_large(layout, ACTOR_UPDATE)
    if stage is ACTOR_UPDATE or not is_actors:
        yield problem(
            "mini-batch-too-large",
            f"The {stage.name}'s mini-batch of {mini:,} exceeds the batch of {prompts:,}",
            "Both count prompts, and verl checks this at the start.",
            (stage.mini_key, TRAIN_BATCH),
            source(VALIDATION, "validates-mini-batch"),
            [
                changing(layout, stage.mini_key, prompts, "experiment"),
                changing(layout, TRAIN_BATCH, mini, "experiment"),
            ],
        )


@for_every_update
def mini_batch_splits_over_ranks(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    total, ranks, each = layout.mini_total(stage), layout.data_parallel(stage), layout.mini(stage)
    if each * ranks == total or _follows_actor(layout, stage):
        return
    involved = (stage.mini_key, keys.GROUP, *layout.parallel_keys(stage), *GPU_KEYS)
    step = ranks // gcd(ranks, layout.mini_factor(stage))
    fixes = [*_resized_mini(layout, stage), *to_multiples(layout, stage.mini_key, step)]
    title = f"The {stage.name}'s mini-batch of {total:,} samples doesn't split {ranks} ways"
    if layout.uses_engine:
        authority = source("engine_workers.py train_mini_batch", "engine-workers")
        yield problem("mini-batch-split", title, "It fails at the first update.", involved, authority, fixes)
        return
    authority = source("fsdp_workers.py and megatron_workers.py __init__", "fsdp-workers")
    if each == 0:
        yield problem("mini-batch-split", title, "It floors to 0 on each GPU.", involved, authority, fixes)
    else:
        cause = f"verl silently floors it to {each:,} a rank, so an update has {each * ranks:,} samples."
        yield problem("mini-batch-floored", title, cause, involved, authority, fixes, severity="warning")


@for_every_update
def step_is_whole_updates(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    each, held = layout.mini(stage), layout.rank_samples(stage)
    is_refused_already = layout.uses_engine and layout.mini_total(stage) % layout.data_parallel(stage)
    if not each or is_refused_already or _is_refused_as_too_large(layout, stage) or _follows_actor(layout, stage):
        return
    dummies = layout.trained_samples - layout.samples
    if not (held % each or (dummies and layout.samples % layout.mini_total(stage))):
        return
    total = each * layout.data_parallel(stage)
    title = f"{layout.samples:,} samples aren't whole {stage.name} updates of {total:,}"
    if layout.samples < total:
        title = f"The step's {layout.samples:,} samples don't fill one {stage.name} update of {total:,}"
    involved = (stage.mini_key, layout.prompts_key, layout.group_key)
    fixes = [
        *_resized_mini(layout, stage),
        *to_multiples(layout, layout.prompts_key, total // gcd(total, layout.group)),
    ]
    if layout.pads:
        cause = f"verl pads each step with {dummies:,} dummy samples, which take time and teach nothing."
        authority = source("v1/trainer_base.py _balance_batch", "pads-samples")
        yield problem("step-padded", title, cause, involved, authority, fixes, severity="warning")
    elif layout.uses_engine or layout.is_megatron or layout.has("iterates-mini-batches"):
        cause = f"Each rank holds {held:,} and takes {each:,} an update. A remainder fails at the first update."
        authority = "make_iterator (Megatron; FSDP in verl 0.1, and with the engine workers of 0.7.0 to 0.9.0)"
        yield problem("updates-split", title, cause, involved, authority, fixes)
    else:
        which = "last" if held > each else "only"
        cause = (
            f"The {which} update of each step has {held % each:,} samples a rank, not {each:,}, "
            f"but its loss is scaled as if it were full. {short(stage.mini_key)} sets the size."
        )
        authority = source("dp_actor.py update_policy", "fsdp-workers", "iterates-mini-batches")
        yield problem("short-last-update", title, cause, involved, authority, fixes, severity="warning")


RULES = (
    samples_pass_validation,
    samples_split_over_ranks,
    prompts_split_for_generation,
    samples_split_over_agent_workers,
    batch_is_whole_fetches,
    validation_batch_splits,
    mini_batch_is_within_the_batch,
    mini_batch_splits_over_ranks,
    step_is_whole_updates,
)
