"""What a TRL job keeps on each GPU."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.kit.backends.accelerate import ZERO, ShardingPlan
from rltui.trainers.kit.backends.deepspeed import frozen_sharding
from rltui.trainers.kit.backends.vllm import share_meaning
from rltui.trainers.kit.processes import on_cpu, visible_gpus
from rltui.trainers.source import Version, parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.trainers.trl.layout import (
    ACCUMULATION,
    TENSOR_PARALLEL,
)
from rltui.trainers.trl.steps import Episodes, Groups, Step
from rltui.workload.model import ModelShape
from rltui.workload.roles import Dtype, Engine, Lengths, Lora, Pass, Role, RoleKind, Workload

ASSUMED_PROMPT = 512
"""Where nothing caps prompts. It was TRL's default while there was one."""
_DTYPES: dict[str, Dtype] = {"float32": "fp32", "bfloat16": "bf16", "float16": "fp16", "half": "fp16"}
_PEFT_TARGETS = ("q_proj", "v_proj")


def workload(layout: Step) -> Workload:
    _refuse_what_is_not_modelled(layout)
    plan = _sharding(layout)
    actor = _actor(layout, plan)
    prompt, response = layout.prompt_cap, layout.response
    assumed = prompt or ASSUMED_PROMPT
    lengths = Lengths(assumed, response, assumed + response, prompt_capped=prompt is not None)
    return Workload(
        roles=(actor, *_other_roles(layout, plan, actor)),
        lengths=lengths,
        engine=_engine(layout, plan, actor),
        gpus_per_node=layout.processes.per_node,
        saves_checkpoints=layout.config.get("save_strategy") != "no",
    )


def _refuse_what_is_not_modelled(layout: Step) -> None:
    config, release = layout.config, layout.release
    if on_cpu(layout.job):
        raise NotModelledError("the job runs on CPU")
    if config.flag("load_in_4bit") or config.flag("load_in_8bit"):
        raise NotModelledError("quantized weights aren't modelled")
    if config.get("parallelism_config"):
        raise NotModelledError("accelerate's parallelism_config isn't modelled")
    spread = layout.has("spreads_model") and not layout.script.loads_model and release.launcher == "python"
    if spread and (if_known(lambda: visible_gpus(layout.job)) or 1) > 1:
        raise NotModelledError("one process spreads the model's layers over all GPUs, which isn't modelled")


def _sharding(layout: Step) -> ShardingPlan:
    plan, release = layout.sharding, layout.release
    if release.launcher != "yaml" or plan != ShardingPlan() or layout.config.get("distributed_type"):
        return plan
    if layout.processes.total > 1 or release.title == "X-R1":
        raise NotModelledError("a recipe doesn't say how the model is sharded: open the script that launches it")
    return plan


def _compute_dtype(layout: Step) -> Dtype | None:
    """None without mixed precision."""
    config = layout.config
    chosen = config.get("mixed_precision")
    if (
        config.flag("fp16")
        or config.get("deepspeed.fp16.enabled") is True
        or (chosen == "fp16" and not config.flag("bf16"))
    ):
        return "fp16"
    return "bf16" if config.flag("bf16") or chosen == "bf16" or config.get("deepspeed.bf16.enabled") is True else None


def _loaded_dtype(layout: Step, model: ModelShape) -> Dtype:
    release, name = layout.release, layout.requested_dtype
    # transformers 5 loads a model as it was saved, unless TRL's trainer, which then loads it, says fp32.
    as_saved = (parse_version(release.transformers) or (4,))[0] >= 5 and layout.script.loads_model
    if name == "auto" or (name is None and as_saved):
        return _DTYPES.get(model.saved_dtype or "", "bf16")
    return _DTYPES.get(name or "", "fp32")


def _actor(layout: Step, plan: ShardingPlan) -> Role:
    config, model, mixed = layout.config, layout.modelled(layout.actor_key), _compute_dtype(layout)
    loaded, lora = _loaded_dtype(layout, model), _lora(layout)
    # DeepSpeed casts the weights to 16 bits; accelerate casts the ones that FSDP trains to fp32.
    upcast = plan.sharding in ("fsdp", "fsdp2") and mixed is not None and lora is None
    weights: Dtype = mixed if plan.deepspeed and mixed else "fp32" if upcast else loaded
    train, infer = _passes(layout, upcasts_logits=mixed is not None and not plan.deepspeed)
    kernel = layout.attention or "sdpa"
    return Role(
        "actor",
        model,
        plan.sharding,
        layout.processes.total,
        weight_dtype=weights,
        compute_dtype=mixed or weights,
        master_weights=plan.deepspeed and weights != "fp32",
        offload_weights="always" if plan.offloads_weights else "never",
        offload_gradients="always" if plan.offloads_optimizer and plan.sharding != "zero1" else "never",
        offload_optimizer="always" if plan.offloads_optimizer else "never",
        checkpointing=layout.checkpoints_activations,
        attention="flash" if "flash" in kernel else "eager" if kernel == "eager" else "sdpa",
        lora=lora and replace(lora, dtype=weights if plan.deepspeed else "fp32"),
        accumulates=config.size(ACCUMULATION) > 1,
        train=train,
        infer=infer,
        optimizer=_optimizer(layout),
        keeps_gathered=plan.keeps_gathered,
        bucket_elements=_elements(layout, "reduce_bucket_size", Role.bucket_elements, auto=model.hidden**2),
        overlaps_reduction=config.get(f"{ZERO}.overlap_comm") is True,
        live_elements=_elements(layout, "stage3_max_live_parameters", Role.live_elements),
        secondary_shards=_elements(layout, "zero_hpz_partition_size", 1),
        gradient_dtype="fp32" if config.get("deepspeed.data_types.grad_accum_dtype") == "fp32" else None,
    )


