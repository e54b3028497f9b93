"""What a job keeps on each GPU and runs through it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rltui.trainers.kit.backends.megatron import optimizer_is_on_the_host
from rltui.trainers.slime import flags
from rltui.trainers.slime.layout import TOTAL, Slime
from rltui.trainers.trainer import NotModelledError
from rltui.workload.roles import Dtype, Engine, Offload, Pass, Role, Workload

ASSUMED_SHARE = 0.85
OFTEN_QUANTIZED = 10**11
"""Parameters in the experts."""
SYNC_BUCKET_BYTES = 512 * 2**20
_QUANTIZED = re.compile(r"(?i)fp8|fp4|int4|int8|awq|gptq")
_UNMODELLED = {
    "debug_rollout_only": "a job that only generates",
    "lora_rank": "LoRA under Megatron Bridge",
    "multi_lora_n_adapters": "training several adapters",
    "fp8_format": "training in FP8",
    "only_train_params_name_list": "training only some of the weights",
    "freeze_params_name_list": "training only some of the weights",
    "enable_mtp_training": "training multi-token prediction",
    "multimodal_keys": "a batch with images",
    "use_stateless_adam": "stateless Adam",
    "stream_optimizer_state_to_disk": "optimizer state on disk",
    "exp_avg_dtype": "optimizer state below fp32",
    "exp_avg_sq_dtype": "optimizer state below fp32",
    "sglang_config": "engines laid out by sglang_config",
    "pipeline_model_parallel_layout": "a pipeline with its own layout",
}


def workload(layout: Slime) -> Workload:
    _refuse_unmodelled(layout)
    actor = _actor(layout)
    roles = [actor]
    if layout.has_critic:
        if layout.critic_gpus not in (0, layout.world):
            raise NotModelledError("a critic on more or fewer GPUs than the actor isn't modelled")
        roles.append(replace(actor, kind="critic", pool="critic" if layout.critic_gpus else "train", own_process=True))
    return Workload(
        tuple(roles),
        layout.lengths,
        _engine(layout) if layout.has_engines else None,
        gpus_per_node=layout.size(flags.GPUS),
        saves_checkpoints=layout.on("save_interval"),
        expandable_segments=layout.job.environment.get("SLIME_ENABLE_EXPANDABLE_SEGMENTS") == "1",
        assumptions=tuple(_assumptions(layout)),
    )


def _refuse_unmodelled(layout: Slime) -> None:
    config = layout.config
    what = next((what for key, what in _UNMODELLED.items() if layout.on(key)), None)
    if not layout.on_megatron:
        what = f"the {config.get('train_backend')} back end"
    elif config.get("optimizer", "adam") != "adam":
        what = f"the {config.get('optimizer')} optimizer"
    elif config.get("recompute_granularity") == "selective" or layout.on("recompute_activations"):
        what = "selective recomputation"
    elif layout.on("recompute_granularity") and config.get("recompute_method") == "block":
        what = "recomputing only a block of layers"
    elif layout.has_engines and _QUANTIZED.search(layout.model_name):
        what = "an engine that serves quantized weights"
    elif layout.has_engines and layout.on("colocate") and layout.critic_gpus:
        what = "engines on both the actor's and the critic's GPUs"
    if what:
        raise NotModelledError(f"{what} isn't modelled")
    model = layout.model
    in_experts = (
        3 * model.layers * model.hidden * model.experts.count * model.experts.intermediate if model.experts else 0
    )
    if layout.has_engines and model is layout.spelt_model and in_experts > OFTEN_QUANTIZED:
        raise NotModelledError("a checkpoint of this size is often quantized, and its config.json wasn't found")


def _assumptions(layout: Slime) -> Iterator[str]:
    if layout.model is layout.spelt_model:
        yield "The model's shape is read from its Megatron flags, and its checkpoint holds 16-bit weights."
    if layout.has_engines and not layout.on(flags.SHARE):
        yield f"SGLang picks its own share of the GPU, here taken as {ASSUMED_SHARE}. Set {flags.SHARE} to be sure."
    if layout.has_engines and layout.on("sglang_enable_dp_attention"):
        yield "The engine's weights are split evenly, though DP attention keeps a copy of the attention on each GPU."
    if layout.makes_own_samples and not layout.on(TOTAL):
        yield "Your own rollout code keeps a sample within one prompt and one response."
    if _has_lean_loss(layout):
        yield "A chunked or recomputed loss holds only the logits and their gradient."
    if any(map(layout.on, flags.ENDS)):
        yield "The pipeline's stages are counted as equal."


def _offloads(layout: Slime, key: str) -> bool:
    return layout.on("offload") or layout.config.flag(key, layout.on("colocate"))


def _actor(layout: Slime) -> Role:
    """The reference and a teacher cost no GPU memory: their weights are swapped into the actor's own."""
    takes_turns = layout.has_critic and not layout.critic_gpus
    leaves = _offloads(layout, "offload_train") or layout.own("release_train")
    offload: Offload = "idle" if takes_turns else "rollout" if leaves else "never"
    dtype: Dtype = "fp16" if layout.on("fp16") else "bf16"
    on_host = optimizer_is_on_the_host(
        layout.on("optimizer_cpu_offload"), layout.config.number("optimizer_offload_fraction", 1)
    )
    return Role(
        "actor",
        layout.model,
        "megatron",
        layout.data_parallel,
        weight_dtype=dtype,
        compute_dtype=dtype,
        master_weights=True,
        optimizer="fused",
        tensor_parallel=layout.size(flags.TENSOR),
        pipeline_parallel=layout.size(flags.PIPELINE),
        sequence_parallel=layout.size(flags.CONTEXT),
        expert_parallel=_expert_parallel(layout),
        splits_activations=layout.on("sequence_parallel"),
        offload_weights=offload,
        offload_gradients=offload,
        offload_optimizer="always" if on_host else offload,
        checkpointing=layout.config.get("recompute_granularity") == "full",
        train=_pass(layout, training=True),
        infer=_pass(layout, training=False),
    )


