"""The rules on how NeMo-RL lays training and generation over GPUs, and the model over each group."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

from rltui.trainers.kit.backends import engines, megatron
from rltui.trainers.kit.backends.parallel import gpus_form_groups, heads_split, other_sizes, splits_heads
from rltui.trainers.kit.problems import Problem, Proposal, restated, setting
from rltui.trainers.nemo_rl.layout import (
    COLOCATED,
    ENGINE_GPUS,
    ENGINE_NODES,
    GPUS,
    LOG_PROB_BATCH,
    MICRO_BATCH,
    NODES,
    VLLM,
    NemoRl,
)

_ONCE_LOADED = "It stops once the model has loaded."
_ENGINE_TENSOR, _ENGINE_PIPELINE = f"{VLLM}.tensor_parallel_size", f"{VLLM}.pipeline_parallel_size"
_MEGATRON = "policy.megatron_cfg"
_ACCURACY_WAIVER = "NRL_IGNORE_TP_ACCURACY_CHECK"


def generation_has_its_own_gpus(layout: NemoRl) -> Iterator[Problem]:
    if layout.colocated:
        return
    nodes, gpus = layout.policy_share
    asked_gpus, asked_nodes = (layout.config.integer(key, 0) for key in (ENGINE_GPUS, ENGINE_NODES))
    whole_nodes = asked_gpus == gpus or not (asked_gpus or layout.has("engine-gpus-explicit"))
    if nodes == 1 and not (0 < asked_gpus < gpus and asked_nodes in (0, 1)):
        title = f"Generation needs between 1 and {gpus - 1} of this node's {gpus} GPUs"
        trials = [{ENGINE_GPUS: count, ENGINE_NODES: None} for count in (gpus // 2, gpus // 4, 1) if count]
    elif nodes > 1 and not (0 < asked_nodes < nodes and whole_nodes):
        title = f"Generation needs between 1 and {nodes - 1} whole nodes of {gpus} GPUs"
        trials = [{ENGINE_GPUS: gpus, ENGINE_NODES: count} for count in (asked_nodes, nodes // 2, 1) if count]
    else:
        return
    cause = "When it isn't colocated, colocated.resources says what it takes, and the rest trains."
    keys = (ENGINE_GPUS, ENGINE_NODES, COLOCATED, GPUS, NODES)
    proposals = [Proposal(trials), setting({COLOCATED: True})]
    yield Problem("engine-gpus", "separate-engine", title, cause, keys, proposals, category="config")


def reward_model_leaves_gpus(layout: NemoRl) -> Iterator[Problem]:
    if min(layout.policy_share) < 1:
        keys = (GPUS, NODES, "env.reward_model.resources.gpus_per_node", "env.reward_model.resources.num_nodes")
        title, cause = "The reward model takes every GPU", "Its resources come out of the cluster's."
        yield Problem("reward-gpus", "reward-gpus", title, cause, keys, category="config")


def groups_divide_the_gpus(layout: NemoRl) -> Iterator[Problem]:
    for learner in layout.learners:
        grid = tuple(learner.parallel_keys.values())
        found = gpus_form_groups(layout, "training", grid, layout.world, "")
        keys = (*grid, *layout.gpu_keys)
        yield from restated(found, "sharing-by-gpus", learner.backend, keys=keys, category="batch-split")


def engines_divide_their_gpus(layout: NemoRl) -> Iterator[Problem]:
    if layout.uses_vllm:
        grid = (_ENGINE_TENSOR, _ENGINE_PIPELINE)
        found = engines.engines_divide_gpus(layout, grid, layout.engine_gpus)
        yield from restated(found, "engines-by-gpus", "vllm", keys=(*grid, *layout.gpu_keys), category="batch-split")


def engine_splits_the_heads(layout: NemoRl) -> Iterator[Problem]:
    if layout.uses_vllm:
        found = engines.engine_splits_heads(layout, layout.model(layout.policy), _ENGINE_TENSOR, layout.engine_gpus)
        yield from restated(found, "engine-heads", "vllm")


def trainer_splits_the_heads(layout: NemoRl) -> Iterator[Problem]:
    for learner in layout.learners:
        model, size = layout.model(learner), learner.parallel("tensor")
        if size == 1:
            continue
        key, on_megatron = learner.parallel_keys["tensor"], learner.backend == "megatron"
        trait, proposals = "megatron" if on_megatron else "dtensor-heads", other_sizes(layout, key, layout.world)
        if not on_megatron and model.tied_embeddings and model.model_type in ("llama", "qwen2", "qwen3"):
            title = "Tied embeddings can't be tensor parallel"
            yield Problem("tied", "untied-only", title, _ONCE_LOADED, (key,), proposals, category="model")
        yield from restated(heads_split(layout, model, key, layout.world, ""), "heads", trait)
        if splits_heads(model, size) and model.kv_heads % size:
            title = f"The model's {model.kv_heads} KV heads don't split {size} ways"
            # Mamba hybrids and Automodel's own MoE classes are laid out by other code.
            unsure = on_megatron or model.unmodelled is not None
            cause = "Only recent Megatron copies KV heads." if unsure else _ONCE_LOADED
            yield Problem("heads", trait, title, cause, (key,), proposals, "warning" if unsure else "error", "model")


def stages_split_the_layers(layout: NemoRl) -> Iterator[Problem]:
    policy = layout.policy
    if policy.parallel("pipeline") > 1 and not policy.on("megatron_cfg.pipeline_model_parallel_layout"):
        key = policy.parallel_keys["pipeline"]
        ends = [f"{_MEGATRON}.num_layers_in_{end}_pipeline_stage" for end in ("first", "last")]
        found = megatron.stages_split_layers(layout, layout.model(policy), key, layout.world, ends=ends)
        yield from restated(found, "layers-by-stages", "megatron")


def experts_split_over_gpus(layout: NemoRl) -> Iterator[Problem]:
    policy, key = layout.policy, f"{_MEGATRON}.expert_model_parallel_size"
    if policy.backend == "megatron":
        grid = (
            f"{_MEGATRON}.expert_tensor_parallel_size",
            policy.parallel_keys["tensor"],
            policy.parallel_keys["pipeline"],
        )
        found = megatron.expert_groups_divide_gpus(layout, key, *grid, layout.world)
        yield from restated(found, "experts", "megatron", keys=(key, *layout.gpu_keys), category="batch-split")
        found = megatron.experts_split(layout, layout.model(policy), key, layout.world)
        yield from restated(found, "experts", "megatron")


def padding_suits_the_groups(layout: NemoRl) -> Iterator[Problem]:
    policy, key = layout.policy, "policy.make_sequence_length_divisible_by"
    if policy.backend != "megatron" or policy.batching != "sequence_packing":
        return
    context = policy.parallel("context")
    factor = (2 * context if context > 1 else 1) * (
        policy.parallel("tensor") if policy.on("megatron_cfg.sequence_parallel") else 1
    )
    if (multiple := layout.config.size(key)) % factor:
        yield Problem(
            "pad-factor",
            "pad-factor",
            f"Sequences are padded to a multiple of {multiple}, but need one of {factor}",
            "Context and sequence parallelism each cut a sequence into equal parts. It stops in the first step.",
            (key, *policy.parallel_keys.values()),
            [setting({key: lcm(multiple, factor)})],
            category="config",
        )


def wide_groups_use_one_batch_size(layout: NemoRl) -> Iterator[Problem]:
    exported = layout.job.environment.get(_ACCURACY_WAIVER) or _ACCURACY_WAIVER in layout.job.launch.env
    waived = exported or layout.config.flag("loss_fn.force_on_policy_ratio")
    micro, batch = layout.config.size(MICRO_BATCH), layout.config.size(LOG_PROB_BATCH)
    if layout.policy.parallel("tensor") >= 4 and micro != batch and not waived:
        yield Problem(
            "equal-micro-batches",
            "equal-micro-batches",
            f"At tensor size 4 or more, batches of {micro} and {batch} must be equal",
            f"Log-probs would depend on the batch size, so it refuses to start unless {_ACCURACY_WAIVER} is set.",
            (LOG_PROB_BATCH, MICRO_BATCH, layout.policy.parallel_keys["tensor"]),
            [setting({LOG_PROB_BATCH: micro})],
            # A config opened alone doesn't show the variables that it is run with.
            "warning" if layout.job.launch.kind == "yaml" else "error",
        )


RULES = (
    generation_has_its_own_gpus,
    reward_model_leaves_gpus,
    groups_divide_the_gpus,
    engines_divide_their_gpus,
    engine_splits_the_heads,
    trainer_splits_the_heads,
    stages_split_the_layers,
    experts_split_over_gpus,
    padding_suits_the_groups,
    wide_groups_use_one_batch_size,
)
