"""The rules of the batch split. On transformers' Trainer, most are the kit's."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd, lcm

from rltui.findings import Fix
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.backends import megatron
from rltui.trainers.kit.backends.deepspeed import agrees_with_trainer
from rltui.trainers.kit.backends.parallel import gpus_form_groups
from rltui.trainers.kit.grouped import rules
from rltui.trainers.kit.grouped.step import ACCUMULATION, GENERATION_BATCH, GENERATION_STEPS, GROUP, MICRO
from rltui.trainers.kit.problems import Problem, Proposal, below_one, multiples_around, nearest
from rltui.trainers.ms_swift.layers import NODES, PROCESSES
from rltui.trainers.ms_swift.layout import Swift
from rltui.trainers.ms_swift.steps import (
    GRID,
    MEGATRON_MICRO,
    PIPELINE,
    SEQUENCE_PARALLEL,
    TENSOR,
    UPDATE,
    Grpo,
    MegatronGrpo,
)

_SIZES = (MICRO, ACCUMULATION, GROUP, GENERATION_BATCH, GENERATION_STEPS, UPDATE, MEGATRON_MICRO, PROCESSES, NODES)


def sizes_are_positive(layout: Swift) -> Iterator[Problem]:
    return below_one(layout.config.values, (*_SIZES, *GRID))


def _sized_twice(layout: Swift, unit: int, trait: str, takes_both: bool) -> Iterator[Problem]:
    """`unit` is the samples that each of `steps_per_generation` stands for."""
    samples, steps = layout.optional_size(GENERATION_BATCH), layout.optional_size(GENERATION_STEPS)
    if not (samples and steps) or (takes_both and samples == steps * unit):
        return
    keys = (GENERATION_BATCH, GENERATION_STEPS)
    if samples == steps * unit:
        title, cause = f"{keys[0]} and {keys[1]} are both set", "Each gives the other, so both at once are refused."
    else:
        title, cause = (
            f"{keys[0]} and {keys[1]} disagree",
            f"One gives {samples:,} samples, the other {steps * unit:,}.",
        )
    fixes = [Fix(f"Remove {key}", unset=(key,)) for key in reversed(keys)]
    yield Problem("generation-sized-twice", trait, title, cause, keys, fixes)


# On transformers' Trainer.


def group_has_two_samples(layout: Grpo) -> Iterator[Problem]:
    if not (layout.has("teacher_replaces_groups") and layout.has_teacher):
        yield from rules.group_has_two_samples(layout, "GRPO")


def generation_is_sized_once(layout: Grpo) -> Iterator[Problem]:
    return _sized_twice(layout, layout.per_pass, "checks_train_batch", layout.has("takes_both_sizes"))


def evaluation_makes_whole_groups(layout: Grpo) -> Iterator[Problem]:
    if layout.group > 1:
        yield from rules.evaluation_makes_whole_groups(layout)


def sequence_groups_divide_gpus(layout: Grpo) -> Iterator[Problem]:
    return gpus_form_groups(
        layout, "sequence", (SEQUENCE_PARALLEL,), layout.processes.total, "torch's init_device_mesh"
    )


def deepspeed_agrees(layout: Grpo) -> Iterator[Problem]:
    if layout.sequence_parallel == 1:
        yield from agrees_with_trainer(layout.config, layout.processes, is_compared=True)


GRPO_RULES = (
    sizes_are_positive,
    group_has_two_samples,
    generation_is_sized_once,
    rules.samples_make_whole_groups,
    rules.generation_batch_fills_passes,
    evaluation_makes_whole_groups,
    sequence_groups_divide_gpus,
    deepspeed_agrees,
)


# On Megatron.


def _other_samples(layout: MegatronGrpo) -> list[Proposal]:
    """The nearest values of the key that sizes a step, at which its prompts fill micro-batches on every rank."""
    key, update = layout.sizing_key, layout.size(UPDATE)
    whole = layout.size(GROUP) * layout.ranks * layout.size(MEGATRON_MICRO)
    step = {GENERATION_BATCH: lcm(whole, update), GENERATION_STEPS: whole // gcd(whole, update), UPDATE: whole}[key]
    return nearest(key, layout.size(key), multiples_around(layout.size(key), step), "experiment")


def _other_groups(layout: MegatronGrpo) -> list[Proposal]:
    return nearest(GROUP, layout.size(GROUP), divisors(layout.samples)[1:], "experiment")


def _smaller_micro_batch(layout: MegatronGrpo) -> list[Proposal]:
    micro = layout.size(MEGATRON_MICRO)
    return nearest(MEGATRON_MICRO, micro, (size for size in divisors(layout.size(UPDATE)) if size < micro))


def generation_fills_updates(layout: MegatronGrpo) -> Iterator[Problem]:
    update = layout.size(UPDATE)
    yield from _sized_twice(layout, update, "megatron_batch", layout.has("megatron_takes_both_sizes"))
    if layout.samples % update:
        title = f"generation_batch_size {layout.samples:,} is no multiple of global_batch_size {update:,}"
        cause, keys = "What is generated at once must fill whole updates.", (GENERATION_BATCH, UPDATE)
        proposals = if_known(lambda: _other_samples(layout)) or ()
        yield Problem("uneven-generation-batch", "megatron_batch", title, cause, keys, proposals)


def prompts_fill_micro_batches(layout: MegatronGrpo) -> Iterator[Problem]:
    samples, group, key = layout.samples, layout.size(GROUP), layout.sizing_key
    if samples % group:
        title = f"A batch of {samples:,} doesn't make whole groups of {group}"
        cause = "global_batch_size and generation_batch_size count samples, not prompts."
        proposals = [*_other_groups(layout), *(if_known(lambda: _other_samples(layout)) or ())]
        yield Problem("uneven-groups", "megatron_batch", title, cause, (GROUP, key), proposals)
        return
    prompts, ranks, micro = samples // group, layout.ranks, layout.size(MEGATRON_MICRO)
    if prompts % (ranks * micro):
        title = f"{prompts:,} prompt{'s' * (prompts > 1)} can't fill {ranks} x {micro} micro-batches"
        cause = f"A step's prompts, {samples:,} / {group}, must divide by the data-parallel size x micro_batch_size."
        proposals = [*_smaller_micro_batch(layout), *_other_samples(layout), *_other_groups(layout)]
        yield Problem("uneven-prompts", "megatron_batch", title, cause, (key, GROUP, MEGATRON_MICRO), proposals)
    elif samples < (world := layout.processes.total):
        title, cause = f"{samples:,} samples are fewer than the {world} GPUs", "Every GPU generates at least one."
        more = nearest(key, layout.size(key), [layout.size(key) * -(-world // samples)], "experiment")
        yield Problem("uneven-prompts", "megatron_batch", title, cause, (key,), more)


def update_fills_micro_batches(layout: MegatronGrpo) -> Iterator[Problem]:
    update, ranks, micro = layout.size(UPDATE), layout.ranks, layout.size(MEGATRON_MICRO)
    if update % (ranks * micro):
        title = f"global_batch_size {update:,} is no multiple of {ranks} x {micro}"
        cause = "An update must fill whole micro-batches on every data-parallel rank."
        others = nearest(UPDATE, update, multiples_around(update, ranks * micro), "experiment")
        proposals, sources = [*_smaller_micro_batch(layout), *others], ("Megatron's micro-batch calculator",)
        yield Problem("uneven-micro-batches", "", title, cause, (UPDATE, MEGATRON_MICRO), proposals, sources=sources)


def grid_suits_gpus_and_model(layout: MegatronGrpo) -> Iterator[Problem]:
    gpus, experts = layout.processes.total, "expert_model_parallel_size"
    yield from megatron.replicas_divide_gpus(layout, "Megatron", GRID, gpus)
    yield from megatron.expert_groups_divide_gpus(
        layout, experts, "expert_tensor_parallel_size", TENSOR, PIPELINE, gpus
    )
    model = layout.model_at("model")
    yield from megatron.tensor_size_splits_heads(layout, model, TENSOR, gpus)
    yield from megatron.experts_split(layout, model, experts, gpus)
    if not any(map(layout.config.get, megatron.UNEVEN_STAGE_FLAGS)):
        ends = ("decoder_first_pipeline_num_layers", "decoder_last_pipeline_num_layers")
        yield from megatron.stages_split_layers(layout, model, PIPELINE, gpus, ends=ends)


MEGATRON_RULES = (
    sizes_are_positive,
    grid_suits_gpus_and_model,
    generation_fills_updates,
    prompts_fill_micro_batches,
    update_fills_micro_batches,
)