def _expert_parallel(layout: Slime) -> int:
    """The memory model divides experts by the tensor size too, so this is what is left of their own grid."""
    if not layout.model.experts:
        return 1
    tensor = layout.size(flags.TENSOR)
    grid = layout.size(flags.EXPERT) * layout.size(flags.EXPERT_TENSOR, tensor)
    if grid % tensor:
        raise NotModelledError("experts that are split fewer ways than the other layers aren't modelled")
    return grid // tensor


def _has_lean_loss(layout: Slime) -> bool:
    return layout.own("recompute_loss_function") or layout.config.integer("log_probs_chunk_size", -1) > 0


def _pass(layout: Slime, *, training: bool) -> Pass:
    """Logits are fp32. The loss always takes their entropy, at first from a copy and a softmax of its own."""
    is_lean = _has_lean_loss(layout)
    copies = not layout.has("one-softmax") or layout.config.number("entropy_coef") != 0
    shape = Pass(
        available=max(1, (layout.update if training else layout.samples) // layout.data_parallel),
        log_probs="fp32-in-place",
        entropy="compiled" if training and copies and not is_lean else "none",
        keeps_logits=training and not copies and not is_lean,
    )
    if not layout.by_tokens:
        return replace(shape, sequences=layout.size(flags.MICRO))
    # log_probs_max_tokens_per_gpu is parsed, but both passes are cut by the training budget.
    return replace(shape, token_budget=layout.size(flags.BUDGET))


def _engine(layout: Slime) -> Engine:
    stages, is_colocated = layout.size("sglang_pp_size"), layout.on("colocate")
    sleeps = is_colocated and _offloads(layout, "offload_rollout")
    _ = layout.engine_gpus  # Engines without GPUs leave the estimate unknown.
    bucket = layout.config.values.get("update_weight_buffer_size")
    return Engine(
        "sglang",
        layout.model,
        pool="train" if is_colocated else "rollout",
        share=layout.config.number(flags.SHARE, ASSUMED_SHARE),
        share_of="free",
        tensor_parallel=max(1, layout.size(flags.ENGINE_SIZE) // stages),
        pipeline_parallel=stages,
        sleep="discard" if sleeps else "never",
        built_to_sleep=sleeps,
        sync="bucket",
        sync_bucket_bytes=bucket if isinstance(bucket, int) else SYNC_BUCKET_BYTES,
        cuda_graphs=not layout.on("sglang_disable_cuda_graph"),
        own_process=True,
        starts_first=sleeps,
        max_length=layout.lengths.total,
        cache_dtype="fp8" if str(layout.config.get("sglang_kv_cache_dtype")).startswith("fp8") else None,
    )
