"""What each release keeps on a GPU, in the memory model's terms."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.kit.backends import fsdp
from rltui.trainers.kit.backends.megatron import optimizer_is_on_the_host
from rltui.trainers.trainer import NotModelledError
from rltui.trainers.verl import keys
from rltui.trainers.verl.engine import dtype_of, engine_of
from rltui.trainers.verl.keys import ACTOR, MODEL
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.needs import SAVE_KEY, attention
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, OLD_LOG_PROBS, REFERENCE, REWARD, VALUES, Stage
from rltui.workload.roles import Lora, Offload, Pass, Role, RoleKind, Workload

_KINDS: dict[Stage, RoleKind] = {
    ACTOR_UPDATE: "actor",
    CRITIC_UPDATE: "critic",
    REFERENCE: "reference",
    REWARD: "reward",
}
_MEGATRON_LORA_TARGETS = {
    "linear_qkv": ("q_proj", "k_proj", "v_proj"),
    "linear_proj": ("o_proj",),
    "linear_fc1": ("gate_proj", "up_proj"),
    "linear_fc2": ("down_proj",),
}
FUSED_CHUNK_TOKENS = 512
ENTROPY_CHUNK_TOKENS = 2048
RETRIEVER_UNCOUNTED = "The retriever is on other GPUs. With --faiss_gpu it takes about 6 GiB on each of 8."


def workload(layout: VerlLayout) -> Workload:
    _refuse_unmodelled(layout)
    # With LoRA the reference is the actor with its adapters switched off.
    stages = [stage for stage in _KINDS if stage in layout.stages and not (stage is REFERENCE and layout.lora_rank())]
    roles, engine = tuple(_role(layout, stage) for stage in stages), engine_of(layout)
    is_legacy_megatron = layout.is_megatron and not layout.uses_engine
    return Workload(
        roles=roles,
        lengths=layout.lengths,
        engine=engine,
        gpus_per_node=layout.config.size(keys.GPUS_PER_NODE),
        saves_checkpoints=if_known(lambda: layout.config.number(SAVE_KEY) > 0) is not False,
        expandable_segments=layout.has("expands-segments") and not (is_legacy_megatron and engine.kind == "sglang"),
        assumptions=(RETRIEVER_UNCOUNTED,) if layout.searches and layout.job.hardware.source != "NVML" else (),
    )


def _refuse_unmodelled(layout: VerlLayout) -> None:
    config = layout.config
    if layout.release.unfamiliar:
        raise NotModelledError(layout.release.unfamiliar)
    if not layout.files.is_whole:
        raise NotModelledError("a config file that it names wasn't read")
    if (strategy := config.text(keys.STRATEGY)) not in ("fsdp", "fsdp2", "megatron"):
        raise NotModelledError(f"the {strategy} back end isn't modelled")
    if config.get("trainer.device", "cuda") != "cuda":
        raise NotModelledError("only CUDA devices are modelled")
    if config.flag("distillation.enabled"):
        raise NotModelledError("distillation's teacher and top-k logits aren't modelled")
    for section in ("reward_model", "reward.reward_model"):
        shares_gpus = config.flag(f"{section}.enable") and not config.flag(f"{section}.enable_resource_pool")
        if shares_gpus and not layout.has_reward_worker:
            raise NotModelledError("a reward model served by a second engine on the same GPUs isn't modelled")
    if config.flag(f"{ACTOR}.megatron.use_megatron_fsdp"):
        raise NotModelledError("Megatron's own FSDP isn't modelled")
    # Asked for so that an unknown switch leaves the estimate unknown, rather than short of a role.
    _ = layout.has_critic, layout.has_reference


def _role(layout: VerlLayout, stage: Stage) -> Role:
    reading = {ACTOR_UPDATE: OLD_LOG_PROBS, CRITIC_UPDATE: VALUES if VALUES in layout.stages else CRITIC_UPDATE}
    train = _pass(layout, stage, training=True) if stage.mini_key else None
    role = Role(
        _KINDS[stage],
        layout.model(stage),
        "fsdp",
        layout.world,
        sequence_parallel=layout.sequence_parallel(stage),
        lora=_lora(layout, layout.model_section(stage)) if train else None,
        accumulates=train is not None and (train.sequences is None or train.sequences < (train.available or 0)),
        train=train,
        infer=_pass(layout, reading.get(stage, stage), training=False),
    )
    return _on_megatron(layout, stage, role) if layout.is_megatron else _on_fsdp(layout, stage, role)


def _idle_if(condition: bool) -> Offload:
    return "idle" if condition else "never"


def _on_fsdp(layout: VerlLayout, stage: Stage, role: Role) -> Role:
    config, section, model = layout.config, layout.fsdp_section(stage), layout.model_section(stage)
    is_fsdp2 = config.get(f"{stage.owner}.strategy", config.get(keys.STRATEGY)) == "fsdp2"
    role = replace(
        role,
        sharding="fsdp2" if is_fsdp2 else "fsdp",
        shards=fsdp.shards_of(layout, f"{section}.fsdp_size", layout.world)
        if layout.has("validates")
        else layout.world,
        weight_dtype=dtype_of(config.get(f"{section}.model_dtype"), "fp32" if role.train else "bf16"),
        compute_dtype=dtype_of(config.get(f"{section}.dtype"), "bf16"),
        attention=attention(layout),
        keeps_gathered=is_fsdp2 and not config.flag(f"{section}.reshard_after_forward", True),
        offload_weights=_idle_if(config.flag(f"{section}.param_offload")),
    )
    if not role.train:
        on_host = stage is REWARD or layout.uses_engine or layout.has("reference-on-host")
        return replace(role, offload_weights="always") if on_host else role
    role = replace(
        role,
        offload_gradients=_idle_if(role.offload_weights == "idle" and config.flag(f"{section}.grad_offload", True)),
        offload_optimizer=_idle_if(config.flag(f"{section}.optimizer_offload")),
        checkpointing=config.flag(f"{model}.enable_gradient_checkpointing"),
        offload_activations=config.flag(f"{model}.enable_activation_offload"),
    )
    return fsdp.on_the_host(role) if is_fsdp2 and config.flag(f"{section}.offload_policy") else role


def _on_megatron(layout: VerlLayout, stage: Stage, role: Role) -> Role:
    config, section = layout.config, f"{stage.owner}.megatron"
    tensor, pipeline, _ = (config.size(key, 1) for key in layout.parallel_keys(stage))
    offloads_weights = config.flag(f"{section}.param_offload") or config.flag(f"{stage.owner}.param_offload")
    optimizer = f"{stage.owner}.optim.override_optimizer_config"
    on_host = optimizer_is_on_the_host(
        config.flag(f"{optimizer}.optimizer_cpu_offload"), config.number(f"{optimizer}.optimizer_offload_fraction", 1)
    )
    recomputes = config.get(f"{section}.override_transformer_config.recompute_granularity") == "full"
    model = layout.model_section(stage)
    # The model's own switch reached Megatron only while it had its own settings beside it.
    has_switch = f"{model}.gradient_checkpointing_kwargs.activations_checkpoint_method" in config
    return replace(
        role,
        sharding="megatron",
        shards=layout.data_parallel(stage),
        weight_dtype="bf16",
        master_weights=role.train is not None,
        tensor_parallel=tensor,
        pipeline_parallel=pipeline,
        expert_parallel=config.size(f"{ACTOR}.megatron.expert_model_parallel_size", 1),
        splits_activations=config.flag(f"{section}.sequence_parallel", True),
        offload_weights=_idle_if(offloads_weights),
        offload_gradients=_idle_if(offloads_weights or config.flag(f"{section}.grad_offload")),
        offload_optimizer="always" if on_host else _idle_if(config.flag(f"{section}.optimizer_offload")),
        checkpointing=recomputes or (has_switch and config.flag(f"{model}.enable_gradient_checkpointing")),
    )


def _lora(layout: VerlLayout, model: str) -> Lora | None:
    if not (rank := layout.lora_rank(model)):
        return None
    named = layout.config.get(f"{model}.lora.target_modules" if layout.is_megatron else f"{model}.target_modules")
    names = map(str, named) if isinstance(named, list) else ()
    targets = tuple(target for name in names for target in _MEGATRON_LORA_TARGETS.get(name, (name,)))
    return Lora(rank, targets, "bf16" if layout.is_megatron else "fp32")


def _pass(layout: VerlLayout, stage: Stage, training: bool) -> Pass:
    config = layout.config
    held = if_known(lambda: layout.rank_samples(stage)) or -(-layout.samples // layout.data_parallel(stage))
    is_packed = layout.is_megatron or config.flag(f"{layout.model_section(stage)}.use_remove_padding")
    padding: Literal["removed", "longest", "cap"] = "longest" if layout.searches or layout.uses_engine else "cap"
    is_fused, by_tokens = config.flag(f"{MODEL}.use_fused_kernels"), layout.is_dynamic(stage)
    return Pass(
        sequences=None if by_tokens else max(1, layout.micro(stage)),
        token_budget=layout.budget(stage) if by_tokens else None,
        available=max(1, min(held, layout.mini(stage))) if training else held,
        padding="removed" if is_packed else padding,
        log_probs="fused" if is_fused else "fp32-in-place" if layout.is_megatron else "in-place",
        temperature_copy=layout.has("temperature-copy") and not layout.is_megatron,
        temperature_in_place=not layout.has("temperature-copy") and not layout.is_megatron,
        scores_response_only=not is_packed and not layout.uses_engine,
        entropy=_entropy(layout, stage, is_packed),
        chunk_tokens=FUSED_CHUNK_TOKENS if is_fused else ENTROPY_CHUNK_TOKENS,
        budget_omits_padding=by_tokens and not is_packed,
        sorted_among=held if _stays_sorted(layout, stage, training) and not by_tokens else None,
    )


def _stays_sorted(layout: VerlLayout, stage: Stage, training: bool) -> bool:
    """Balancing orders each rank's samples by length, except in the trainers that pad."""
    shuffles = training and (layout.is_megatron or layout.uses_engine) and layout.config.flag(f"{stage.owner}.shuffle")
    return layout.has("sorts-samples") and layout.config.flag("trainer.balance_batch") and not (layout.pads or shuffles)


def _entropy(layout: VerlLayout, stage: Stage, is_packed: bool) -> Literal["none", "full", "compiled", "chunked"]:
    config = layout.config
    if layout.has("iterates-mini-batches"):
        is_computed = stage is ACTOR_UPDATE
    elif not layout.has("optional-entropy"):
        is_computed = stage.owner in (ACTOR, keys.REF)
    else:
        is_asked = config.number(f"{ACTOR}.entropy_coeff", 0) != 0 or config.flag(f"{ACTOR}.calculate_entropy")
        is_computed = stage is OLD_LOG_PROBS or (stage is ACTOR_UPDATE and is_asked)
    if not is_computed:
        return "none"
    if is_packed and config.flag(f"{ACTOR}.entropy_from_logits_with_chunking"):
        return "chunked"
    compiles = layout.has("compiled-entropy") and config.flag(f"{ACTOR}.use_torch_compile", True)
    return "compiled" if is_packed and compiles else "full"
