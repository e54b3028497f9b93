"""Whether the roles and engines fit the GPUs that they are given."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from rltui.trainers.checks import run_checks
from rltui.trainers.kit.backends import engines, fsdp, megatron
from rltui.trainers.kit.backends.parallel import gpus_form_groups
from rltui.trainers.kit.problems import Problem, setting
from rltui.trainers.skyrl.layout import (
    COLOCATE,
    ENGINE,
    ENGINE_GRID,
    ENGINE_TENSOR,
    ENGINES,
    PAIRED,
    SHARE,
    SkyRl,
    gpus_key,
    megatron_key,
    nodes_key,
)


def engines_cover_the_policy(layout: SkyRl) -> Iterator[Problem]:
    world, size, key = layout.world("policy"), layout.engine_size, layout.key(ENGINES)
    if layout.on(COLOCATE) and (count := layout.size(ENGINES)) * size != world:
        alone = dict.fromkeys((each for each in layout.keys(*ENGINE_GRID) if layout.size(each, 1) > 1), 1)
        yield Problem(
            "skyrl-colocated-engines",
            "colocated-engines",
            f"The engines take {count * size} GPU{'s' * (count * size > 1)} and the policy {world}",
            f"With colocate_all they share the same GPUs, and there are {count} x {size} for the engines.",
            (key, layout.key(ENGINE_TENSOR), gpus_key("policy"), COLOCATE),
            [setting({key: world, **alone} if world % size else {key: world // size})],
            category="config",
        )


def roles_match_the_policy(layout: SkyRl) -> Iterator[Problem]:
    shape = layout.size(gpus_key("policy")), layout.size(nodes_key("policy"))
    for role in layout.roles[1:]:
        keys, is_all = (gpus_key(role), nodes_key(role)), layout.on(COLOCATE)
        other = {key: size for key, size in zip(keys, shape, strict=True) if layout.size(key) != size}
        if other and layout.pool_of(role) == "train" and not (is_all and layout.world(role) == layout.world("policy")):
            yield Problem(
                "skyrl-colocated-roles",
                "colocated-roles" if is_all else "paired-reference",
                f"The {role} has {layout.size(keys[1])} x {layout.size(keys[0])} GPUs, "
                f"the policy {shape[1]} x {shape[0]}",
                f"With {layout.short(COLOCATE if is_all else PAIRED)} they share the same GPUs.",
                (*other, gpus_key("policy")),
                [setting(other)],
                category="config",
            )


def pools_need_more_nodes(layout: SkyRl) -> Iterator[Problem]:
    """The general check tells of too few GPUs on one node. This tells of nodes that no key mentions."""
    nodes = layout.footprint[1]
    if nodes > layout.size(nodes_key("policy")):
        parts = " + ".join(f"{size} for {pool}" for pool, size in layout.pools.items())
        yield Problem(
            "skyrl-separate-pools",
            "",
            f"Its separate pools take {sum(layout.pools.values())} GPUs, or {nodes} nodes",
            f"They are {parts}. Ray waits for them all, and the job stops if the cluster has fewer.",
            (COLOCATE, layout.key(ENGINES)),
            severity="info" if layout.joins_a_cluster or layout.size(nodes_key("policy")) > 1 else "warning",
            category="config",
        )


def _groups_divide_gpus(role: str, layout: SkyRl) -> Iterator[Problem]:
    gpus, grid = layout.world(role), layout.grid(role)
    if not layout.is_megatron or role == "critic":
        yield from gpus_form_groups(layout, role, grid, gpus, fsdp.MESH)
        if layout.config.text("trainer.strategy").startswith("fsdp"):
            yield from fsdp.shard_groups_divide_gpus(layout, f"trainer.{role}.fsdp_config.fsdp_size", gpus)
        return
    experts, expert_tensor = (megatron_key(role, f"expert_{kind}_parallel_size") for kind in ("model", "tensor"))
    yield from megatron.replicas_divide_gpus(layout, role, grid, gpus)
    yield from megatron.expert_groups_divide_gpus(layout, experts, expert_tensor, grid[0], grid[1], gpus)
    model = layout.model_at(layout.path_key(role))
    yield from megatron.experts_split(layout, model, experts, gpus)
    yield from megatron.tensor_size_splits_heads(layout, model, grid[0], gpus)


def groups_divide_gpus(layout: SkyRl) -> Iterator[Problem]:
    return run_checks(layout, [partial(_groups_divide_gpus, role) for role in layout.roles])


def engine_is_sound(layout: SkyRl) -> Iterator[Problem]:
    if not layout.has_own_engines:
        return
    yield from engines.share_is_a_fraction(layout, layout.key(SHARE))
    key, across = (
        layout.key(f"{ENGINE}.expert_parallel_size"),
        layout.size(ENGINE_TENSOR) * layout.size(ENGINE_GRID[2], 1),
    )
    if (experts := layout.size(key, 1)) not in (1, across):
        title = f"An engine's experts are split {experts} ways over {across} GPUs"
        cause = "Its expert-parallel size must be 1, or its tensor-parallel times its data-parallel size."
        proposals = [setting({key: across}), setting({key: 1})]
        yield Problem("skyrl-engine-experts", "engine-experts", title, cause, (key,), proposals, category="config")
    model, gpus = layout.model_at(layout.path_key("policy")), layout.size(ENGINES) * layout.engine_size
    yield from engines.engine_splits_heads(layout, model, layout.key(ENGINE_TENSOR), gpus)


RULES = (engines_cover_the_policy, roles_match_the_policy, pools_need_more_nodes, groups_divide_gpus, engine_is_sound)
