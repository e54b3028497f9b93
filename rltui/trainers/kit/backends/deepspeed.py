"""What ZeRO's stages shard."""

from __future__ import annotations

from collections.abc import Mapping

from rltui.trainers.trainer import NotModelledError
from rltui.workload.roles import Sharding

STAGES: Mapping[object, Sharding] = {0: "ddp", 1: "zero1", 2: "zero2", 3: "zero3"}


def sharding_at(stage: object) -> Sharding:
    if not isinstance(stage, int) or stage not in STAGES:
        raise NotModelledError("DeepSpeed has no such ZeRO stage")
    return STAGES[stage]


def frozen_sharding(trained: Sharding) -> Sharding:
    """A model without an optimizer is sharded only where weights are. Below stage 3 it runs at stage 0."""
    return trained if trained in ("zero3", "fsdp", "fsdp2") else "ddp"
