"""What a NeMo-RL job keeps on each GPU and runs through it."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Literal

from rltui.trainers.kit.backends import fsdp, vllm
from rltui.trainers.nemo_rl.layout import BACKEND, GPUS, KL_PENALTY, VLLM, Learner, NemoRl
from rltui.trainers.nemo_rl.releases import RELEASES
from rltui.trainers.source import Version, parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.workload.hardware import GIB
from rltui.workload.model import ModelShape
from rltui.workload.roles import (
    ALLOCATOR_VARIABLES,
    Dtype,
    Engine,
    Lora,
    Offload,
    Pass,
    Role,
    Workload,
    expands_segments,
)

_DTYPES: dict[str, Dtype] = {"float32": "fp32", "bfloat16": "bf16", "float16": "fp16", "fp8": "fp8"}
FIRST_GROUPED_SDPA = (0, 4, 0)
"""The first release to pin a transformers that hands SDPA its keys and values unrepeated."""
FIRST_SHARDED_ROWS = (0, 5, 0)
"""The first to pin a torch later than 2.7, whose DTensor gathers several rows in order to flatten them."""


def workload(layout: NemoRl) -> Workload:
    roles = [_role(layout, learner) for learner in layout.learners]
    if not layout.has("optional-reference") or layout.config.number(KL_PENALTY, 1) > 0:
        # A copy of the weights on the host, swapped into the policy's own tensors for its pass.
        roles.append(replace(roles[0], kind="reference", train=None, infer=None, lora=None, offload_weights="always"))
    return Workload(
        tuple(roles),
        layout.lengths,
        _engine(layout),
        gpus_per_node=min(layout.world, layout.config.size(GPUS)),
        saves_checkpoints=layout.config.flag("checkpointing.enabled"),
        expandable_segments=_expands_segments(layout),
    )


def _expands_segments(layout: NemoRl) -> bool:
    """The workers' own setting wins. Some releases turn it on unasked, from Hopper on."""
    section = layout.policy.key(f"{layout.policy.backend}_cfg.env_vars")
    if written := [
        layout.config.values[key] for name in ALLOCATOR_VARIABLES if (key := f"{section}.{name}") in layout.config
    ]:
        return any(map(expands_segments, written))
    is_recent = all((gpu.compute_capability or (0, 0)) >= (9, 0) for gpu in layout.job.hardware.gpus)
    return layout.has("expandable-segments") and is_recent


def _model(layout: NemoRl, learner: Learner) -> ModelShape:
    if (path := layout.config.text(learner.key("model_name"))) not in layout.job.models:
        raise NotModelledError(f"the shape of {path} is not known")
    if learner.on("quant_cfg") or learner.on("megatron_cfg.fp8_cfg.fp8_param"):
        raise NotModelledError("quantized training is not modelled")
    return layout.model(learner)


def _role(layout: NemoRl, learner: Learner) -> Role:
    is_policy = learner is layout.policy
    train = _pass(layout, learner, training=True)
    role = Role(
        "actor" if is_policy else "critic",
        _model(layout, learner),
        "fsdp",
        shards=layout.world,
        compute_dtype=_DTYPES.get(layout.config.text(learner.key("precision"), ""), "bf16"),
        tensor_parallel=learner.parallel("tensor"),
        sequence_parallel=learner.parallel("context"),
        offload_weights="idle" if not is_policy else "rollout" if layout.colocated else "never",
        offload_gradients="idle",
        offload_optimizer=_optimizer_offload(layout, learner),
        lora=_lora(learner),
        accumulates=train.sequences != train.available,
        train=train,
        infer=_pass(layout, learner, training=False),
    )
    return _on_megatron(layout, learner, role) if learner.backend == "megatron" else _on_fsdp(layout, learner, role)


def _optimizer_offload(layout: NemoRl, learner: Learner) -> Offload:
    """It leaves for the engine and returns for the update. Beside a separate engine, 0.5 made leaving a choice."""
    leaves = layout.colocated or layout.config.flag(learner.key("offload_optimizer_for_logprob"), True)
    return "idle" if leaves else "never"


