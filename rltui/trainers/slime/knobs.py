"""What the search for a fit may change in a job."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, TOKEN_BUDGETS, UPDATES, halvings
from rltui.trainers.kit.problems import multiples_around
from rltui.trainers.slime import flags
from rltui.trainers.slime.flags import ENGINE_GPUS, ENGINE_SIZE, GPUS, MICRO, NODES, PROMPTS, UPDATE_SIZE
from rltui.trainers.slime.layout import GRID, RESPONSE, Slime
from rltui.trainers.trainer import Knob


def _passes(layout: Slime) -> Iterator[Knob]:
    sizes = tuple(divisors(max(1, layout.update // layout.data_parallel)))
    if layout.by_tokens:
        yield Knob(flags.BUDGET, TOKEN_BUDGETS, "none", "more passes per update", PASSES, micro_batch=True)
    else:
        yield Knob(MICRO, sizes, "none", "more passes per update", PASSES, micro_batch=True)


def _megatron(layout: Slime) -> Iterator[Knob]:
    if not layout.on_megatron:
        return
    each_layer = {"recompute_method": "uniform", "recompute_num_layers": 1}
    yield Knob("recompute_granularity", ("full",), "none", "about a third more compute", UPDATES, each_layer)
    in_node, sizes = tuple(divisors(layout.size(GPUS))), tuple(divisors(layout.world))
    yield Knob(flags.TENSOR, in_node, "none", "more communication", ALL_PHASES, {"sequence_parallel": True})
    yield Knob(flags.CONTEXT, sizes, "none", "more communication", PASSES)
    if if_known(lambda: layout.model.experts):
        yield Knob(flags.EXPERT, sizes, "none", "more communication", ALL_PHASES)
    cost, aware = "a slower optimizer step, and host RAM", {"use_precision_aware_optimizer": True}
    yield Knob("optimizer_cpu_offload", (True,), "none", cost, ALL_PHASES, aware)
    yield Knob(flags.PIPELINE, sizes, "none", "idle time between stages", ALL_PHASES)


def _engine(layout: Slime) -> Iterator[Knob]:
    if layout.has_engines:
        if not layout.on("sglang_enable_dp_attention"):
            sizes = tuple(size for size in divisors(layout.engine_gpus) if size <= layout.size("num_gpus_per_node", 8))
            yield Knob(ENGINE_SIZE, sizes, "none", "fewer engines", ALL_PHASES)
        yield Knob(flags.SHARE, ENGINE_SHARES, "none", "a smaller KV cache, so slower rollouts", ALL_PHASES)


def _experiment(layout: Slime) -> Iterator[Knob]:
    for key in filter(layout.on, (UPDATE_SIZE, PROMPTS)):
        values = tuple(multiples_around(layout.size(key), layout.data_parallel * 4))
        yield Knob(key, values, "experiment", "another batch size")
    yield Knob(RESPONSE, halvings(layout.size(RESPONSE)), "experiment", "shorter responses", ALL_PHASES)


KNOBS = (_passes, _megatron, _engine, _experiment)


def resize(layout: Slime, gpus_per_node: int, nodes: int) -> dict[str, object]:
    return if_known(lambda: _resized(layout, gpus_per_node, nodes)) or {}


def _resized(layout: Slime, per_node: int, nodes: int) -> dict[str, object]:
    """Each pool keeps its share of the GPUs. Parallel sizes shrink to what divides their pool."""
    total, changes = per_node * nodes, dict[str, object]()
    apart = layout.has_engines and not layout.on("colocate")
    if apart and total == 1:
        changes, apart = {"colocate": True}, False
    share = max(1, total * layout.world // (layout.all_gpus if apart else layout.world + layout.critic_gpus))
    share = min(share, total - 1) if apart else share
    width = max(size for size in divisors(share) if size <= per_node)
    changes |= {GPUS: width, NODES: share // width}
    training = share * (2 if layout.critic_gpus else 1)
    if layout.critic_gpus:
        changes |= {"critic_num_nodes": None, "critic_num_gpus_per_node": None}
    if layout.has_engines:
        generating = max(1, total - training) if apart else training
        changes |= {ENGINE_GPUS: generating if apart else None, ENGINE_SIZE: gcd(layout.size(ENGINE_SIZE), generating)}
        changes |= {"num_gpus_per_node": per_node} if layout.knows("num_gpus_per_node") else {}
    left = share
    for key in GRID:
        changes[key] = size = gcd(layout.size(key), left)
        left //= size
    stage = share // gcd(layout.size(flags.PIPELINE), share // gcd(layout.size(flags.TENSOR), share))
    expert_tensor = layout.size(flags.EXPERT_TENSOR, gcd(layout.size(flags.TENSOR), share))
    changes[flags.EXPERT] = gcd(layout.size(flags.EXPERT), max(1, stage // expert_tensor))
    return {key: value for key, value in changes.items() if layout.config.values.get(key) != value}
