"""Other placements of a job's roles, as changes to its strings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rltui.trainers.areal.allocation import Allocation
from rltui.trainers.areal.layout import GPUS, MODE, NODES, PROMPTS, Areal
from rltui.trainers.checks import divisors, if_known


def placed(layout: Areal, new: Mapping[str, Allocation]) -> dict[str, object]:
    """A role that shares the actor's GPUs moves with it, unless its string refers to the actor's anyway."""
    if not layout.per_role:
        engine, actor = (new.get(role) or layout.allocation(role) for role in ("rollout", "actor"))
        is_plain = not actor.is_hybrid and not actor.shares_gpus and not engine.shares_gpus
        return {MODE: f"{engine}+{actor}"} if is_plain else {}
    moved = dict(new)
    for role in layout.learners[1:] if "actor" in new else ():
        if layout.host_of(role) == "actor" and layout.allocation(role) == layout.allocation("actor"):
            moved[role] = new["actor"]
    return {
        layout.placed_by(role): str(allocation)
        for role, allocation in moved.items()
        if not allocation.is_hybrid and (role in new or "${" not in str(layout.config.raw[layout.placed_by(role)]))
    }


def regridded(allocation: Allocation, size: str) -> list[Allocation]:
    """The same GPUs with each other `tensor`, `pipeline` or `context` size, the nearest first."""
    now = getattr(allocation, size)
    free = allocation.data * now
    others = sorted((each for each in divisors(free) if each != now), key=lambda each: abs(each - now))
    changes: list[dict[str, Any]] = [{size: each, "data": free // each} for each in others]
    return [replace(allocation, **change) for change in changes]


def resize(layout: Areal, gpus_per_node: int, nodes: int) -> dict[str, object]:
    """Each pool keeps its share of the GPUs, in whole replicas. Nothing is offered if they can't all have one."""
    pools = if_known(lambda: _scaled(layout, gpus_per_node * nodes))
    if not pools:
        return {}
    changes = {**pools, GPUS: gpus_per_node, NODES: nodes}
    return {key: value for key, value in changes.items() if layout.config.values.get(key) != value}


def _scaled(layout: Areal, gpus: int) -> dict[str, object]:
    if layout.colocated:
        return {}
    new: dict[str, Allocation] = {}
    left, prompts = gpus, layout.size(PROMPTS)
    # The engines come last and take what is left, since nothing has to divide among them.
    for role in sorted(layout.pools, key=lambda role: role == "rollout"):
        old = layout.allocation(role)
        replica = old.gpus // old.data
        most = left // replica if role == "rollout" else max(1, old.data * gpus // layout.gpus)
        data = most if role == "rollout" else max((size for size in divisors(prompts) if size <= most), default=1)
        if data < 1 or (old.is_hybrid and data != old.data) or (data * replica // old.pipeline) % old.experts:
            return {}
        new[role] = replace(old, data=data)
        left -= data * replica
    return placed(layout, new)
