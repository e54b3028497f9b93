"""What the search for a fit may change in an OpenRLHF job."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from rltui.findings import Effect
from rltui.trainers.checks import divisors
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, TOKEN_BUDGETS, UPDATES, halvings
from rltui.trainers.kit.problems import multiples_around
from rltui.trainers.openrlhf.checks.batch import micro_batch_effect
from rltui.trainers.openrlhf.layout import LAUNCHER_GPUS, OpenRlhf
from rltui.trainers.trainer import Knob

COLOCATED_SHARE = 0.5


def _passes(layout: OpenRlhf) -> Iterator[Knob]:
    ranks, effect = layout.data_parallel, micro_batch_effect(layout)
    rollout_sizes = tuple(divisors(max(1, layout.samples // ranks)))
    train_sizes = tuple(divisors(max(1, layout.size("train_batch_size") // ranks)))
    if layout.by_tokens:
        budget = layout.key("train_max_tokens_per_gpu")
        yield Knob(budget, TOKEN_BUDGETS, effect, "more passes per update", PASSES, micro_batch=True)
        yield Knob(layout.key("rollout_max_tokens_per_gpu"), TOKEN_BUDGETS, "none", "slower log-probs", ("log-probs",))
        yield Knob(layout.key("micro_train_batch_size"), train_sizes, "none", "nothing")
        yield Knob(layout.key("micro_rollout_batch_size"), rollout_sizes, "none", "nothing")
    else:
        micro = layout.key("micro_train_batch_size")
        yield Knob(micro, train_sizes, effect, "more passes per update", UPDATES, micro_batch=True)
        rollout = layout.key("micro_rollout_batch_size")
        yield Knob(rollout, rollout_sizes, "none", "slower log-probs", ("log-probs", "rollout"))


def _switches(layout: OpenRlhf) -> Iterator[Knob]:
    yield Knob(layout.key("gradient_checkpointing"), (True,), "none", "about a third more compute", UPDATES)
    yield Knob(layout.key("flash_attn"), (True,), "none", "needs flash-attn", PASSES)
    if layout.engines:
        yield Knob(layout.key("packing_samples"), (True,), "none", "needs flash-attn", PASSES)
    if layout.engines or not layout.on_ray:
        yield Knob(layout.key("zero_stage"), (2, 3), "none", "weights are gathered for each pass", ALL_PHASES)
    if layout.on("colocate_all_models"):
        stage = {layout.key("zero_stage"): 3}
        yield Knob(layout.key("deepspeed_enable_sleep"), (True,), "none", "state moves each step", ALL_PHASES, stage)
    yield Knob(layout.key("adam_offload"), (True,), "none", "a slower optimizer step, and host RAM", ALL_PHASES)
    if layout.get("zero_stage") == 3:
        for flat in ("ref_reward_offload", "reward.offload"):
            yield Knob(layout.key(flat), (True,), "none", "slower frozen models", ALL_PHASES)


def _engine(layout: OpenRlhf) -> Iterator[Knob]:
    if not layout.engines:
        return
    if layout.engines_colocated:
        yield Knob(layout.key("vllm_enable_sleep"), (True,), "none", "vLLM reloads each step", PASSES)
    gpus = layout.engine_gpus
    for size in divisors(gpus):
        if size <= layout.shape_of("actor")[1] and size != layout.size("vllm_tensor_parallel_size"):
            engines = {layout.key("vllm_num_engines"): gpus // size}
            yield Knob(layout.key("vllm_tensor_parallel_size"), (size,), "none", "fewer engines", ALL_PHASES, engines)
    # Last: a share that is raised to make room for the weights would leave splitting them nothing to gain.
    share = layout.key("vllm_gpu_memory_utilization")
    yield Knob(share, ENGINE_SHARES, "none", "a smaller KV cache, so slower rollouts", ALL_PHASES)


def _parallelism(layout: OpenRlhf) -> Iterator[Knob]:
    if layout.engines:
        sizes = tuple(divisors(layout.shape_of("actor")[1]))
        yield Knob(layout.key("ring_attn_size"), sizes, "none", "more communication; needs ring-flash-attn", PASSES)


def _experiment(layout: OpenRlhf) -> Iterator[Knob]:
    changed: Effect = "experiment"
    for flat in ("train_batch_size", "rollout_batch_size"):
        values = tuple(multiples_around(layout.size(flat), layout.data_parallel * 4))
        yield Knob(layout.key(flat), values, changed, "another batch size")
    longest = "generate_max_len" if layout.knows("generate_max_len") else "max_len"
    yield Knob(layout.key(longest), halvings(layout.size(longest)), changed, "shorter responses", ALL_PHASES)


KNOBS = (_passes, _switches, _engine, _parallelism, _experiment)


def resize(layout: OpenRlhf, gpus_per_node: int, nodes: int) -> dict[str, object]:
    """Each pool keeps its share of the GPUs; where they are too few for that, all models share them."""
    if not layout.on_ray:
        return {LAUNCHER_GPUS: gpus_per_node} if nodes == layout.shape_of("actor")[0] else {}
    total, pools = gpus_per_node * nodes, layout.pools
    sizes = {pool: max(1, gpus * total // sum(pools.values())) for pool, gpus in pools.items()}
    changes: dict[str, object] = {}
    if sum(sizes.values()) > total and layout.knows("colocate_all_models") and not layout.on("async_train"):
        sizes = dict.fromkeys(pools, total)
        changes = {"colocate_all_models": True, "colocate_critic_reward": False, "vllm_enable_sleep": True}
        changes["vllm_gpu_memory_utilization"] = COLOCATED_SHARE
    elif "rollout" in sizes:
        sizes["rollout"] = max(1, total - sum(gpus for pool, gpus in sizes.items() if pool != "rollout"))
    for group in layout.groups:
        changes |= _spread(group.prefix, sizes[group.pool], gpus_per_node)
    if not layout.has_reference and not layout.has("ref-alike-if-used"):
        changes |= _spread("ref", sizes["train"], gpus_per_node)
    if layout.engines:
        gpus = sizes.get("rollout", sizes["train"])
        parallel = gcd(layout.size("vllm_tensor_parallel_size"), gpus)
        changes |= {"vllm_num_engines": gpus // parallel, "vllm_tensor_parallel_size": parallel}
    return {layout.key(flat): value for flat, value in changes.items() if layout.get(flat) != value}


def _spread(prefix: str, gpus: int, most_per_node: int) -> dict[str, object]:
    per_node = max((size for size in divisors(gpus) if size <= most_per_node), default=1)
    return {f"{prefix}_num_gpus_per_node": per_node, f"{prefix}_num_nodes": gpus // per_node}
