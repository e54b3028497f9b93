"""What a ColossalChat job keeps on each GPU."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.colossalchat.layout import (
    MICRO,
    PIPELINE,
    PRODUCER_TENSOR,
    ROLLOUT_MICRO,
    TENSOR,
    Buffer,
    PipelineLayout,
    Script,
)
from rltui.trainers.colossalchat.needs import lengths
from rltui.trainers.kit.backends.deepspeed import frozen_sharding
from rltui.trainers.kit.backends.vllm import share_meaning
from rltui.trainers.source import parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.workload.model import ModelShape
from rltui.workload.roles import Dtype, Engine, Lora, Offload, Pass, Role, RoleKind, Sharding, Workload

_ZERO: dict[object, Sharding] = {0: "ddp", 1: "zero1", 2: "zero2"}
_PLUGINS: dict[object, Sharding] = {
    **dict.fromkeys(("naive", "ddp"), "ddp"),
    **dict.fromkeys(("zero2", "zero2_cpu", "colossalai_zero2"), "zero2"),
    **dict.fromkeys(("gemini", "colossalai_gemini"), "zero3"),
}
_BUCKET_ELEMENTS = 12 * 2**20
_VLLM_SHARE = 0.7


def workload(layout: Script) -> Workload:
    return _of_pipeline(layout) if isinstance(layout, PipelineLayout) else _of_buffers(layout)


def _trained(model: ModelShape, sharding: Sharding, shards: int, dtype: Dtype, train: Pass) -> Role:
    """ColossalAI's plugins hold 16-bit weights, with an fp32 copy and moments in the fused HybridAdam."""
    return Role(
        "actor",
        model,
        sharding,
        shards,
        weight_dtype=dtype,
        compute_dtype=dtype,
        master_weights=True,
        optimizer="fused",
        bucket_elements=_BUCKET_ELEMENTS,
        splits_activations=False,
        live_elements=0,  # Gemini prefetches nothing unless told to.
        train=train,
    )


def _frozen(actor: Role, kind: RoleKind, model: ModelShape, infer: Pass, offload: Offload = "never") -> Role:
    sharding = frozen_sharding(actor.sharding)
    still = replace(actor, master_weights=False, offload_optimizer="never", checkpointing=False, lora=None, train=None)
    return replace(still, kind=kind, model=model, sharding=sharding, offload_weights=offload, infer=infer)


def _of_buffers(buffer: Buffer) -> Workload:
    config, script = buffer.config, buffer.release.script
    plugin = str(config.get("plugin") or config.get("strategy"))
    sharding = _ZERO.get(config.integer("zero_stage", 0)) if plugin == "3d" else _PLUGINS.get(plugin)
    if sharding is None or (plugin == "3d" and (config.size("pp", 1) > 1 or config.size("sp", 1) > 1)):
        raise NotModelledError(f"where the {plugin} plugin puts things in this job isn't modelled")
    if config.get("lora_config"):
        raise NotModelledError("the adapters in lora_config aren't read")
    dtype: Dtype = "bf16" if config.get("mixed_precision") == "bf16" else "fp16"
    generated = min(buffer.generated_at_once, config.size("inference_batch_size", buffer.generated_at_once))
    train = Pass(buffer.micro, padding="longest" if script == "prompts" else "cap")
    infer = replace(train, sequences=min(generated, config.size("logits_forward_batch_size", generated)))
    offloads = plugin == "zero2_cpu" or (plugin == "3d" and config.flag("zero_cpu_offload"))
    actor = replace(
        _trained(buffer.modelled("pretrain"), sharding, buffer.data_parallel, dtype, train),
        master_weights=plugin not in ("naive", "ddp"),
        tensor_parallel=buffer.model_parallel,
        offload_optimizer="always" if offloads else "never",
        checkpointing=config.flag("grad_checkpoint"),
        attention="flash" if config.flag("use_flash_attn") else "eager" if script == "prompts" else "sdpa",
        lora=Lora(config.size("lora_rank"), dtype=dtype) if config.get("lora_rank") else None,
        accumulates=buffer.accumulation > 1,
        infer=infer,
    )
    # Except under Gemini, the frozen models wait on the host while the others train.
    waits: Offload = "never" if sharding == "zero3" else "idle"
    roles = [actor, _frozen(actor, "reference", actor.model, infer, waits)]
    if config.get("rm_pretrain"):
        scorer, whole = buffer.modelled("rm_pretrain"), replace(infer, sequences=generated)
        if not config.flag("no_neural_reward_model"):
            roles.append(_frozen(actor, "reward", scorer, whole, waits))
        if script != "grpo":
            roles.append(replace(actor, kind="critic", model=scorer, infer=whole))
    engine = Engine("transformers", actor.model, dtype=dtype, sync="none", sequences=generated)
    return Workload(tuple(roles), lengths(buffer), engine, buffer.processes.per_node)


def _of_pipeline(pipeline: PipelineLayout) -> Workload:
    config, model = pipeline.config, pipeline.modelled("model")
    if (sharding := _ZERO.get(config.integer("zero_stage", 0))) is None:
        raise NotModelledError("the hybrid plugin has only ZeRO stages 0 to 2")
    train = Pass(config.size(MICRO), padding="cap", log_probs="chunked", chunk_tokens=2048, temperature_copy=True)
    actor = replace(
        _trained(model, sharding, pipeline.data_parallel, "bf16", train),
        tensor_parallel=config.size(TENSOR, 1),
        pipeline_parallel=config.size(PIPELINE, 1),
        checkpointing=True,
        accumulates=pipeline.accumulation > 1,
    )
    has_reference = config.number("kl_coeff", 0) > 0 and config.get("algo") != "DAPO"
    roles = (actor, _frozen(actor, "reference", model, train)) if has_reference else (actor,)
    sequences = config.size(ROLLOUT_MICRO) * config.size("num_generations")
    engine = Engine("transformers", model, pool="producer", sync="state-dict", own_process=True, sequences=sequences)
    if config.get("backend") == "vllm":
        engine = replace(
            engine,
            kind="vllm",
            share=_VLLM_SHARE,
            share_of=share_meaning(parse_version(pipeline.job.versions.get("vllm")) or (0, 7, 3)),
            tensor_parallel=config.size(PRODUCER_TENSOR, 1),
            max_length=lengths(pipeline).total,
        )
    return Workload(roles, lengths(pipeline), engine, config.size("num_trainers"))
