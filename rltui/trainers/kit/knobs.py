"""What knobs are made from: values worth trying, and the phases that they change."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rltui.workload.estimate import PhaseName

if TYPE_CHECKING:
    from rltui.trainers.kit.layout import Layout

UPDATES: tuple[PhaseName, ...] = ("actor-update", "critic-update")
PASSES: tuple[PhaseName, ...] = (*UPDATES, "log-probs")
ALL_PHASES: tuple[PhaseName, ...] = (*PASSES, "start-up", "weight-sync", "rollout", "checkpoint")

ENGINE_SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
TOKEN_BUDGETS = (1024, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152, 65536)
SHORTEST_LENGTH = 256


def other_values(layout: Layout[Any], key: str, values: Iterable[object]) -> tuple[object, ...]:
    """Without the one that the key has now."""
    return tuple(value for value in values if value != layout.config.get(key))


def halvings(length: int) -> tuple[int, ...]:
    shorter = (length * 3 // 4, length // 2, length // 4, length // 8)
    return tuple(each for each in shorter if each >= SHORTEST_LENGTH)
