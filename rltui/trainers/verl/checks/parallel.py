"""Parallel sizes against the GPUs and against the model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from rltui.trainers.kit.backends import engines, fsdp, megatron
from rltui.trainers.kit.backends.parallel import gpus_form_groups, heads_split
from rltui.trainers.kit.problems import Problem, restated
from rltui.trainers.verl import keys
from rltui.trainers.verl.checks.batch import VALIDATION
from rltui.trainers.verl.checks.problems import changing, for_every_update, for_stages, problem, source
from rltui.trainers.verl.keys import ACTOR, ENGINE_TP, GPU_KEYS, REF, ROLLOUT
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, REFERENCE, Stage

ENGINE_DP = f"{ROLLOUT}.data_parallel_size"
ENGINE_PP = f"{ROLLOUT}.pipeline_model_parallel_size"
ENGINE_EP = f"{ROLLOUT}.expert_parallel_size"
_UNEVEN_PIPELINE = (
    "num_layers",
    "num_layers_in_first_pipeline_stage",
    "num_layers_in_last_pipeline_stage",
    "account_for_embedding_in_pipeline_split",
    "account_for_loss_in_pipeline_split",
    "pipeline_model_parallel_layout",
)

for_every_model = for_stages(lambda stage: stage in (ACTOR_UPDATE, CRITIC_UPDATE, REFERENCE))


def _of_grid(found: Iterable[Problem], authority: str) -> Iterator[Problem]:
    return restated(found, "verl-parallel-grid", also=GPU_KEYS, sources=(authority,))


def _of_heads(found: Iterable[Problem], model_key: str, authority: str) -> Iterator[Problem]:
    return restated(found, "verl-heads-split", also=(model_key,), sources=(authority,))


@for_every_model
def gpus_form_whole_replicas(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    grid = layout.parallel_keys(stage)
    if stage is not ACTOR_UPDATE and grid == layout.parallel_keys(ACTOR_UPDATE):
        return
    if stage is REFERENCE and not any(key in layout.config.origins for key in grid):
        return
    if layout.is_megatron:
        found = megatron.replicas_divide_gpus(layout, stage.name, grid, layout.world)
        yield from _of_grid(found, source("Megatron's initialize_model_parallel"))
    else:
        found = gpus_form_groups(layout, stage.name, grid, layout.world, fsdp.MESH)
        yield from _of_grid(found, source("fsdp_workers.py init_device_mesh"))


@for_every_update
def gpus_form_whole_shard_groups(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    if layout.is_megatron and stage is ACTOR_UPDATE:
        tensor, pipeline, _ = layout.parallel_keys(stage)
        experts, own = f"{ACTOR}.megatron.expert_model_parallel_size", f"{ACTOR}.megatron.expert_tensor_parallel_size"
        found = megatron.expert_groups_divide_gpus(layout, experts, own, tensor, pipeline, layout.world)
        yield from _of_grid(found, source("Megatron's initialize_model_parallel", "fsdp2"))
    elif not layout.is_megatron and layout.has("validates"):
        found = fsdp.shard_groups_divide_gpus(layout, f"{layout.fsdp_section(stage)}.fsdp_size", layout.world)
        yield from _of_grid(found, source("create_device_mesh", "validates"))


def gpus_form_whole_engines(layout: VerlLayout) -> Iterator[Problem]:
    if not layout.config.flag(f"{ROLLOUT}.disaggregation.enabled"):
        found = engines.engines_divide_gpus(layout, (ENGINE_TP, ENGINE_DP, ENGINE_PP), layout.world)
        yield from _of_grid(found, source("_build_rollout, init_model"))


def engine_splits_heads(layout: VerlLayout) -> Iterator[Problem]:
    own_attention = layout.config.flag(f"{ROLLOUT}.engine_kwargs.sglang.enable_dp_attention")
    if layout.config.get(keys.ENGINE) in ("vllm", "sglang") and not own_attention:
        found = engines.engine_splits_heads(layout, layout.model(ACTOR_UPDATE), ENGINE_TP, layout.world)
        yield from _of_heads(found, keys.MODEL_PATH, source("vLLM's and SGLang's attention layers"))


@for_every_update
def training_splits_heads(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    model, gpus = layout.model(stage), layout.world
    if layout.is_megatron:
        found = megatron.tensor_size_splits_heads(layout, model, layout.parallel_keys(stage)[0], gpus)
        yield from _of_heads(found, layout.model_key(stage), source("Megatron's TransformerConfig"))
    elif layout.has("checks-ulysses-heads"):
        authority = source("monkey_patch.py apply_monkey_patch", "checks-ulysses-heads")
        found = heads_split(layout, model, layout.sequence_key(stage), gpus, authority)
        yield from _of_heads(found, layout.model_key(stage), authority)


@cache
def _uneven_pipeline_keys(section: str) -> tuple[str, ...]:
    return tuple(f"{section}.override_transformer_config.{name}" for name in _UNEVEN_PIPELINE)


@for_every_update
def pipeline_splits_layers(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    section = f"{stage.owner}.megatron"
    if not layout.is_megatron or any(map(layout.config.get, _uneven_pipeline_keys(section))):
        return
    key, virtual = layout.parallel_keys(stage)[1], f"{section}.virtual_pipeline_model_parallel_size"
    yield from restated(
        megatron.stages_split_layers(layout, layout.model(stage), key, layout.world, virtual=virtual),
        "verl-layers-split",
        also=(layout.model_key(stage),),
        sources=(source("Megatron's get_num_layers_to_build"),),
    )


@for_every_update
def sequence_parallelism_removes_padding(layout: VerlLayout, stage: Stage) -> Iterator[Problem]:
    strategies = ("fsdp", "fsdp2") if layout.has("validates-fsdp2-padding") else ("fsdp",)
    if not layout.has("validates") or layout.config.get(f"{stage.owner}.strategy") not in strategies:
        return
    if stage is CRITIC_UPDATE and not layout.has("fsdp-workers"):
        return
    checks_reference = stage is ACTOR_UPDATE and not layout.has("token-batches-skip-validation")
    sizes = [
        f"{owner}.ulysses_sequence_parallel_size" for owner in ((ACTOR, REF) if checks_reference else (stage.owner,))
    ]
    key = f"{layout.model_section(stage)}.use_remove_padding"
    if any(layout.config.size(each, 1) > 1 for each in sizes) and not layout.config.flag(key):
        yield problem(
            "sequence-parallel-padding",
            f"The {stage.name}'s sequence parallelism needs use_remove_padding",
            "Ulysses splits packed tokens, and verl checks this at the start.",
            (key, *sizes),
            source(VALIDATION, "validates"),
            [changing(layout, key, True)],
            category="config",
        )


def engine_supports_its_grid(layout: VerlLayout) -> Iterator[Problem]:
    if layout.config.get(keys.ENGINE) not in ("vllm", "sglang"):
        return
    where = "workers/config/rollout.py RolloutConfig"
    if layout.has("refuses-engine-pipeline") and layout.config.size(ENGINE_PP, 1) > 1:
        yield problem(
            "engine-pipeline",
            "The rollout engine can't use pipeline parallelism",
            "verl refuses it for vLLM and SGLang.",
            (ENGINE_PP,),
            source(where, "refuses-engine-pipeline"),
            [changing(layout, ENGINE_PP, 1)],
            category="config",
        )
    experts, gpus = layout.config.size(ENGINE_EP, 1), layout.config.size(ENGINE_TP) * layout.config.size(ENGINE_DP, 1)
    if layout.has("checks-engine-experts") and experts not in (1, gpus):
        yield problem(
            "engine-experts",
            f"The rollout's expert_parallel_size must be 1 or {gpus}, not {experts}",
            "It must equal the engine's tensor-parallel size times its data-parallel size.",
            (ENGINE_EP, ENGINE_TP, ENGINE_DP),
            source(where, "checks-engine-experts"),
            [changing(layout, ENGINE_EP, gpus)],
            category="config",
        )


RULES = (
    gpus_form_whole_replicas,
    gpus_form_whole_shard_groups,
    gpus_form_whole_engines,
    engine_splits_heads,
    training_splits_heads,
    pipeline_splits_layers,
    sequence_parallelism_removes_padding,
    engine_supports_its_grid,
)
