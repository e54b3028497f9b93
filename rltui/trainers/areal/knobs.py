"""What the search for a fit may change in an AReaL job."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.areal.layout import PROMPTS, RESPONSE_LENGTH, SHARES, Areal, budget_key
from rltui.trainers.areal.placing import placed, regridded
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, TOKEN_BUDGETS, UPDATES, halvings
from rltui.trainers.kit.problems import multiples_around
from rltui.trainers.trainer import Knob


def _passes(layout: Areal) -> Iterator[Knob]:
    total = layout.lengths.total
    budgets = (total, *(budget for budget in TOKEN_BUDGETS if budget > total))
    for role in layout.learners:
        yield Knob(budget_key(role), budgets, "none", "more passes", PASSES, micro_batch=role == "actor")
        if role != "ref":
            yield Knob(f"{role}.gradient_checkpointing", (True,), "none", "about a third more compute", UPDATES)


def _engine(layout: Areal) -> Iterator[Knob]:
    if share := SHARES.get(layout.allocation("rollout").backend):
        yield Knob(share, ENGINE_SHARES, "none", "a smaller KV cache, so slower rollouts", ALL_PHASES)


def _grids(layout: Areal) -> Iterator[Knob]:
    for role in ("rollout", "actor"):
        own, key = layout.allocation(role), layout.placed_by(role)
        sizes = {"fsdp": ("context", "tensor"), "megatron": ("tensor", "pipeline")}.get(own.backend, ("tensor",))
        others = (each for size in sizes for each in regridded(own, size) if each.tensor <= layout.gpus_per_node)
        changes = [placed(layout, {role: other}) for other in others]
        yield Knob(key, tuple(each[key] for each in changes if key in each), "none", "more communication", ALL_PHASES)


def _offload(layout: Areal) -> Iterator[Knob]:
    for role in reversed(layout.learners):
        if layout.allocation(role).backend == "fsdp":
            yield Knob(f"{role}.fsdp.offload_params", (True,), "none", "much slower passes, and host RAM", ALL_PHASES)


def _experiment(layout: Areal) -> Iterator[Knob]:
    prompts = multiples_around(layout.size(PROMPTS), layout.allocation("actor").data)
    yield Knob(PROMPTS, tuple(prompts), "experiment", "another batch size")
    yield Knob(RESPONSE_LENGTH, halvings(layout.size(RESPONSE_LENGTH)), "experiment", "shorter responses", ALL_PHASES)


KNOBS = (_passes, _engine, _grids, _offload, _experiment)
