"""What an ms-swift job keeps on each GPU."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.kit.backends.megatron import optimizer_is_on_the_host
from rltui.trainers.kit.backends.transformers import attention_kind, frozen_role, optimizer_kind, trained_role
from rltui.trainers.kit.backends.vllm import share_meaning
from rltui.trainers.ms_swift.layout import ENGINE_LENGTH, ENGINE_PARALLEL, ENGINE_SHARE, Swift
from rltui.trainers.ms_swift.needs import lengths
from rltui.trainers.ms_swift.steps import CONTEXT, MEGATRON_MICRO, PIPELINE, TENSOR, UPDATE, Grpo, MegatronGrpo
from rltui.trainers.source import parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.workload.model import ModelShape
from rltui.workload.roles import Engine, Lora, Pass, Role, Workload

ASSUMED_PROMPT = 512
_USUAL_VLLM = (0, 11, 0)
_NOT_MODELLED = {
    "quant_method": "quantized weights aren't modelled",
    "fp8_param_gather": "fp8 weights aren't modelled",
    "multi_turn_scheduler": "the length of several turns isn't known",
    "gym_env": "the length of several turns isn't known",
    "use_gym_env": "the length of several turns isn't known",
    "teacher_model": "a teacher model isn't modelled",
    "chord_sft_dataset": "CHORD's supervised pass isn't modelled",
    "use_galore": "GaLore's optimizer isn't modelled",
    "use_precision_aware_optimizer": "Megatron's precision-aware optimizer isn't modelled",
    "use_megatron_fsdp": "Megatron's FSDP isn't modelled",
    "deepspeed_autotp_size": "DeepSpeed's tensor parallelism isn't modelled",
    "freeze_parameters": "partly frozen weights aren't modelled",
    "freeze_parameters_ratio": "partly frozen weights aren't modelled",
}


def workload(layout: Swift) -> Workload:
    if not isinstance(layout, Grpo | MegatronGrpo):
        raise NotModelledError(layout.unplanned)
    _refuse_what_is_not_modelled(layout)
    actor, *others = _on_trainer(layout) if isinstance(layout, Grpo) else _on_megatron(layout)
    if layout.placement == "colocate":
        actor, *others = (_making_room(layout, role) for role in (actor, *others))
    return Workload(
        roles=(actor, *others),
        lengths=lengths(layout, ASSUMED_PROMPT),
        engine=_engine(layout, actor),
        gpus_per_node=layout.processes.per_node,
        saves_checkpoints=layout.config.get("save_strategy") != "no",
        assumptions=("The vLLM server answers in one turn. Its own GPUs aren't counted.",)
        * (layout.placement == "server"),
    )


def _refuse_what_is_not_modelled(layout: Swift) -> None:
    config = layout.config
    if reason := next((reason for key, reason in _NOT_MODELLED.items() if config.get(key)), None):
        raise NotModelledError(reason)
    if layout.tuner not in ("full", "lora") or config.get("tuner_backend", "peft") != "peft":
        raise NotModelledError("only full training and PEFT's LoRA are modelled")
    if config.get("optimizer", "adam") != "adam":
        raise NotModelledError("only Adam's memory is modelled")
    if config.get("torch_dtype", layout.modelled("model").saved_dtype or "bfloat16") != "bfloat16":
        raise NotModelledError("only bfloat16 weights are modelled")
    if if_known(lambda: layout.spreads_model):
        raise NotModelledError("each process spreads the model's layers over several GPUs, which isn't modelled")


def _lora(layout: Swift) -> Lora | None:
    if layout.tuner == "full":
        return None
    written = layout.config.get("target_modules")
    names = tuple(map(str, written)) if isinstance(written, list) else ()
    # Megatron's fused names are taken as all linear layers.
    return Lora(layout.size("lora_rank"), () if "all-linear" in names or layout.on_megatron else names)


def _has_reference(layout: Swift) -> bool:
    """With LoRA, the model without its adapter is the reference."""
    return layout.tuner == "full" and layout.config.get("beta") != 0


def _on_trainer(layout: Grpo) -> Iterator[Role]:
    config, plan, model = layout.sharded_config.with_values({"bf16": True}), layout.sharding, layout.modelled("model")
    shared = layout.sequence_parallel
    is_unpadded = config.flag("padding_free")
    infer = Pass(
        sequences=layout.micro,
        padding="removed" if is_unpadded else "longest",
        # It keeps the logits from the first response token on, and joined or split rows have no common start.
        logits_over="all" if is_unpadded or shared > 1 else "response",
        log_probs="row-wise" if plan.deepspeed else "fp32",
        temperature_in_place=True,
    )
    train = replace(infer, entropy="chunked" if config.flag("log_entropy") else "none")
    if config.flag("use_liger_kernel"):
        train = replace(infer, log_probs="fused", temperature_in_place=False)
    loaded = Role("actor", model, plan.sharding, layout.processes.total, weight_dtype="bf16", lora=_lora(layout))
    actor = replace(
        trained_role(config, plan, loaded),
        sequence_parallel=shared,
        checkpointing=config.flag("gradient_checkpointing") or plan.sharding == "fsdp2",
        attention=attention_kind(config.text("attn_impl", "sdpa")),
        train=train,
        infer=infer,
        optimizer=optimizer_kind(layout.job, is_recent=layout.has("needs_vllm_mode")),
    )
    yield replace(actor, accumulates=actor.accumulates or shared > 1)
    if _has_reference(layout):
        reference = layout.modelled("ref_model") if config.get("ref_model") else model
        yield frozen_role("reference", reference, "bf16", plan, actor)
    rewards = config.get("reward_model")
    for path in map(str, rewards) if isinstance(rewards, list) else ():
        if path not in layout.job.models:
            raise NotModelledError(f"the shape of {path} isn't known")
        yield frozen_role("reward", layout.job.models[path], "bf16", plan, actor)


def _on_megatron(layout: MegatronGrpo) -> Iterator[Role]:
    config, micro = layout.config, layout.size(MEGATRON_MICRO)
    if not config.flag("use_distributed_optimizer", True):
        raise NotModelledError("only Megatron's distributed optimizer is modelled")
    on_host = optimizer_is_on_the_host(
        config.flag("optimizer_cpu_offload"), config.number("optimizer_offload_fraction", 1)
    )
    each = Pass(
        sequences=micro,
        padding="removed" if config.flag("padding_free") else "longest",
        log_probs="fp32-in-place",
        temperature_in_place=True,
    )
    actor = Role(
        "actor",
        layout.modelled("model"),
        "megatron",
        layout.ranks,
        weight_dtype="bf16",
        tensor_parallel=layout.size(TENSOR),
        pipeline_parallel=layout.size(PIPELINE),
        sequence_parallel=layout.size(CONTEXT),
        expert_parallel=layout.size("expert_model_parallel_size"),
        splits_activations=config.flag("sequence_parallel"),
        offload_optimizer="always" if on_host else "never",
        checkpointing=config.get("recompute_granularity") == "full",
        lora=(lora := _lora(layout)) and replace(lora, dtype="bf16"),
        accumulates=layout.size(UPDATE) > layout.ranks * micro,
        train=each,
        infer=each,
        optimizer="fused",
    )
    yield actor
    if _has_reference(layout):
        yield replace(actor, kind="reference", train=None, offload_optimizer="never")


def _making_room(layout: Swift, role: Role) -> Role:
    """While a colocated vLLM generates. Reward models stay."""
    config = layout.config
    if config.flag("offload_model") and role.kind != "reward" and role.offload_weights == "never":
        role = replace(role, offload_weights="rollout")
    if config.flag("offload_optimizer") and role.train and role.offload_optimizer == "never":
        role = replace(role, offload_optimizer="rollout")
    return role


def _layer_weights(model: ModelShape) -> int:
    """Of its attention and MLP, which is all that counts when layers are gathered for a weight sync."""
    width = model.experts.count * model.experts.intermediate if model.experts else model.intermediate
    return model.hidden * (2 * (model.heads + model.kv_heads) * model.head_dim + 3 * width)


def _engine(layout: Grpo | MegatronGrpo, actor: Role) -> Engine | None:
    config, per_gpu = layout.config, max(1, layout.samples // layout.processes.total)
    gathers = actor.sharding in ("zero3", "fsdp2")
    sync: Literal["whole-model", "per-tensor", "none"] = "whole-model" if gathers else "none"
    if layout.placement == "none":
        return Engine("transformers", actor.model, dtype="bf16", sync=sync, sequences=per_gpu)
    if layout.placement == "server":
        return None
    level, parallel = config.integer("sleep_level", 0), layout.size(ENGINE_PARALLEL)
    engine = Engine(
        "vllm",
        actor.model,
        share=config.number(ENGINE_SHARE),
        share_of=share_meaning(parse_version(layout.job.versions.get("vllm")) or _USUAL_VLLM),
        tensor_parallel=parallel,
        sleep="never" if level < 1 else "to-host" if level == 1 else "discard",
        sync="whole-model" if gathers else "per-tensor",
        cuda_graphs=not config.flag("vllm_enforce_eager"),
        max_length=layout.optional_size(ENGINE_LENGTH),
        pauses_expandable_segments=layout.has("megatron_pauses_segments" if layout.on_megatron else "pauses_segments"),
        max_sequences=layout.optional_size("vllm_max_num_seqs") or per_gpu * parallel,
    )
    if gathers and (parts := layout.optional_size("move_model_batches")):
        return replace(
            engine, sync="bucket", sync_bucket_bytes=2 * _layer_weights(actor.model) * -(-actor.model.layers // parts)
        )
    return engine
