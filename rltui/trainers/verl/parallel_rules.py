"""Parallel sizes against the GPUs and against the model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import prod

from rltui.findings import Finding, Fix
from rltui.trainers.checks import divisors, nearest_valid
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ACTOR, ENGINE_TP, GPU_KEYS, REF, ROLLOUT, short
from rltui.trainers.verl.problems import changing, for_every_update, for_stages, problem, source
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, REFERENCE, Stage
from rltui.trainers.verl.step_rules import VALIDATION
from rltui.trainers.verl.traits import Trait
from rltui.trainers.vllm_facts import splits_heads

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


def _sizes_that(run: Run, key: str, is_valid: Callable[[int], bool]) -> list[Fix]:
    sizes = nearest_valid(run.config.size(key, 1), is_valid, divisors(run.world))
    return [changing(run, key, size) for size in sizes]


def _grid_fits(run: Run, name: str, grid: tuple[str, ...], authority: str) -> Iterator[Finding]:
    sizes = {key: size for key in grid if (size := run.config.size(key, 1)) > 1}
    if run.world % (together := prod(sizes.values())):
        shown = " x ".join(f"{key.rpartition('.')[2]} {size}" for key, size in sizes.items())
        defaulted = " (the default)" * all(key not in run.config.written for key in sizes)
        yield problem(
            "parallel-grid",
            f"{run.world} GPU{'s' * (run.world > 1)} can't form {name} groups of {together}",
            f"{shown}{defaulted} must divide the number of GPUs.",
            (*sizes, *GPU_KEYS),
            authority,
            [
                changing(run, key, other)
                for key, size in sizes.items()
                for other in sorted(divisors(run.world // (together // size)) or [1], key=lambda n: abs(n - size))[:4]
            ],
            category="config",
        )


@for_every_model
def gpus_form_whole_replicas(run: Run, stage: Stage) -> Iterator[Finding]:
    grid = run.parallel_keys(stage)
    if stage is not ACTOR_UPDATE and grid == run.parallel_keys(ACTOR_UPDATE):
        return
    if stage is REFERENCE and not any(key in run.config.written for key in grid):
        return
    where = "Megatron's initialize_model_parallel" if run.is_megatron else "fsdp_workers.py init_device_mesh"
    yield from _grid_fits(run, stage.name, grid, source(where))


@for_every_update
def gpus_form_whole_shard_groups(run: Run, stage: Stage) -> Iterator[Finding]:
    if run.is_megatron:
        section = f"{stage.owner}.megatron"
        tensor, pipeline, _ = run.parallel_keys(stage)
        experts, own = f"{section}.expert_model_parallel_size", f"{section}.expert_tensor_parallel_size"
        if stage is ACTOR_UPDATE and run.config.size(experts, 1) > 1:
            grid = (experts, own if run.is_set(own) else tensor, pipeline)
            yield from _grid_fits(run, "expert", grid, source("Megatron's initialize_model_parallel", Trait.FSDP2))
        return
    key = f"{run.fsdp_section(stage)}.fsdp_size"
    if run.has(Trait.VALIDATES) and run.config.size(key) < run.world:
        yield from _grid_fits(run, "FSDP", (key,), source("create_device_mesh", Trait.VALIDATES))


def gpus_form_whole_engines(run: Run) -> Iterator[Finding]:
    if not run.config.flag(f"{ROLLOUT}.disaggregation.enabled"):
        yield from _grid_fits(run, "rollout", (ENGINE_TP, ENGINE_DP, ENGINE_PP), source("_build_rollout, init_model"))


def _heads_split(run: Run, stage: Stage, key: str, authority: str) -> Iterator[Finding]:
    size, model = run.config.size(key, 1), run.model(stage)
    if not splits_heads(model, size):
        heads = f"{model.heads} attention heads" if model.heads % size else f"{model.kv_heads} KV heads"
        yield problem(
            "heads-split",
            f"The model's {heads} don't split {size} ways",
            f"{short(key)} must divide the heads, and divide or be a multiple of the KV heads.",
            (key, run.model_key(stage)),
            authority,
            _sizes_that(run, key, lambda each: splits_heads(model, each)),
            category="model",
        )


def engine_splits_heads(run: Run) -> Iterator[Finding]:
    own_attention = run.config.flag(f"{ROLLOUT}.engine_kwargs.sglang.enable_dp_attention")
    if run.config.get(keys.ENGINE) in ("vllm", "sglang") and not own_attention:
        yield from _heads_split(run, ACTOR_UPDATE, ENGINE_TP, source("vLLM's and SGLang's attention layers"))


@for_every_model
def training_splits_heads(run: Run, stage: Stage) -> Iterator[Finding]:
    if stage is REFERENCE:
        return
    if run.is_megatron:
        yield from _heads_split(run, stage, run.parallel_keys(stage)[0], source("Megatron's TransformerConfig"))
    elif run.has(Trait.CHECKS_ULYSSES_HEADS):
        authority = source("monkey_patch.py apply_monkey_patch", Trait.CHECKS_ULYSSES_HEADS)
        yield from _heads_split(run, stage, run.sequence_key(stage), authority)


@for_every_update
def pipeline_splits_layers(run: Run, stage: Stage) -> Iterator[Finding]:
    section = f"{stage.owner}.megatron"
    if not run.is_megatron or any(
        run.config.get(f"{section}.override_transformer_config.{k}") for k in _UNEVEN_PIPELINE
    ):
        return
    key, virtual_key = run.parallel_keys(stage)[1], f"{section}.virtual_pipeline_model_parallel_size"
    layers, stages, virtual = run.model(stage).layers, run.config.size(key, 1), run.config.size(virtual_key, 1)
    if layers % (stages * virtual):
        yield problem(
            "layers-split",
            f"The model's {layers} layers don't split into {stages * virtual} pipeline stages",
            "Megatron gives each stage the same number, unless override_transformer_config says otherwise.",
            (key, virtual_key, run.model_key(stage)),
            source("Megatron's get_num_layers_to_build"),
            [
                *([changing(run, virtual_key, None)] if virtual > 1 else ()),
                *_sizes_that(run, key, lambda each: layers % (each * virtual) == 0),
            ],
            category="model",
        )


@for_every_update
def sequence_parallelism_removes_padding(run: Run, stage: Stage) -> Iterator[Finding]:
    strategies = ("fsdp", "fsdp2") if run.has(Trait.VALIDATES_FSDP2_PADDING) else ("fsdp",)
    if not run.has(Trait.VALIDATES) or run.config.get(f"{stage.owner}.strategy") not in strategies:
        return
    if stage is CRITIC_UPDATE and not run.has(Trait.FSDP_WORKERS):
        return
    checks_reference = stage is ACTOR_UPDATE and not run.has(Trait.TOKEN_BATCHES_SKIP_VALIDATION)
    sizes = [
        f"{owner}.ulysses_sequence_parallel_size" for owner in ((ACTOR, REF) if checks_reference else (stage.owner,))
    ]
    key = f"{run.model_section(stage)}.use_remove_padding"
    if any(run.config.size(each, 1) > 1 for each in sizes) and not run.config.flag(key):
        yield problem(
            "sequence-parallel-padding",
            f"The {stage.name}'s sequence parallelism needs use_remove_padding",
            "Ulysses splits packed tokens, and verl checks this at the start.",
            (key, *sizes),
            source(VALIDATION, Trait.VALIDATES),
            [changing(run, key, True)],
            category="config",
        )


def engine_supports_its_grid(run: Run) -> Iterator[Finding]:
    if run.config.get(keys.ENGINE) not in ("vllm", "sglang"):
        return
    where = "workers/config/rollout.py RolloutConfig"
    if run.has(Trait.REFUSES_ENGINE_PIPELINE) and run.config.size(ENGINE_PP, 1) > 1:
        yield problem(
            "engine-pipeline",
            "The rollout engine can't use pipeline parallelism",
            "verl refuses it for vLLM and SGLang.",
            (ENGINE_PP,),
            source(where, Trait.REFUSES_ENGINE_PIPELINE),
            [changing(run, ENGINE_PP, 1)],
            category="config",
        )
    experts, gpus = run.config.size(ENGINE_EP, 1), run.config.size(ENGINE_TP) * run.config.size(ENGINE_DP, 1)
    if run.has(Trait.CHECKS_ENGINE_EXPERTS) and experts not in (1, gpus):
        yield problem(
            "engine-experts",
            f"The rollout's expert_parallel_size must be 1 or {gpus}, not {experts}",
            "It must equal the engine's tensor-parallel size times its data-parallel size.",
            (ENGINE_EP, ENGINE_TP, ENGINE_DP),
            source(where, Trait.CHECKS_ENGINE_EXPERTS),
            [changing(run, ENGINE_EP, gpus)],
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
