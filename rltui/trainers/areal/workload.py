"""What an AReaL job keeps on each pool's GPUs and runs through them."""

from __future__ import annotations

from dataclasses import replace

from rltui.trainers.areal.allocation import ENGINES
from rltui.trainers.areal.layout import SHARES, Areal, budget_key
from rltui.trainers.kit.backends import fsdp, vllm
from rltui.trainers.source import parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.workload.hardware import GIB
from rltui.workload.roles import Dtype, Engine, Lora, Pass, Role, RoleKind, Workload

_DTYPES: dict[str, Dtype] = {"float32": "fp32", "fp32": "fp32", "float16": "fp16", "fp16": "fp16"}
_KINDS: dict[str, RoleKind] = {"actor": "actor", "critic": "critic", "ref": "reference"}
_UNMODELLED = {
    "enable_tree_training": "tree training",
    "megatron.fp8_config.mode": "FP8 training",
    "megatron.use_precision_aware_optimizer": "Megatron's precision-aware optimizer",
    "megatron.enable_chunked_logits": "Megatron's chunked logits",
    "fsdp.per_layer_optim_step": "an optimizer step layer by layer",
}
OLDEST_VLLM = (0, 10, 2)
"""What the first bundled release pins."""


def workload(layout: Areal) -> Workload:
    if layout.colocated:
        raise NotModelledError("a rollout that shares the actor's GPUs is not modelled")
    if layout.roles[-1].startswith("teacher"):
        raise NotModelledError("a teacher is not modelled")
    assumptions = ["A sample is one prompt and one response; a workflow of several turns makes longer ones"]
    if layout.release.is_guess and layout.allocation("actor").backend == "fsdp":
        assumptions.append("AReaL's FSDP keeps weights and Adam's state in fp32 from 2.0, and in 16 bits before")
    return Workload(
        tuple(_role(layout, role) for role in layout.learners),
        layout.lengths,
        _engine(layout),
        gpus_per_node=layout.gpus_per_node,
        assumptions=tuple(assumptions),
    )


def _dtype(layout: Areal, key: str, default: str = "bfloat16") -> Dtype:
    return _DTYPES.get(layout.config.text(key, default), "bf16")


def _role(layout: Areal, name: str) -> Role:
    config, own, trains = layout.config, layout.allocation(name), name != "ref"
    if own.backend not in ("fsdp", "megatron"):
        raise NotModelledError(f"training on {own.backend} is not modelled")
    for key, what in _UNMODELLED.items():
        if config.flag(f"{name}.{key}") and key.partition(".")[0] in (key, own.backend):
            raise NotModelledError(f"{what} is not modelled")
    if trains and (optimizer := config.text(f"{name}.optimizer.type")) != "adam":
        raise NotModelledError(f"the optimizer {optimizer} is not modelled")
    host, attention = layout.host_of(name), config.text(f"{name}.attn_impl", "")
    role = Role(
        _KINDS[name],
        layout.modelled(f"{name}.path"),
        "megatron" if own.backend == "megatron" else "fsdp2",
        shards=own.data * own.context,
        pool="train" if host == "actor" else host,
        weight_dtype=_dtype(layout, f"{name}.dtype"),
        compute_dtype=_dtype(layout, f"{name}.dtype"),
        tensor_parallel=own.tensor,
        pipeline_parallel=own.pipeline,
        sequence_parallel=own.context,
        expert_parallel=own.experts,
        checkpointing=config.flag(f"{name}.gradient_checkpointing"),
        attention="sdpa" if attention == "sdpa" else "eager" if attention == "eager" else "flash",
        lora=_lora(layout, name),
        train=_pass(layout, name, training=True) if trains else None,
        infer=_pass(layout, name, training=False),
        optimizer="fused",
        own_process=host != name and not layout.runs_per_gpu and config.flag(f"{name}.scheduling_strategy.fork"),
    )
    if config.flag(f"{name}.offload"):
        role = replace(role, offload_weights="idle", offload_gradients="idle", offload_optimizer="idle")
    if own.backend == "megatron":
        whole_layers = config.get(f"{name}.megatron.recompute_granularity") == "full"
        return replace(role, shards=own.data, attention="flash", checkpointing=role.checkpointing and whole_layers)
    role = replace(role, weight_dtype=_dtype(layout, f"{name}.optimizer_dtype", config.text(f"{name}.dtype")))
    return fsdp.on_the_host(role) if config.flag(f"{name}.fsdp.offload_params") else role


def _lora(layout: Areal, name: str) -> Lora | None:
    if not layout.config.flag(f"{name}.use_lora"):
        return None
    targets = layout.config.get(f"{name}.target_modules")
    names = tuple(map(str, targets)) if isinstance(targets, list) else ()
    named = names if all(each.endswith("_proj") and "linear" not in each for each in names) else ()
    stored = _dtype(layout, f"{name}.optimizer_dtype", layout.config.text(f"{name}.dtype"))
    return Lora(layout.size(f"{name}.lora_rank"), named, stored)


def _pass(layout: Areal, name: str, *, training: bool) -> Pass:
    """Logits are cast to fp32 a chunk at a time, but training keeps every chunk's results for the backward pass."""
    own = layout.allocation(name)
    rows = max(1, layout.samples // own.data // (layout.updates(name) if training else 1))
    shape = Pass(available=rows, log_probs="chunked", chunk_tokens=layout.size(f"{name}.logprobs_chunk_size", 1024))
    if training:
        shape = replace(shape, log_probs="fp32-in-place" if own.tensor > 1 else "fp32")
    if layout.config.get(budget_key(name)) is None:
        return replace(shape, sequences=-(-rows // layout.size(f"{name}.mb_spec.n_mbs", 1)))
    return replace(shape, token_budget=max(1, layout.size(budget_key(name)) // own.context))


def _engine(layout: Areal) -> Engine:
    config, own = layout.config, layout.allocation("rollout")
    if own.backend not in ENGINES:
        raise NotModelledError(f"{own.backend} can't generate")
    engine = Engine(
        "sglang",
        layout.modelled("actor.path"),
        pool="rollout",
        share=config.number(SHARES[own.backend]),
        share_of="free",
        tensor_parallel=own.tensor,
        pipeline_parallel=own.pipeline,
        dtype=_dtype(layout, f"{own.backend}.dtype"),
        sync="per-tensor" if config.get("actor.weight_update_mode") == "disk" else "bucket",
        sync_bucket_bytes=GIB,
        cache_awake_in_sync=True,
        own_process=True,
    )
    if own.backend == "sglang":
        return replace(
            engine,
            cuda_graphs=not config.flag("sglang.disable_cuda_graph"),
            max_length=layout.size_if_known("sglang.context_length"),
            cache_dtype="fp8" if config.text("sglang.kv_cache_dtype", "").startswith("fp8") else None,
        )
    return replace(
        engine,
        kind="vllm",
        share_of=vllm.share_meaning(parse_version(layout.job.versions.get("vllm")) or OLDEST_VLLM),
        cuda_graphs=not config.flag("vllm.enforce_eager"),
        max_length=layout.size_if_known("vllm.max_model_len"),
        max_sequences=layout.size_if_known("vllm.max_num_seqs"),
    )
