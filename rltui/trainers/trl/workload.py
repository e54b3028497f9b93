"""What a TRL job keeps on each GPU."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.kit.backends.accelerate import ShardingPlan
from rltui.trainers.kit.backends.transformers import (
    DTYPES,
    attention_kind,
    frozen_role,
    mixed_precision,
    optimizer_kind,
    trained_role,
)
from rltui.trainers.kit.backends.vllm import share_meaning
from rltui.trainers.kit.processes import on_cpu, visible_gpus
from rltui.trainers.source import Version, parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.trainers.trl.layout import TENSOR_PARALLEL, Trl
from rltui.trainers.trl.steps import Episodes, Groups
from rltui.workload.model import ModelShape
from rltui.workload.roles import Dtype, Engine, Lengths, Lora, Pass, Role, RoleKind, Workload

ASSUMED_PROMPT = 512
"""Where nothing caps prompts. It was TRL's default while there was one."""
_PEFT_TARGETS = ("q_proj", "v_proj")


def workload(layout: Trl) -> Workload:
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


def _refuse_what_is_not_modelled(layout: Trl) -> None:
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


def _sharding(layout: Trl) -> ShardingPlan:
    plan, release = layout.sharding, layout.release
    if release.launcher != "yaml" or plan != ShardingPlan() or layout.config.get("distributed_type"):
        return plan
    if layout.processes.total > 1 or release.title == "X-R1":
        raise NotModelledError("a recipe doesn't say how the model is sharded: open the script that launches it")
    return plan


def _loaded_dtype(layout: Trl, model: ModelShape) -> Dtype:
    release, name = layout.release, layout.requested_dtype
    # transformers 5 loads a model as it was saved, unless TRL's trainer, which then loads it, says fp32.
    as_saved = (parse_version(release.transformers) or (4,))[0] >= 5 and layout.script.loads_model
    if name == "auto" or (name is None and as_saved):
        return DTYPES.get(model.saved_dtype or "", "bf16")
    return DTYPES.get(name or "", "fp32")


def _actor(layout: Trl, plan: ShardingPlan) -> Role:
    model = layout.modelled(layout.actor_key)
    loaded = Role("actor", model, plan.sharding, layout.processes.total, weight_dtype=_loaded_dtype(layout, model))
    train, infer = _passes(layout, upcasts_logits=mixed_precision(layout.config) is not None and not plan.deepspeed)
    return replace(
        trained_role(layout.config, plan, replace(loaded, lora=_lora(layout))),
        checkpointing=layout.checkpoints_activations,
        attention=attention_kind(layout.attention),
        train=train,
        infer=infer,
        optimizer=optimizer_kind(layout.job, is_recent=layout.has("log_probs_without_cache")),
    )


def _lora(layout: Trl) -> Lora | None:
    if not layout.uses_lora:
        return None
    written = layout.config.get("lora_target_modules", _PEFT_TARGETS)
    names = tuple(map(str, written)) if isinstance(written, list | tuple) else (str(written),)
    return Lora(layout.config.size("lora_r", 8), () if "all-linear" in names else names)


def _passes(layout: Trl, upcasts_logits: bool) -> tuple[Pass, Pass]:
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


def _other_roles(layout: Trl, plan: ShardingPlan, actor: Role) -> Iterator[Role]:
    release = layout.release

    def frozen(kind: RoleKind, model: ModelShape) -> Role:
        return frozen_role(kind, model, _loaded_dtype(layout, model), plan, actor)

    needed = layout.has("episodes") or not layout.has("skips_reference") or layout.config.number("beta") != 0
    # With LoRA the actor without its adapter is the reference, except in early releases under ZeRO-3.
    if needed and (actor.lora is None or (layout.has("sharded_lora_has_reference") and plan.sharding == "zero3")):
        yield frozen("reference", actor.model)
    if layout.config.get(layout.reward_key):
        model = layout.modelled(layout.reward_key)
        yield frozen("reward", model)
        if release.algorithm == "ppo":
            yield replace(actor, kind="critic", model=model, lora=None)


def _engine(layout: Trl, plan: ShardingPlan, actor: Role) -> Engine | None:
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


def _generated_per_gpu(layout: Trl, actor: Role) -> int:
    if isinstance(layout, Groups):
        return max(1, layout.generated_at_once // actor.shards)
    return (actor.infer and actor.infer.sequences) or 1


def _vllm_of_its_day(layout: Trl) -> Version:
    return (0, 7, 2) if layout.has("spare_gpu") else (0, 10, 0)