def _on_fsdp(layout: NemoRl, learner: Learner, role: Role) -> Role:
    dtensor = learner.backend == "dtensor"
    if learner.size("dtensor_cfg.expert_parallel_size", 1) > 1:
        raise NotModelledError("DTensor's expert parallelism is not modelled")
    if learner.on("dtensor_cfg.cpu_offload" if dtensor else "fsdp_offload_enabled"):
        role = fsdp.on_the_host(role)
    wrapped: Literal["modules", "mlp"] = "modules" if layout.has("checkpoints-attention") else "mlp"
    one_by_one = layout.config.get(learner.key("optimizer.kwargs.foreach")) is False
    fused = learner.on("optimizer.kwargs.fused") or "Fused" in str(layout.config.get(learner.key("optimizer.name")))
    return replace(
        role,
        sharding="fsdp2" if dtensor else "fsdp",
        shards=max(1, layout.world // role.tensor_parallel // learner.size("dtensor_cfg.dp_replicate_size", 1)),
        splits_activations=learner.on("dtensor_cfg.sequence_parallel"),
        saves_gathered_inputs=_is_before(layout, FIRST_SHARDED_ROWS) and _has_several_rows(learner, role),
        checkpointing=learner.on(
            "dtensor_cfg.activation_checkpointing" if dtensor else "activation_checkpointing_enabled"
        ),
        checkpointed=wrapped if dtensor else "layers",
        attention=_attention(layout, learner),
        optimizer="fused" if fused else "per-tensor" if one_by_one else "foreach",
    )


def _is_before(layout: NemoRl, version: Version) -> bool:
    return (parse_version(layout.release.nearest) or version) < version


def _has_several_rows(learner: Learner, role: Role) -> bool:
    """Packed sequences are one row."""
    return learner.batching == "dynamic_batching" or (role.train is not None and (role.train.sequences or 1) > 1)


def _attention(layout: NemoRl, learner: Learner) -> Literal["flash", "unmasked-sdpa"]:
    """Its mask is all ones, so SDPA runs its flash kernel and saves no mask."""
    repeats = _is_before(layout, FIRST_GROUPED_SDPA)
    return "unmasked-sdpa" if repeats and learner.batching != "sequence_packing" else "flash"


def _on_megatron(layout: NemoRl, learner: Learner, role: Role) -> Role:
    whole_layers = layout.config.get(learner.key("megatron_cfg.recompute_granularity"), "full") == "full"
    in_fp32 = learner.on("megatron_cfg.distributed_data_parallel_config.grad_reduce_in_fp32")
    on_host = learner.on("megatron_cfg.optimizer.optimizer_cpu_offload")
    return replace(
        role,
        sharding="megatron",
        shards=layout.ranks(learner),
        weight_dtype=role.compute_dtype,
        gradient_dtype="fp32" if in_fp32 else role.compute_dtype,
        pipeline_parallel=learner.parallel("pipeline"),
        expert_parallel=learner.size("megatron_cfg.expert_model_parallel_size", 1),
        splits_activations=learner.on("megatron_cfg.sequence_parallel"),
        checkpointing=learner.on("megatron_cfg.activation_checkpointing") and whole_layers,
        offload_optimizer="always" if on_host else role.offload_optimizer,
        optimizer="fused",
    )


def _lora(learner: Learner) -> Lora | None:
    if learner.lora is None:
        return None
    targets = learner.config.get(learner.key(f"{learner.lora}.target_modules"))
    names = [re.search(r"[a-z]+_proj$", str(target)) for target in targets] if isinstance(targets, list) else []
    # Patterns and Megatron's fused names are taken as all linear layers.
    named = tuple(name[0] for name in names if name) if all(names) and learner.backend == "dtensor" else ()
    return Lora(learner.size(f"{learner.lora}.dim"), named)


def _pass(layout: NemoRl, learner: Learner, *, training: bool) -> Pass:
    chunk = layout.config.integer(learner.key("logprob_chunk_size"), 0)
    chunked = chunk > 0 and (learner.backend == "megatron" or not training)
    fused = learner.backend == "megatron" and learner.on("megatron_cfg.use_linear_ce_fusion_loss")
    splits_vocabulary = learner.backend == "megatron" or learner.parallel("tensor") > 1
    shape = Pass(
        available=max(
            1, (learner.size("train_global_batch_size") if training else layout.samples) // layout.ranks(learner)
        ),
        padding="removed" if learner.batching == "sequence_packing" else "longest",
        log_probs="fused" if fused else "chunked" if chunked else "fp32",
        chunk_tokens=chunk if chunked else Pass.chunk_tokens,
        keeps_logits=training and learner.backend != "megatron" and not layout.has("drops-logits"),
        one_hot_gradient=splits_vocabulary and layout.has("one-hot-gradient"),
        temperature_in_place=layout.config.number("policy.generation.temperature", 1) != 1,
    )
    if learner.batching is None:
        micro = learner.size("train_micro_batch_size")
        return replace(shape, sequences=micro if training else learner.size("logprob_batch_size", micro))
    budget = learner.size(f"{learner.batching}.train_mb_tokens")
    budget = budget if training else learner.size(f"{learner.batching}.logprob_mb_tokens", budget)
    return replace(shape, token_budget=max(1, budget // learner.parallel("context")))


def _engine(layout: NemoRl) -> Engine:
    config, model, backend = layout.config, layout.model(layout.policy), layout.config.text(BACKEND)
    if backend == "hf":
        return Engine("transformers", model, sync="none", sequences=config.size("policy.generation_batch_size"))
    if backend != "vllm":
        raise NotModelledError(f"generation with NeMo-RL's {backend} back end is not modelled")
    in_parts = layout.has("wakes-weights-first")
    bucket = int(min(config.number("policy.refit_buffer_size_gb", 0), 2**20) * GIB)
    return Engine(
        "vllm",
        model,
        pool="train" if layout.colocated else "rollout",
        share=config.number(f"{VLLM}.gpu_memory_utilization"),
        share_of=vllm.share_meaning(vllm.version_in_use(layout.job.versions, RELEASES.table, layout.release.nearest)),
        tensor_parallel=config.size(f"{VLLM}.tensor_parallel_size", 1),
        pipeline_parallel=config.size(f"{VLLM}.pipeline_parallel_size", 1),
        dtype=_DTYPES.get(config.text(f"{VLLM}.precision", ""), "bf16"),
        cache_dtype="fp8" if config.text(f"{VLLM}.kv_cache_dtype", "auto").startswith("fp8") else None,
        sleep="to-host" if layout.colocated else "never",
        # With no size given, the buffer is a share of whatever is free, so only one tensor has to fit.
        sync="whole-model" if not in_parts else "bucket" if bucket > 0 else "per-tensor",
        sync_bucket_bytes=max(0, bucket),
        cache_awake_in_sync=not in_parts or not layout.colocated,
        cuda_graphs=not layout.has("always-eager") and not config.flag(f"{VLLM}.enforce_eager"),
        own_process=True,
        max_length=config.size(f"{VLLM}.max_model_len", layout.lengths.total),
        max_batched_tokens=config.integer("policy.generation.vllm_kwargs.max_num_batched_tokens", 0) or None,
        max_sequences=config.integer("policy.generation.vllm_kwargs.max_num_seqs", 0) or None,
    )
