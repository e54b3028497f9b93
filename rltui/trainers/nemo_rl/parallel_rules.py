"""The rules on how NeMo-RL lays training and generation over GPUs, and the model over each group."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import lcm

from rltui.findings import Severity
from rltui.trainers.checks import divisors
from rltui.trainers.nemo_rl.layout import (
    COLOCATED,
    ENGINE_GPUS,
    ENGINE_NODES,
    GPUS,
    LOG_PROB_BATCH,
    MICRO_BATCH,
    NODES,
    VLLM,
    Layout,
)
from rltui.trainers.rulebook import Breach, Remedy, nearest, setting
from rltui.trainers.vllm_facts import splits_heads

_AS_WORKERS_START = "It stops as the workers start."
_ENGINE_TENSOR, _ENGINE_PIPELINE = f"{VLLM}.tensor_parallel_size", f"{VLLM}.pipeline_parallel_size"
_MEGATRON = "policy.megatron_cfg"
_ACCURACY_WAIVER = "NRL_IGNORE_TP_ACCURACY_CHECK"


def _other_sizes(layout: Layout, keys: Sequence[str], gpus: int) -> list[Remedy]:
    sizes = {key: layout.config.size(key, 1) for key in keys}
    return [remedy for key, size in sizes.items() if size > 1 for remedy in nearest(key, size, divisors(gpus))]


def _model_breach(name: str, trait: str, title: str, key: str, layout: Layout, severity: Severity = "error") -> Breach:
    gpus = layout.engine_gpus if key.startswith(VLLM) else layout.world
    cause = "It stops once the model has loaded." if severity == "error" else "Only recent Megatron copies KV heads."
    return Breach(name, trait, title, cause, (key,), _other_sizes(layout, [key], gpus), severity, "model")


def generation_has_its_own_gpus(layout: Layout) -> Iterator[Breach]:
    if layout.colocated:
        return
    nodes, gpus = layout.policy_share
    asked_gpus, asked_nodes = (layout.config.integer(key, 0) for key in (ENGINE_GPUS, ENGINE_NODES))
    whole_nodes = asked_gpus == gpus or not (asked_gpus or "engine-gpus-explicit" in layout.traits)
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
    remedies = [Remedy(trials), setting({COLOCATED: True})]
    yield Breach("engine-gpus", "separate-engine", title, cause, keys, remedies, category="config")


def reward_model_leaves_gpus(layout: Layout) -> Iterator[Breach]:
    if min(layout.policy_share) < 1:
        keys = (GPUS, NODES, "env.reward_model.resources.gpus_per_node", "env.reward_model.resources.num_nodes")
        title, cause = "The reward model takes every GPU", "Its resources come out of the cluster's."
        yield Breach("reward-gpus", "reward-gpus", title, cause, keys, category="config")


def groups_divide_the_gpus(layout: Layout) -> Iterator[Breach]:
    for learner in layout.learners:
        if layout.world % learner.sharing:
            keys = tuple(learner.parallel_keys.values())
            factors = " x ".join(f"{kind} {learner.parallel(kind)}" for kind in learner.parallel_keys)
            yield Breach(
                "sharing-by-gpus",
                learner.backend,
                f"{layout.world} training GPUs don't form groups of {learner.sharing}",
                f"A group is {factors}. {_AS_WORKERS_START}",
                (*keys, *layout.gpu_keys),
                [*_other_sizes(layout, keys, layout.world), setting(dict.fromkeys(keys, 1))],
            )


def engines_divide_their_gpus(layout: Layout) -> Iterator[Breach]:
    size = layout.config.size(_ENGINE_TENSOR, 1) * layout.config.size(_ENGINE_PIPELINE, 1)
    if layout.uses_vllm and layout.engine_gpus % size:
        keys = (_ENGINE_TENSOR, _ENGINE_PIPELINE)
        title = f"{layout.engine_gpus} generation GPUs don't form engines of {size}"
        remedies = _other_sizes(layout, keys, layout.engine_gpus)
        yield Breach("engines-by-gpus", "vllm", title, _AS_WORKERS_START, (*keys, *layout.gpu_keys), remedies)


def engine_splits_the_heads(layout: Layout) -> Iterator[Breach]:
    model, size = layout.model(layout.policy), layout.config.size(_ENGINE_TENSOR, 1)
    if layout.uses_vllm and not splits_heads(model, size):
        title = f"vLLM can't split {model.heads} heads ({model.kv_heads} KV) over {size} GPUs"
        yield _model_breach("engine-heads", "vllm", title, _ENGINE_TENSOR, layout)


def trainer_splits_the_heads(layout: Layout) -> Iterator[Breach]:
    for learner in layout.learners:
        model, size = layout.model(learner), learner.parallel("tensor")
        if size == 1:
            continue
        key, title = (
            learner.parallel_keys["tensor"],
            f"{model.heads} heads ({model.kv_heads} KV) don't split over {size} GPUs",
        )
        if learner.backend == "dtensor" and model.tied_embeddings and model.model_type in ("llama", "qwen2", "qwen3"):
            yield _model_breach("tied", "untied-only", "Tied embeddings can't be tensor parallel", key, layout)
        if model.heads % size or model.kv_heads % size:
            trait = "megatron" if learner.backend == "megatron" else "dtensor-heads"
            # Mamba hybrids and Automodel's own MoE classes are laid out by other code.
            unsure = splits_heads(model, size) and (learner.backend == "megatron" or model.unmodelled is not None)
            yield _model_breach("heads", trait, title, key, layout, "warning" if unsure else "error")


def stages_split_the_layers(layout: Layout) -> Iterator[Breach]:
    policy = layout.policy
    if (stages := policy.parallel("pipeline")) == 1 or policy.on("megatron_cfg.pipeline_model_parallel_layout"):
        return
    model = layout.model(policy)
    keys = [f"{_MEGATRON}.num_layers_in_{end}_pipeline_stage" for end in ("first", "last")]
    ends = [count for key in keys if (count := layout.config.integer(key, 0))]
    layers, middle = model.layers - sum(ends), stages - len(ends)
    if model.unmodelled or (layers > 0 and middle > 0 and not layers % middle) or layers == middle == 0:
        return
    key = policy.parallel_keys["pipeline"]
    each = -(-model.layers // stages)
    yield Breach(
        "layers-by-stages",
        "megatron",
        f"{layers} layers don't split over {middle} {'middle ' * bool(ends)}pipeline stages",
        "Megatron needs equal stages, apart from a first and last that are given their own counts.",
        (key, *keys),
        [
            *_other_sizes(layout, [key], layout.world),
            setting({keys[0]: None, keys[1]: model.layers - each * (stages - 1)}),
        ],
        category="model",
    )


def experts_split_over_gpus(layout: Layout) -> Iterator[Breach]:
    policy, key = layout.policy, f"{_MEGATRON}.expert_model_parallel_size"
    if policy.backend != "megatron":
        return
    size = layout.config.size(key, 1)
    tensor = policy.size("megatron_cfg.expert_tensor_parallel_size", policy.parallel("tensor"))
    if layout.world % (group := size * tensor * policy.parallel("pipeline")) and size > 1:
        title = f"{layout.world} training GPUs don't form expert groups of {group}"
        cause = f"A group is expert x expert tensor x pipeline size. {_AS_WORKERS_START}"
        yield Breach(
            "experts", "megatron", title, cause, (key, *layout.gpu_keys), _other_sizes(layout, [key], layout.world)
        )
    elif (experts := layout.model(policy).experts) and experts.count % size:
        yield _model_breach("experts", "megatron", f"{experts.count} experts don't split over {size} GPUs", key, layout)


def padding_suits_the_groups(layout: Layout) -> Iterator[Breach]:
    policy, key = layout.policy, "policy.make_sequence_length_divisible_by"
    if policy.backend != "megatron" or policy.batching != "sequence_packing":
        return
    context = policy.parallel("context")
    factor = (2 * context if context > 1 else 1) * (
        policy.parallel("tensor") if policy.on("megatron_cfg.sequence_parallel") else 1
    )
    if (multiple := layout.config.size(key)) % factor:
        yield Breach(
            "pad-factor",
            "pad-factor",
            f"Sequences are padded to a multiple of {multiple}, but need one of {factor}",
            "Context and sequence parallelism each cut a sequence into equal parts. It stops in the first step.",
            (key, *policy.parallel_keys.values()),
            [setting({key: lcm(multiple, factor)})],
            category="config",
        )


def wide_groups_use_one_batch_size(layout: Layout) -> Iterator[Breach]:
    exported = layout.job.environment.get(_ACCURACY_WAIVER) or _ACCURACY_WAIVER in layout.job.launch.env
    waived = exported or layout.config.flag("loss_fn.force_on_policy_ratio")
    micro, batch = layout.config.size(MICRO_BATCH), layout.config.size(LOG_PROB_BATCH)
    if layout.policy.parallel("tensor") >= 4 and micro != batch and not waived:
        yield Breach(
            "equal-micro-batches",
            "equal-micro-batches",
            f"At tensor size 4 or more, batches of {micro} and {batch} must be equal",
            f"Log-probs would depend on the batch size, so it refuses to start unless {_ACCURACY_WAIVER} is set.",
            (LOG_PROB_BATCH, MICRO_BATCH, layout.policy.parallel_keys["tensor"]),
            [setting({LOG_PROB_BATCH: micro})],
            # A config opened alone doesn't show the variables that it is run with.
            "warning" if layout.job.launch.kind == "yaml" else "error",
        )


PARALLEL_RULES = (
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
