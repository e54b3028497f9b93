"""The values that the rules of the batch propose. The kit tries them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any

from rltui.findings import Effect
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.grouped.step import TrainerStep
from rltui.trainers.kit.problems import Proposal, nearest

NEARBY = 64

ByKey = Callable[[], Sequence[Sequence[Proposal]]]


def other_factor(
    layout: TrainerStep[Any], key: str, total: int, fits: Callable[[int], bool], effect: Effect = "experiment"
) -> list[Proposal]:
    """`key` is a factor of `total`. Its nearby values at which that total fits."""
    current = layout.config.size(key)
    nearby = range(max(1, current - NEARBY), current + NEARBY)
    return nearest(key, current, [value for value in nearby if fits(total // current * value)], effect)


def other_divisor(
    layout: TrainerStep[Any], key: str, total: int, least: int = 1, effect: Effect = "experiment"
) -> list[Proposal]:
    return nearest(key, layout.config.size(key), [value for value in divisors(total) if value >= least], effect)


class InTurn(Sequence[Proposal]):
    """Each key's nearest value comes before any key's second. DeepSpeed's copies of the sizes follow.

    They are worked out when first read, since most problems are found only in a trial or under a rival release.
    """

    def __init__(self, layout: TrainerStep[Any], by_key: ByKey) -> None:
        self._layout, self._by_key = layout, by_key

    @cached_property
    def _all(self) -> list[Proposal]:
        rounds = zip_longest(*(if_known(self._by_key) or ()))
        follow = self._layout.with_deepspeed_following
        return [Proposal([*map(follow, each.trials)], each.effect) for each in chain(*rounds) if each]

    def __getitem__(self, index: Any) -> Any:
        return self._all[index]

    def __len__(self) -> int:
        return len(self._all)
