"""What the search for a fit may change in a SkyRL job."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, TOKEN_BUDGETS, UPDATES, halvings
from rltui.trainers.kit.problems import multiples_around
from rltui.trainers.skyrl.layout import (
    COLOCATE,
    ENGINE_TENSOR,
    ENGINES,
    FORWARD,
    MICRO,
    PROMPTS,
    RESPONSE_LENGTH,
    SHARE,
    TOKEN_BUDGET,
    SkyRl,
    gpus_key,
    megatron_key,
    mini_key,
    nodes_key,
)
from rltui.trainers.trainer import Knob


def _passes(layout: SkyRl) -> Iterator[Knob]:
    sizes = tuple(divisors(layout.rank_share("policy")))
    if layout.token_budget:
        yield Knob(TOKEN_BUDGET, TOKEN_BUDGETS, "none", "more passes per update", PASSES, micro_batch=True)
        yield Knob(MICRO, sizes, "none", "nothing, since the token budget decides")
    else:
        yield Knob(MICRO, sizes, "none", "more passes per update", UPDATES, micro_batch=True)
        yield Knob(FORWARD, sizes, "none", "slower log-probs", ("log-probs",))


def _switches(layout: SkyRl) -> Iterator[Knob]:
    yield Knob("trainer.gradient_checkpointing", (True,), "none", "a slower update", UPDATES)
    if layout.on("trainer.flash_attn"):
        yield Knob(layout.packing_key, (True,), "none", "nothing", PASSES)
    if layout.on(COLOCATE):
        key = "trainer.policy.optimizer_config.offload_after_step"
        yield Knob(key, (True,), "none", "host RAM, and copying each step", ALL_PHASES)


def _engine(layout: SkyRl) -> Iterator[Knob]:
    if not layout.has_own_engines:
        return
    yield Knob(layout.key(SHARE), ENGINE_SHARES, "none", "slower generation", ("start-up", "weight-sync", "rollout"))
    # The engines must keep their GPUs, so there are fewer of a larger size.
    gpus = layout.size(ENGINES) * layout.size(ENGINE_TENSOR)
    for size in divisors(gcd(gpus, layout.size(gpus_key("policy")))):
        fewer = {layout.key(ENGINES): gpus // size}
        if size > layout.size(ENGINE_TENSOR):
            yield Knob(layout.key(ENGINE_TENSOR), (size,), "none", "more communication", ALL_PHASES, fewer)


def _parallelism(layout: SkyRl) -> Iterator[Knob]:
    sizes = tuple(divisors(layout.size(gpus_key("policy"))))
    for key in layout.grid("policy"):
        if layout.is_megatron or layout.packs:
            yield Knob(key, sizes, "none", "more communication", ALL_PHASES)
    section = megatron_key("policy", "optimizer_config_kwargs")
    if layout.is_megatron:
        whole = {f"{section}.optimizer_offload_fraction": 1.0, f"{section}.use_precision_aware_optimizer": True}
        yield Knob(
            f"{section}.optimizer_cpu_offload", (True,), "none", "a slower update, and host RAM", ALL_PHASES, whole
        )
    else:
        key = "trainer.policy.fsdp_config.cpu_offload"
        yield Knob(key, (True,), "none", "a much slower update, and host RAM", ALL_PHASES)


def _experiment(layout: SkyRl) -> Iterator[Knob]:
    prompts = layout.size(PROMPTS)
    for role in layout.learners:
        yield Knob(mini_key(role), tuple(divisors(prompts)), "experiment", "another batch size")
    sizes = tuple(multiples_around(prompts, layout.size(mini_key("policy"))))
    yield Knob(PROMPTS, sizes, "experiment", "another batch size")
    yield Knob(RESPONSE_LENGTH, halvings(layout.size(RESPONSE_LENGTH)), "experiment", "shorter responses", ALL_PHASES)


KNOBS = (_passes, _switches, _engine, _parallelism, _experiment)


def resize(layout: SkyRl, gpus_per_node: int, nodes: int) -> dict[str, object]:
    changes = if_known(lambda: _resized(layout, gpus_per_node, nodes)) or {}
    return {key: value for key, value in changes.items() if layout.config.values.get(key) != value}


def _resized(layout: SkyRl, gpus_per_node: int, nodes: int) -> dict[str, object]:
    """Each separate pool keeps its share of the GPUs. Nothing changes where they can't all have one."""
    total, before = gpus_per_node * nodes, sum(layout.pools.values())
    pools = {pool: max(1, size * total // before) for pool, size in layout.pools.items()}
    if "train" not in pools or sum(pools.values()) > total:
        return {}
    changes: dict[str, object] = {}
    for role in layout.roles:
        gpus = pools[layout.pool_of(role)]
        changes |= {gpus_key(role): min(gpus, gpus_per_node), nodes_key(role): max(1, gpus // gpus_per_node)}
    if layout.has_own_engines:
        gpus, others = pools.get("rollout", total), layout.engine_size // layout.size(ENGINE_TENSOR)
        tensor = gcd(layout.size(ENGINE_TENSOR), max(1, gpus // others))
        changes |= {layout.key(ENGINES): max(1, gpus // others // tensor), layout.key(ENGINE_TENSOR): tensor}
    return changes
