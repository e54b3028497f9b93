"""What an OpenRLHF job keeps on each GPU and runs through it."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.kit.backends import vllm
from rltui.trainers.kit.backends.deepspeed import sharding_at
from rltui.trainers.openrlhf.layout import TRAIN_POOL, Group, OpenRlhf
from rltui.trainers.openrlhf.releases import RELEASES
from rltui.trainers.trainer import NotModelledError
from rltui.workload.model import ModelShape
from rltui.workload.roles import Dtype, Engine, Lora, Offload, Pass, Role, RoleKind, Sharding, Workload

_GRADIENT_DTYPES: dict[object, Dtype] = {"fp32": "fp32", "bf16": "bf16", "fp16": "fp16"}
FIXED_SHARE = 0.9
"""vLLM's own default, which holds in releases with no flag for it."""
RESET_SHARE = 0.4


def workload(layout: OpenRlhf) -> Workload:
    if layout.on("load_in_4bit"):
        raise NotModelledError("4-bit weights are not modelled")
    if "muon" in (layout.get("actor.optim"), layout.get("critic.optim")):
        raise NotModelledError("the Muon optimizer's state is not modelled")
    return Workload(
        tuple(_trained(layout, group) if group.trained else _frozen(layout, group) for group in layout.groups),
        layout.lengths,
        _engine(layout),
        gpus_per_node=layout.shape_of("actor")[1],
    )


def _model(layout: OpenRlhf, kind: RoleKind) -> ModelShape:
    if (path := layout.model_path(kind)) not in layout.job.models:
        raise NotModelledError(f"the shape of the {kind} model, {path}, is not known")
    return layout.model(kind)


def _role(layout: OpenRlhf, group: Group, sharding: Sharding) -> Role:
    dtype: Dtype = "bf16" if layout.bf16 else "fp16" if layout.knows("param_dtype") else "fp32"
    parallel = layout.size("ds_tensor_parallel_size", 1)
    return Role(
        group.kind,
        _model(layout, group.kind),
        sharding,
        shards=max(1, group.gpus // parallel),
        pool=group.pool,
        own_process=layout.on_ray,
        weight_dtype=dtype,
        compute_dtype=dtype,
        tensor_parallel=parallel,
        splits_activations=False,
        sequence_parallel=layout.size("ring_attn_size", 1),
        attention="flash"
        if layout.flash_attention
        else "sdpa"
        if layout.get("attn_implementation") == "sdpa"
        else "eager",
        infer=_pass(layout, group, training=False),
    )


def _frozen(layout: OpenRlhf, group: Group) -> Role:
    """Below stage 3 these run at stage 0, where DeepSpeed neither shards nor offloads weights."""
    if layout.get("zero_stage") != 3:
        return _role(layout, group, "ddp")
    offloaded = layout.on(f"{group.prefix}.offload" if layout.knows("ref.offload") else "ref_reward_offload")
    return replace(_role(layout, group, "zero3"), offload_weights="always" if offloaded else "never")


def _trained(layout: OpenRlhf, group: Group) -> Role:
    sleeps = layout.on("deepspeed_enable_sleep") and not layout.on("adam_offload")
    optimizer: Offload = "always" if layout.on("adam_offload") else "idle" if sleeps else "never"
    train = _pass(layout, group, training=True)
    accumulated: Dtype | None = "fp32" if layout.has("fp32-gradients") else None
    return replace(
        _role(layout, group, sharding_at(layout.get("zero_stage"))),
        master_weights=True,
        optimizer="fused",
        gradient_dtype=_GRADIENT_DTYPES.get(str(layout.get("grad_accum_dtype")), accumulated),
        overlaps_reduction=layout.on("overlap_comm"),
        secondary_shards=max(1, int(layout.number("zpg", 1))),
        live_elements=0 if layout.on("disable_trace_cache") else Role.live_elements,
        offload_optimizer=optimizer,
        offload_gradients="idle" if sleeps and layout.has("sleep-frees-gradients") else "never",
        checkpointing=layout.on("gradient_checkpointing"),
        lora=_lora(layout),
        accumulates=train.sequences != train.available,
        train=train,
    )


def _lora(layout: OpenRlhf) -> Lora | None:
    if layout.number("lora_rank") <= 0:
        return None
    targets = layout.get("target_modules")
    named = [str(name) for name in targets if name != "all-linear"] if isinstance(targets, list) else []
    return Lora(layout.size("lora_rank"), tuple(named))


def _pass(layout: OpenRlhf, group: Group, *, training: bool) -> Pass:
    ranks = max(1, group.gpus // layout.sharing)
    shape = Pass(
        available=max(1, (layout.size("train_batch_size") if training else layout.samples) // ranks),
        padding="removed" if layout.packed else "longest",
        log_probs="fp32" if layout.has("fp32-logits") else "log-softmax",
        temperature_in_place=layout.knows("use_liger_kernel") and layout.number("temperature", 1) != 1,
        keeps_logits=training,
        entropy="compiled" if training and _computes_entropy(layout) else "none",
    )
    if not layout.by_tokens:
        return replace(shape, sequences=layout.size(f"micro_{'train' if training else 'rollout'}_batch_size"))
    budget = layout.size("train_max_tokens_per_gpu")
    budget = budget if training else layout.size("rollout_max_tokens_per_gpu", budget)
    # Tensor parallelism multiplies the budget without dividing the tokens.
    return replace(shape, token_budget=budget * layout.size("ds_tensor_parallel_size", 1))


def _computes_entropy(layout: OpenRlhf) -> bool:
    if layout.has("entropy-if-set"):
        return layout.get("entropy_loss_coef") is not None
    return layout.number("entropy_loss_coef") > 1e-8


def _engine(layout: OpenRlhf) -> Engine:
    model = _model(layout, "actor")
    if not layout.engines:
        return Engine("transformers", model, sync="none", sequences=layout.size("micro_rollout_batch_size"))
    share = layout.number("vllm_gpu_memory_utilization", FIXED_SHARE)
    if layout.has("share-reset") and layout.engines_colocated and share >= FIXED_SHARE:
        share = RESET_SHARE
    sleeps = layout.on("vllm_enable_sleep") and layout.engines_colocated
    return Engine(
        "vllm",
        model,
        pool=TRAIN_POOL if layout.engines_colocated else "rollout",
        share=share,
        share_of=vllm.share_meaning(vllm.version_in_use(layout.job.versions, RELEASES.table, layout.release.nearest)),
        tensor_parallel=layout.size("vllm_tensor_parallel_size"),
        sleep="to-host" if sleeps else "never",
        cache_awake_in_sync=not layout.has("wakes-weights-first") or not sleeps,
        cuda_graphs=not layout.on("enforce_eager"),
        own_process=True,
        starts_first=sleeps,
        max_length=layout.size("max_len", layout.lengths.total),
    )
