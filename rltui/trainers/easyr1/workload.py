"""What EasyR1 keeps on a GPU, in the memory model's terms. Every role and vLLM take turns on all the GPUs."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.checks import if_known
from rltui.trainers.easyr1 import keys
from rltui.trainers.easyr1.keys import ACTOR, REFERENCE, ROLLOUT
from rltui.trainers.easyr1.layout import EasyR1
from rltui.trainers.easyr1.needs import SAVE_KEY
from rltui.trainers.easyr1.releases import RELEASES
from rltui.trainers.kit.backends import fsdp, vllm
from rltui.trainers.trainer import NotModelledError
from rltui.workload.roles import Dtype, Engine, Lora, Offload, Pass, Role, Workload

FIRST_VLLM_TO_WAKE_IN_PARTS = (0, 8, 3)
_DTYPES: dict[object, Dtype] = {"fp32": "fp32", "32": "fp32", "bf16": "bf16", "fp16": "fp16", "16": "fp16"}


def workload(layout: EasyR1) -> Workload:
    roles = [_trained(layout, role) for role in layout.roles]
    if roles[0].model.vision_parameters:
        raise NotModelledError(f"{roles[0].model.name} is a vision-language model")
    # With LoRA the reference is the actor with its adapters switched off.
    if not (layout.config.flag("algorithm.disable_kl") or roles[0].lora):
        roles.append(_reference(layout, roles[0]))
    return Workload(
        roles=tuple(roles),
        lengths=layout.lengths,
        engine=_engine(layout, roles[0]),
        gpus_per_node=layout.size(keys.GPUS_PER_NODE),
        saves_checkpoints=if_known(lambda: layout.config.number(SAVE_KEY) > 0) is not False,
    )


def _trained(layout: EasyR1, section: str) -> Role:
    config, lora = layout.config, _lora(layout) if section == ACTOR else None
    micro, own = layout.size(f"{section}.{keys.MICRO_BATCH}"), max(1, layout.rank_update(section))
    role = Role(
        "actor" if section == ACTOR else "critic",
        layout.modelled(f"{section}.{keys.MODEL_PATH}"),
        "fsdp",
        fsdp.shards_of(layout, f"{section}.fsdp.fsdp_size", layout.world),
        weight_dtype="bf16" if lora else _dtype(layout, f"{section}.fsdp.torch_dtype", "fp32"),
        compute_dtype=_dtype(layout, f"{section}.fsdp.mp_param_dtype", "bf16"),
        sequence_parallel=layout.ulysses(section) if config.flag(f"{section}.padding_free") else 1,
        offload_weights=_idle_if(layout, f"{section}.offload.offload_params"),
        offload_gradients=_idle_if(layout, f"{section}.offload.offload_params"),
        offload_optimizer=_idle_if(layout, f"{section}.offload.offload_optimizer"),
        checkpointing=config.flag(f"{section}.model.enable_gradient_checkpointing"),
        lora=lora,
        accumulates=micro < own,
        train=_pass(layout, section, micro, own),
        infer=_pass(layout, section, layout.size(f"{section}.{keys.READING_BATCH}"), layout.rank_samples(section)),
        optimizer="compensated" if config.get(f"{section}.optim.strategy") == "adamw_bf16" else "fused",
        keeps_gathered=not config.flag(f"{section}.fsdp.enable_full_shard"),
    )
    return fsdp.on_the_host(role) if config.flag(f"{section}.{keys.CPU_OFFLOAD}") else role


def _reference(layout: EasyR1, actor: Role) -> Role:
    """It shares the actor's mesh and log-prob settings."""
    on_host = layout.config.flag(f"{REFERENCE}.{keys.CPU_OFFLOAD}")
    return Role(
        "reference",
        actor.model,
        "fsdp",
        actor.shards,
        weight_dtype=_dtype(layout, f"{REFERENCE}.fsdp.torch_dtype", "bf16"),
        sequence_parallel=actor.sequence_parallel,
        offload_weights="always" if on_host else _idle_if(layout, f"{REFERENCE}.offload.offload_params"),
        accumulates=False,
        infer=actor.infer,
        keeps_gathered=not layout.config.flag(f"{REFERENCE}.fsdp.enable_full_shard"),
    )


def _pass(layout: EasyR1, section: str, sequences: int, held: int) -> Pass:
    is_packed = layout.config.flag(f"{section}.padding_free")
    one = Pass(
        sequences,
        available=max(1, held),
        padding="removed" if is_packed else "cap",
        log_probs="in-place",
        temperature_in_place=True,
        scores_response_only=not is_packed,
    )
    if not layout.packs_by_tokens(section):
        return one
    # The budget is what that many sequences of the greatest length would take.
    budget = -(-sequences * layout.lengths.total // (layout.ulysses(section) if is_packed else 1))
    return replace(one, sequences=None, token_budget=budget, budget_omits_padding=not is_packed)


def _engine(layout: EasyR1, actor: Role) -> Engine:
    version = vllm.version_in_use(layout.job.versions, RELEASES.table, layout.release.nearest)
    return Engine(
        "vllm",
        actor.model,
        share=layout.config.number(keys.ENGINE_SHARE),
        share_of=vllm.share_meaning(version),
        tensor_parallel=layout.size(keys.ENGINE_PARALLEL),
        dtype=_dtype(layout, f"{ROLLOUT}.dtype", "bf16"),
        sleep="to-host",
        built_to_sleep=True,
        sync="per-tensor" if actor.lora else "state-dict",
        cache_awake_in_sync=version < FIRST_VLLM_TO_WAKE_IN_PARTS,
        cuda_graphs=not layout.config.flag(f"{ROLLOUT}.enforce_eager"),
        max_length=layout.size(f"{ROLLOUT}.max_model_len", layout.lengths.total),
        max_batched_tokens=layout.size(keys.BATCHED_TOKENS),
    )


def _lora(layout: EasyR1) -> Lora | None:
    if (rank := layout.config.integer(f"{ACTOR}.model.lora.rank", 0)) < 1:
        return None
    names = layout.config.text(f"{ACTOR}.model.lora.target_modules", "all-linear").replace(",", " ").split()
    targets = tuple(name for name in names if name != "all-linear")
    return Lora(rank, targets, _dtype(layout, f"{ACTOR}.fsdp.torch_dtype", "fp32"))


def _dtype(layout: EasyR1, key: str, default: Dtype) -> Dtype:
    return _DTYPES.get(layout.config.text(key, default).replace("bfloat", "bf").replace("float", "fp"), default)


def _idle_if(layout: EasyR1, key: str) -> Offload:
    return "idle" if layout.config.flag(key) else "never"
