"""What the search for a fit may change in a NeMo-RL job."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.checks import divisors
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, TOKEN_BUDGETS, UPDATES, halvings
from rltui.trainers.kit.problems import multiples_around
from rltui.trainers.nemo_rl.layout import (
    ENGINE_GPUS,
    ENGINE_NODES,
    GPUS,
    LOG_PROB_BATCH,
    MICRO_BATCH,
    NODES,
    TOTAL_LENGTH,
    UPDATE,
    VLLM,
    NemoRl,
)
from rltui.trainers.trainer import Knob

CHUNK_TOKENS = 1024


def _passes(layout: NemoRl) -> Iterator[Knob]:
    """The loss is a mean over the whole update, so how it is cut into passes changes nothing."""
    policy = layout.policy
    if policy.batching:
        total = layout.config.size(TOTAL_LENGTH)
        budgets = tuple(sorted({total, *(budget for budget in TOKEN_BUDGETS if budget > total)}))
        section = policy.key(policy.batching)
        yield Knob(f"{section}.train_mb_tokens", budgets, "none", "more passes per update", UPDATES, micro_batch=True)
        yield Knob(f"{section}.logprob_mb_tokens", budgets, "none", "slower log-probs", ("log-probs",))
        return
    ranks = layout.ranks(policy)
    sizes = tuple(divisors(max(1, layout.config.size(UPDATE) // ranks)))
    yield Knob(MICRO_BATCH, sizes, "none", "more passes per update", PASSES, micro_batch=True)
    yield Knob(
        LOG_PROB_BATCH, tuple(divisors(max(1, layout.samples // ranks))), "none", "slower log-probs", ("log-probs",)
    )


def _switches(layout: NemoRl) -> Iterator[Knob]:
    policy = layout.policy
    section = policy.key(f"{policy.backend}_cfg")
    recompute = (
        "policy.activation_checkpointing_enabled" if policy.backend == "fsdp" else f"{section}.activation_checkpointing"
    )
    yield Knob(recompute, (True,), "none", "about a third more compute", UPDATES)
    deferred = {f"{section}.defer_fp32_logits": True} if policy.backend == "megatron" else {}
    yield Knob("policy.logprob_chunk_size", (CHUNK_TOKENS,), "none", "slightly slower log-probs", PASSES, deferred)
    if not layout.colocated:
        yield Knob("policy.offload_optimizer_for_logprob", (True,), "none", "state moves each step", ("log-probs",))
    if policy.parallel("tensor") > 1:
        yield Knob(f"{section}.sequence_parallel", (True,), "none", "a little more communication", PASSES)


def _engine(layout: NemoRl) -> Iterator[Knob]:
    if layout.uses_vllm:
        cost = "a smaller KV cache, so slower rollouts"
        yield Knob(f"{VLLM}.gpu_memory_utilization", ENGINE_SHARES, "none", cost, ALL_PHASES)
        sizes = tuple(size for size in divisors(layout.engine_gpus) if size <= layout.config.size(GPUS))
        yield Knob(f"{VLLM}.tensor_parallel_size", sizes, "none", "fewer engines", ALL_PHASES)


def _parallelism(layout: NemoRl) -> Iterator[Knob]:
    policy, sizes = layout.policy, tuple(divisors(layout.world))
    for kind, key in policy.parallel_keys.items():
        values = tuple(size for size in sizes if kind == "pipeline" or size <= layout.config.size(GPUS))
        yield Knob(key, values, "none", "more communication", ALL_PHASES)
    if policy.backend == "megatron":
        if layout.job.models and layout.model(policy).experts:
            yield Knob(
                "policy.megatron_cfg.expert_model_parallel_size", sizes, "none", "more communication", ALL_PHASES
            )
        offload = "policy.megatron_cfg.optimizer.optimizer_cpu_offload"
        along_with = {"policy.megatron_cfg.optimizer.optimizer_offload_fraction": 1.0}
    else:
        offload = "policy.dtensor_cfg.cpu_offload" if policy.backend == "dtensor" else "policy.fsdp_offload_enabled"
        along_with = {}
    yield Knob(offload, (True,), "none", "a much slower update, and host RAM", ALL_PHASES, along_with)


def _experiment(layout: NemoRl) -> Iterator[Knob]:
    config = layout.config
    yield Knob(UPDATE, tuple(divisors(layout.samples)), "experiment", "another batch size")
    prompts = tuple(multiples_around(config.size(layout.prompts_key), layout.ranks(layout.policy)))
    yield Knob(layout.prompts_key, prompts, "experiment", "another batch size")
    yield Knob(TOTAL_LENGTH, halvings(config.size(TOTAL_LENGTH)), "experiment", "shorter responses", ALL_PHASES)


KNOBS = (_passes, _switches, _engine, _parallelism, _experiment)


def resize(layout: NemoRl, gpus_per_node: int, nodes: int) -> dict[str, object]:
    """Generation on GPUs of its own keeps its share of them."""
    changes: dict[str, object] = {GPUS: gpus_per_node, NODES: nodes}
    if not layout.colocated:
        units = gpus_per_node if nodes == 1 else nodes
        taken = max(1, min(units - 1, round(units * layout.engine_gpus / (layout.engine_gpus + layout.world))))
        changes |= (
            {ENGINE_GPUS: taken, ENGINE_NODES: None}
            if nodes == 1
            else {ENGINE_GPUS: gpus_per_node, ENGINE_NODES: taken}
        )
    return {key: value for key, value in changes.items() if layout.config.values.get(key) != value}
