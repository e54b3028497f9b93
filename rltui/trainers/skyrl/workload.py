"""What a SkyRL job keeps on each GPU and runs through it."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from rltui.trainers.kit.backends import fsdp, vllm
from rltui.trainers.kit.backends.megatron import optimizer_is_on_the_host
from rltui.trainers.skyrl.layout import (
    COLOCATE,
    ENGINE,
    ENGINE_GRID,
    ENGINE_TENSOR,
    FORWARD,
    GROUP,
    MICRO,
    PROMPTS,
    SHARE,
    STRATEGY,
    SkyRl,
    gpus_key,
    megatron_key,
)
from rltui.trainers.skyrl.releases import RELEASES
from rltui.trainers.trainer import NotModelledError
from rltui.workload.hardware import GIB
from rltui.workload.roles import Engine, Lora, Offload, Pass, Role, RoleKind, Workload

_KINDS: dict[str, RoleKind] = {"policy": "actor", "critic": "critic", "ref": "reference"}
_UNMODELLED = {
    "trainer.reward.model.path": "a reward model",
    "trainer.policy.model.fake_int4_qat.enabled": "quantized training",
    megatron_key("policy", "transformer_config_kwargs.fp8"): "fp8 training",
    megatron_key("policy", "transformer_config_kwargs.num_layers"): "a model with its layers overridden",
    "trainer.mtp.enabled": "multi-token prediction",
    "trainer.fully_async.simulate_training": "simulated training",
    f"{ENGINE}.engine_init_kwargs.quantization": "a quantized engine",
    f"{ENGINE}.fp8_weight_sync_mode": "a quantized engine",
    f"{ENGINE}.enable_pd": "separate prefill and decode engines",
}


def workload(layout: SkyRl) -> Workload:
    if (strategy := layout.config.text(STRATEGY)) not in ("fsdp", "fsdp2", "megatron"):
        raise NotModelledError(f"SkyRL's {strategy[:30]} strategy is not modelled")
    if feature := next((feature for key, feature in _UNMODELLED.items() if layout.on(key)), None):
        raise NotModelledError(f"{feature} is not modelled")
    entry = layout.release.entry
    return Workload(
        tuple(_role(layout, role) for role in layout.roles),
        layout.lengths,
        _engine(layout) if layout.has_own_engines else None,
        gpus_per_node=layout.size(gpus_key("policy")),
        saves_checkpoints=layout.config.integer("trainer.ckpt_interval") > 0,
        expandable_segments=layout.on("trainer.use_expandable_segments"),
        assumptions=() if entry.is_stock else (f"{entry.path} keeps SkyRL's own workers and lengths.",),
    )


def _role(layout: SkyRl, name: str) -> Role:
    pool, is_learner = layout.pool_of(name), name != "ref"
    shares_gpus = layout.on(COLOCATE) or (pool == "train" and "ref" in layout.roles and layout.pool_of("ref") == pool)
    # Beside separate engines, some releases move only the reference aside.
    idle: Offload = "idle" if layout.on(COLOCATE) or (shares_gpus and not is_learner) else "never"
    moves_optimizer = layout.on(f"trainer.{name}.optimizer_config.offload_after_step")
    without_flash: Literal["sdpa", "eager"] = "sdpa" if layout.has("sdpa") else "eager"
    train = _pass(layout, name, training=True) if is_learner else None
    role = Role(
        _KINDS[name],
        layout.modelled(layout.path_key(name)),
        "fsdp2",
        shards=layout.world(name),
        pool=pool,
        offload_weights=idle,
        offload_gradients=idle,
        offload_optimizer=idle if moves_optimizer else "never",
        checkpointing=is_learner and layout.on("trainer.gradient_checkpointing"),
        attention="flash" if layout.on("trainer.flash_attn") or layout.is_megatron else without_flash,
        lora=_lora(layout, name),
        accumulates=train is not None and train.sequences != train.available,
        train=train,
        infer=_pass(layout, name, training=False),
        own_process=True,
    )
    return _on_megatron(layout, name, role) if layout.is_megatron else _on_fsdp(layout, name, role)


def _on_fsdp(layout: SkyRl, name: str, role: Role) -> Role:
    section = f"trainer.{name}.fsdp_config"
    is_frozen = name == "ref" or (name == "policy" and role.lora is not None and layout.has("half-lora-base"))
    role = replace(
        role,
        sharding="fsdp" if layout.has("fsdp1") and layout.config.get(STRATEGY) == "fsdp" else "fsdp2",
        shards=fsdp.shards_of(layout, f"{section}.fsdp_size", layout.world(name)),
        weight_dtype="bf16" if is_frozen and layout.on("trainer.bf16") else "fp32",
        sequence_parallel=layout.size(layout.grid(name)[0]),
        keeps_gathered=layout.config.get(f"{section}.reshard_after_forward") is False,
    )
    return fsdp.on_the_host(role) if layout.on(f"{section}.cpu_offload") else role


def _on_megatron(layout: SkyRl, name: str, role: Role) -> Role:
    def value(key: str) -> object:
        return layout.config.get(megatron_key(name, key))

    tensor, pipeline, context = (
        layout.size(megatron_key(name, key.rpartition(".")[2]), 1) for key in layout.grid("policy")
    )
    recomputes = value("transformer_config_kwargs.recompute_granularity") == "full"
    on_host = optimizer_is_on_the_host(
        value("optimizer_config_kwargs.optimizer_cpu_offload"),
        value("optimizer_config_kwargs.optimizer_offload_fraction"),
    )
    return replace(
        role,
        sharding="megatron",
        shards=layout.ranks(name),
        weight_dtype="bf16",
        gradient_dtype="bf16" if value("ddp_config.grad_reduce_in_fp32") is False else "fp32",
        tensor_parallel=tensor,
        pipeline_parallel=pipeline,
        sequence_parallel=context,
        expert_parallel=layout.size(megatron_key(name, "expert_model_parallel_size"), 1),
        checkpointing=recomputes and (role.checkpointing or not layout.has("recompute-switch")),
        offload_optimizer="always" if on_host else role.offload_optimizer,
        optimizer="fused",
    )


def _lora(layout: SkyRl, name: str) -> Lora | None:
    if name == "ref" or (rank := layout.config.integer(f"trainer.{name}.model.lora.rank", 0)) < 1:
        return None
    targets = layout.config.get(f"trainer.{name}.model.lora.target_modules") or layout.config.get(
        "trainer.target_modules"
    )
    named = tuple(map(str, targets)) if isinstance(targets, list) and not layout.is_megatron else ()
    return Lora(rank, named, "bf16" if layout.is_megatron else "fp32")


def _pass(layout: SkyRl, name: str, *, training: bool) -> Pass:
    held = layout.rank_share(name) if training else layout.size(PROMPTS) * layout.size(GROUP) // layout.ranks(name)
    is_packed, budget = layout.packs, layout.token_budget
    shape = Pass(
        sequences=None if budget else layout.size(MICRO if training else FORWARD),
        token_budget=budget and max(1, budget // layout.size(layout.grid(name)[-1], 1)),
        available=max(1, held),
        padding="removed" if is_packed else "longest",
        budget_omits_padding=bool(budget) and not is_packed,
    )
    if layout.is_megatron:
        chunk = layout.config.integer("trainer.logprobs_chunk_size", 0)
        is_fused = layout.on("trainer.fused_lm_head_logprob")
        shape = replace(shape, log_probs="fused" if is_fused else "chunked" if chunk > 0 else "fp32")
        shape = replace(shape, temperature_in_place=layout.config.number("generator.sampling_params.temperature") != 1)
        return replace(shape, chunk_tokens=chunk) if chunk > 0 else shape
    if not training or name != "policy":
        return replace(shape, log_probs="in-place")
    # Entropy is always taken, a chunk at a time, but with a gradient every chunk is kept.
    # The logits are divided in place but are no view, so the backward pass costs just what a copy would.
    entropy_in_loss = layout.on("trainer.algorithm.use_entropy_loss")
    return replace(shape, log_probs="in-place", entropy="full" if entropy_in_loss else "chunked", temperature_copy=True)


def _engine(layout: SkyRl) -> Engine:
    config, is_colocated = layout.config, layout.on(COLOCATE)
    if (backend := config.text(layout.key(f"{ENGINE}.backend"))) != "vllm":
        raise NotModelledError(f"SkyRL's generation with {backend[:30]} is not modelled")
    if layout.size(f"{ENGINE}.expert_parallel_size", 1) > layout.size(ENGINE_TENSOR):
        raise NotModelledError("experts that are divided among an engine's replicas are not modelled")
    options = layout.key(f"{ENGINE}.model_dtype").replace("model_dtype", "engine_init_kwargs")
    threshold = config.number(layout.key(f"{ENGINE}.weight_transfer_threshold_cuda_ipc_GB"), 0)
    bucket = int(min(threshold, 2**20) * GIB) if is_colocated and threshold > 0 else 0
    return Engine(
        "vllm",
        layout.modelled(layout.path_key("policy")),
        pool="train" if is_colocated else "rollout",
        share=config.number(layout.key(SHARE)),
        share_of=vllm.share_meaning(vllm.version_in_use(layout.job.versions, RELEASES.table, layout.release.nearest)),
        tensor_parallel=layout.size(ENGINE_TENSOR),
        pipeline_parallel=layout.size(ENGINE_GRID[1], 1),
        dtype="fp32" if config.get(layout.key(f"{ENGINE}.model_dtype")) == "float32" else "bf16",
        cache_dtype="fp8" if config.text(f"{options}.kv_cache_dtype", "").startswith("fp8") else None,
        sleep="never" if not is_colocated else "to-host" if _lora(layout, "policy") else "discard",
        sync="bucket" if bucket else "per-tensor",
        sync_bucket_bytes=bucket,
        cache_awake_in_sync=not is_colocated,
        cuda_graphs=not layout.on(f"{ENGINE}.enforce_eager"),
        own_process=True,
        max_length=layout.size_if_known(f"{options}.max_model_len"),
        max_batched_tokens=layout.size_if_known(f"{ENGINE}.max_num_batched_tokens"),
        max_sequences=layout.size_if_known(f"{ENGINE}.max_num_seqs"),
        starts_first=is_colocated,
    )
