"""The values that the rules of the batch propose. The kit tries them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from rltui.findings import Effect
from rltui.trainers.checks import divisors
from rltui.trainers.kit.problems import Proposal, nearest
from rltui.trainers.trl.layout import Trl

NEARBY = 64


def other_factor(
    layout: Trl, key: str, total: int, fits: Callable[[int], bool], effect: Effect = "experiment"
) -> list[Proposal]:
    """`key` is a factor of `total`. Its nearby values at which that total fits."""
    current = layout.config.size(key)
    nearby = range(max(1, current - NEARBY), current + NEARBY)
    return nearest(key, current, [value for value in nearby if fits(total // current * value)], effect)


def other_divisor(layout: Trl, key: str, total: int, least: int = 1, effect: Effect = "experiment") -> list[Proposal]:
    return nearest(key, layout.config.size(key), [value for value in divisors(total) if value >= least], effect)


def in_turn(layout: Trl, by_key: Iterable[Sequence[Proposal]]) -> list[Proposal]:
    """Each key's nearest value comes before any key's second. DeepSpeed's copies of the sizes follow."""
    ranked = sorted(((rank, each) for options in by_key for rank, each in enumerate(options)), key=lambda pair: pair[0])
    return [Proposal([*map(layout.with_deepspeed_following, each.trials)], each.effect) for _, each in ranked]