def _elements(layout: Step, option: str, default: int, auto: int | None = None) -> int:
    """DeepSpeed's sizes are often written as floats, such as 5e8."""
    value = layout.config.get(f"{ZERO}.{option}")
    if isinstance(value, int | float) and 0 <= value < math.inf:
        return int(value)
    return auto if auto and value == "auto" else default


def _optimizer(layout: Step) -> Literal["foreach", "fused", "8-bit"]:
    name, torch = layout.config.get("optim"), parse_version(layout.job.versions.get("torch"))
    if name is None:
        # transformers prefers the fused AdamW from 4.55, on torch 2.8.
        recent = torch >= (2, 8, 0) if torch else layout.has("log_probs_without_cache")
        return "fused" if recent else "foreach"
    return "8-bit" if "8bit" in str(name) else "fused" if "fused" in str(name) else "foreach"


def _lora(layout: Step) -> Lora | None:
    if not layout.uses_lora:
        return None
    written = layout.config.get("lora_target_modules", _PEFT_TARGETS)
    names = tuple(map(str, written)) if isinstance(written, list | tuple) else (str(written),)
    return Lora(layout.config.size("lora_r", 8), () if "all-linear" in names else names)


def _passes(layout: Step, upcasts_logits: bool) -> tuple[Pass, Pass]:
    config = layout.config
    plain = Pass(
        padding="longest",
        log_probs="fp32" if upcasts_logits else "row-wise",
        temperature_copy=layout.has("temperature_copy"),
        temperature_in_place=layout.has("temperature_in_place"),
    )
    if isinstance(layout, Episodes):
        plain = replace(plain, scores_response_only=True)
        forward = min(layout.per_gpu, config.size("local_rollout_forward_batch_size"))
        return replace(plain, sequences=layout.micro, entropy="full"), replace(plain, sequences=forward)
    plain = replace(plain, sequences=layout.micro, logits_over="response")
    fused = replace(plain, log_probs="fused", temperature_copy=False, temperature_in_place=False)
    if layout.has("fused_head"):
        return fused, fused
    return fused if layout.fuses_loss else replace(plain, entropy="chunked" if layout.has("entropy") else "none"), plain


def _other_roles(layout: Step, plan: ShardingPlan, actor: Role) -> Iterator[Role]:
    release = layout.release

    def frozen(kind: RoleKind, model: ModelShape) -> Role:
        # A frozen model is sharded, and offloaded, only where weights are; DeepSpeed casts it to 16 bits.
        return Role(
            kind,
            model,
            frozen_sharding(plan.sharding),
            actor.shards,
            weight_dtype=actor.weight_dtype if plan.deepspeed else _loaded_dtype(layout, model),
            compute_dtype=actor.compute_dtype,
            offload_weights=actor.offload_weights,
            attention=actor.attention,
            infer=actor.infer,
        )

    needed = layout.has("episodes") or not layout.has("skips_reference") or layout.config.number("beta") != 0
    # With LoRA the actor without its adapter is the reference, except in early releases under ZeRO-3.
    if needed and (actor.lora is None or (layout.has("sharded_lora_has_reference") and plan.sharding == "zero3")):
        yield frozen("reference", actor.model)
    if layout.config.get(layout.reward_key):
        model = layout.modelled(layout.reward_key)
        yield frozen("reward", model)
        if release.algorithm == "ppo":
            yield replace(actor, kind="critic", model=model, lora=None)


def _engine(layout: Step, plan: ShardingPlan, actor: Role) -> Engine | None:
    config, where = layout.config, layout.placement
    gathers = plan.sharding in ("fsdp", "fsdp2") or (
        plan.sharding == "zero3" and config.flag("ds3_gather_for_generation", True)
    )
    if where == "none":
        sequences = _generated_per_gpu(layout, actor)
        sync: Literal["whole-model", "none"] = "whole-model" if gathers else "none"
        return Engine("transformers", actor.model, dtype=actor.weight_dtype, sync=sync, sequences=sequences)
    if where == "server":
        return None
    piecewise = layout.has("syncs_per_tensor") and actor.lora is None
    engine = Engine(
        "vllm",
        actor.model,
        share=config.number("vllm_gpu_memory_utilization"),
        share_of=share_meaning(parse_version(layout.job.versions.get("vllm")) or _vllm_of_its_day(layout)),
        sync="per-tensor" if piecewise or not plan.shards_weights else "whole-model",
        cuda_graphs=True,
        max_length=layout.engine_length,
    )
    if where == "spare":
        return replace(engine, pool="train" if layout.engine_gpu < layout.processes.per_node else "vLLM")
    parallel, sleeps = config.size(TENSOR_PARALLEL), config.flag("vllm_enable_sleep_mode")
    return replace(
        engine,
        tensor_parallel=parallel,
        sleep="never" if not sleeps else "discard" if layout.has("sleep_discards") else "to-host",
        max_batched_tokens=4096,
        max_sequences=_generated_per_gpu(layout, actor) * parallel,
    )


def _generated_per_gpu(layout: Step, actor: Role) -> int:
    if isinstance(layout, Groups):
        return max(1, layout.generated_at_once // actor.shards)
    return (actor.infer and actor.infer.sequences) or 1


def _vllm_of_its_day(layout: Step) -> Version:
    return (0, 7, 2) if layout.has("spare_gpu") else (0, 10, 0)
