"""The rules on values that EasyR1's source enforces."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import gcd, lcm

from rltui.trainers.checks import divisors
from rltui.trainers.easyr1 import keys
from rltui.trainers.easyr1.keys import ACTOR, CRITIC, GROUP, PROMPTS
from rltui.trainers.easyr1.layout import EasyR1
from rltui.trainers.easyr1.source import PACKED_MODELS
from rltui.trainers.kit.backends import engines, fsdp, parallel, vllm
from rltui.trainers.kit.problems import Problem, Proposal, below_one, multiples_around, nearest, restated, setting
from rltui.trainers.spelling import closest_key

_SIZES = (PROMPTS, keys.GENERATED_PROMPTS, GROUP, keys.GPUS_PER_NODE, keys.NODES, keys.ENGINE_PARALLEL)
_ROLE_SIZES = (keys.UPDATE, keys.MICRO_BATCH, keys.READING_BATCH)
_COMPARING_ESTIMATORS = ("grpo", "grpo_passk", "rloo")
_DATA_FILES = (".parquet", ".json", ".jsonl", ".csv", ".arrow")


def sizes_are_positive(layout: EasyR1) -> Iterator[Problem]:
    of_roles = (f"{role}.{name}" for role in layout.roles for name in _ROLE_SIZES)
    return below_one(layout.config.values, (*_SIZES, *of_roles))


def prompts_divide_among_gpus(layout: EasyR1) -> Iterator[Problem]:
    """The engine is sent prompts, and the other phases samples."""
    key, world = layout.generated_key, layout.world
    if (prompts := layout.size(key)) % world:
        title, step = f"{prompts:,} prompts don't divide among {world} GPUs", world
    elif layout.samples % world:
        title, step = f"{layout.samples:,} samples don't divide among {world} GPUs", world
        key, prompts = PROMPTS, layout.size(PROMPTS)
    else:
        return
    step = lcm(step, layout.size(f"{ACTOR}.{keys.UPDATE}")) if key == PROMPTS else step
    proposals = nearest(key, prompts, multiples_around(prompts, step), "experiment")
    proposals += [_one_size_for_both(layout)] * (key == PROMPTS)
    cause = f"Each GPU is sent an equal part of {key}."
    yield Problem("easyr1-prompts-per-gpu", "equal-chunks", title, cause, (key, keys.GPUS_PER_NODE), proposals)


def _one_size_for_both(layout: EasyR1) -> Proposal:
    """Moves the update to a multiple of the GPUs, and the step with it."""
    update = layout.size(key := f"{ACTOR}.{keys.UPDATE}")
    updates = max(1, round(layout.size(PROMPTS) / update))
    sizes = sorted(multiples_around(update, layout.world), key=lambda size: abs(size - update))
    return Proposal([{PROMPTS: size * updates, key: size} for size in sizes], "experiment")


def updates_fill_the_step(role: str, layout: EasyR1) -> Iterator[Problem]:
    key = f"{role}.{keys.UPDATE}"
    prompts, update = layout.size(PROMPTS), layout.size(key)
    if prompts % update:
        title = f"{prompts:,} prompts don't make whole updates of {update:,}"
        proposals = nearest(key, update, divisors(prompts), "experiment")
        proposals += nearest(PROMPTS, prompts, multiples_around(prompts, update), "experiment")
        cause = f"{key} counts prompts, and must divide {PROMPTS}."
        yield Problem("easyr1-whole-updates", "whole-updates", title, cause, (key, PROMPTS), proposals)


def update_divides_on_each_gpu(role: str, layout: EasyR1) -> Iterator[Problem]:
    key, micro_key = f"{role}.{keys.UPDATE}", f"{role}.{keys.MICRO_BATCH}"
    update, ranks, own, micro = (
        layout.update(role),
        layout.ranks(role),
        layout.rank_update(role),
        layout.size(micro_key),
    )
    step = ranks // gcd(ranks, layout.size(GROUP))
    sizes = [size for size in divisors(layout.size(PROMPTS)) if not size % step]
    other_updates = nearest(key, layout.size(key), sizes, "experiment")
    piece = layout.piece(layout.rank_samples(role), own)
    if own * ranks != update:
        title = f"An update of {update:,} samples doesn't divide among {ranks} GPUs"
        outcome = f"Updates then take {piece * ranks:,} samples." if piece else "Its batch then can't be cut so."
        cause = f"EasyR1 rounds each GPU's part of {key} x {GROUP} down to {own}. {outcome}"
        problem = Problem("easyr1-update-per-gpu", "counts-prompts", title, cause, (key, GROUP), other_updates)
        yield problem._replace(severity="warning" if piece else "error")
    if own % micro or (piece and not layout.packs_by_tokens(role) and not layout.piece(piece, micro)):
        title = f"{own:,} samples a GPU don't make micro-batches of {micro:,}"
        cause = f"{micro_key} must divide each GPU's part of an update, even with dynamic_batching."
        proposals = [*nearest(micro_key, micro, divisors(own)), *other_updates]
        yield Problem("easyr1-micro-batch", "whole-micro-batches", title, cause, (micro_key, key), proposals)
    elif own and own != micro and layout.config.flag(offload := f"{role}.{keys.CPU_OFFLOAD}"):
        title = f"FSDP's CPU offload can't accumulate {own // micro:,} micro-batches"
        cause = f"With {offload}, {micro_key} must be all {own:,} of a GPU's samples in an update."
        parked = {f"{role}.offload.offload_params": True, f"{role}.offload.offload_optimizer": True}
        proposals = [setting({offload: False, **parked}), setting({micro_key: own})]
        yield Problem("easyr1-offload-accumulates", "offload-needs-one-pass", title, cause, (offload,), proposals)


def experience_batch_divides(role: str, layout: EasyR1) -> Iterator[Problem]:
    """The trainer checks it against the whole step, and each worker then cuts its own part by it."""
    size, own = layout.size(key := f"{role}.{keys.READING_BATCH}"), layout.rank_samples(role)
    if layout.samples % size:
        title, trait = f"{layout.samples:,} samples don't make log-prob batches of {size:,}", "whole-readings"
    elif own and not layout.packs_by_tokens(role) and not layout.piece(own, size):
        title, trait = f"{own:,} samples a GPU don't make log-prob batches of {size:,}", "equal-chunks"
    else:
        return
    cause = f"{key} must divide a step's samples and, without dynamic_batching, each GPU's part of them."
    yield Problem("easyr1-experience-batch", trait, title, cause, (key, PROMPTS), nearest(key, size, divisors(own)))


def groups_divide_the_gpus(role: str, layout: EasyR1) -> Iterator[Problem]:
    key = layout.key(f"{role}.{keys.ULYSSES}")
    yield from restated(parallel.gpus_form_groups(layout, "Ulysses", (key,), layout.world, fsdp.MESH), "easyr1-ulysses")
    yield from restated(fsdp.shard_groups_divide_gpus(layout, f"{role}.fsdp.fsdp_size", layout.world), "easyr1-fsdp")


def model_can_be_packed(role: str, layout: EasyR1) -> Iterator[Problem]:
    key, ulysses_key, ulysses = f"{role}.padding_free", layout.key(f"{role}.{keys.ULYSSES}"), layout.ulysses(role)
    if not layout.config.flag(key):
        if ulysses > 1:
            title = f"Without padding_free, {ulysses} GPUs each compute the same samples"
            cause = "Ulysses divides only packed sequences, so here it saves no memory."
            proposals = [setting({key: True}), setting({ulysses_key: 1})]
            yield Problem("easyr1-ulysses-unused", "", title, cause, (ulysses_key, key), proposals, "warning", "config")
        return
    model, supported = layout.model_at(f"{role}.{keys.MODEL_PATH}"), layout.release.choices.get(PACKED_MODELS)
    # A vision-language model's type is known only by that of its text part.
    if supported and not model.unmodelled and model.model_type.removesuffix("_text") not in supported:
        title, cause = f"padding_free doesn't support {model.model_type}", "EasyR1 packs only the models that it lists."
        proposals = [setting({key: False})]
        yield Problem("easyr1-model-not-packed", "refuses-models", title, cause, (key,), proposals, category="model")
    found = parallel.heads_split(layout, model, ulysses_key, layout.world, "verl/utils/ulysses.py")
    yield from restated(found, "easyr1-ulysses-heads")


def engine_divides_the_gpus(layout: EasyR1) -> Iterator[Problem]:
    key = keys.ENGINE_PARALLEL
    yield from restated(engines.engines_divide_gpus(layout, (key,), layout.world), "easyr1-engine-parallel")
    model = layout.model_at(f"{ACTOR}.{keys.MODEL_PATH}")
    yield from restated(engines.engine_splits_heads(layout, model, key, layout.world), "easyr1-engine-heads")


def engine_holds_a_sequence(layout: EasyR1) -> Iterator[Problem]:
    cause = "EasyR1 wants room for a whole prompt and response, even with chunked prefill."
    found = vllm.step_holds_a_sequence(layout, keys.BATCHED_TOKENS, layout.lengths.total, cause)
    return restated(found, "easyr1-batched-tokens", "batched-tokens", also=(keys.RESPONSE_LENGTH,))


def engine_share_is_a_fraction(layout: EasyR1) -> Iterator[Problem]:
    return restated(engines.share_is_a_fraction(layout, keys.ENGINE_SHARE), "easyr1-engine-share")


def estimator_has_groups(layout: EasyR1) -> Iterator[Problem]:
    if (name := layout.config.text(keys.ESTIMATOR)) in _COMPARING_ESTIMATORS and layout.size(GROUP) == 1:
        title, cause = f"{name} needs several responses to a prompt", f"It compares them, and {GROUP} is 1."
        proposals = [Proposal([{GROUP: size} for size in (8, 4, 2)], "experiment")]
        yield Problem("easyr1-one-response", "needs-groups", title, cause, (GROUP,), proposals, category="config")


def choices_exist(layout: EasyR1) -> Iterator[Problem]:
    for key, allowed in layout.release.choices.items():
        value = layout.config.values.get(key)
        given = value if isinstance(value, list) else [value] if key != keys.LOGGERS else []
        is_unused = key == "algorithm.kl_penalty" and layout.config.values.get("algorithm.disable_kl") is True
        wrong = next((each for each in given if isinstance(each, str) and each not in allowed), None)
        if wrong is not None and not is_unused:
            meant = closest_key(wrong, allowed)
            mended = [meant if each == wrong else each for each in given] if isinstance(value, list) else meant
            title, cause = f"{layout.short(key)} can't be {wrong[:40]}", f"Choose from {', '.join(allowed)}."
            proposals = [setting({key: mended})] if meant else []
            yield Problem("easyr1-unknown-choice", "", title, cause, (key,), proposals, category="config")


def required_keys_are_set(layout: EasyR1) -> Iterator[Problem]:
    required = ["data.train_files", "data.val_files", *(f"{role}.{keys.MODEL_PATH}" for role in layout.roles)]
    required += layout.keys("worker.reward.reward_function") * layout.has("needs-reward")
    if unset := tuple(key for key in required if layout.config.values.get(key) in (None, "")):
        title = f"{', '.join(map(layout.short, unset))} must be set"
        yield Problem(
            "easyr1-unset", "", title, "EasyR1 has no default, and stops at start-up.", unset, category="config"
        )


def local_data_has_one_split(layout: EasyR1) -> Iterator[Problem]:
    for key in ("data.train_files", "data.val_files"):
        path, _, split = layout.config.text(key, "").partition("@")
        if path.endswith(_DATA_FILES) and split and not split.startswith(("train", "all")):
            title, cause = f"A single file has no split {split[:40]}", "datasets loads all its rows as train."
            proposals = [setting({key: path})]
            yield Problem("easyr1-file-split", "splits-local-data", title, cause, (key,), proposals, category="data")


def checkpoint_is_named_by_step(layout: EasyR1) -> Iterator[Problem]:
    path = layout.config.text(key := keys.LOAD_PATH)
    if "global_step_" not in posixpath.basename(path.rstrip("/")):
        title = "load_checkpoint_path must end in global_step_N"
        cause = "EasyR1 refuses any other folder, and starts afresh if the path doesn't exist."
        proposals = [setting({key: path.rstrip("/").removesuffix("/actor")})]
        yield Problem("easyr1-load-path", "named-checkpoint", title, cause, (key,), proposals, category="checkpoint")


Rule = Callable[[EasyR1], Iterable[Problem]]
_FOR_A_ROLE = (
    groups_divide_the_gpus,
    updates_fill_the_step,
    update_divides_on_each_gpu,
    experience_batch_divides,
    model_can_be_packed,
)
_RULES: tuple[Rule, ...] = (
    sizes_are_positive,
    prompts_divide_among_gpus,
    *(partial(rule, ACTOR) for rule in _FOR_A_ROLE),
    engine_divides_the_gpus,
    engine_holds_a_sequence,
    engine_share_is_a_fraction,
    estimator_has_groups,
    choices_exist,
    required_keys_are_set,
    local_data_has_one_split,
    checkpoint_is_named_by_step,
)
_WITH_A_CRITIC: tuple[Rule, ...] = (*_RULES, *(partial(rule, CRITIC) for rule in _FOR_A_ROLE))


def rules_for(layout: EasyR1) -> tuple[Rule, ...]:
    return _WITH_A_CRITIC if CRITIC in layout.roles else _RULES
