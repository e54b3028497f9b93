"""Fixes for a broken batch split, each tried against all of the split's rules before it is offered."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rltui.findings import Effect, Fix
from rltui.trainers.checks import changed, if_known, nearest_valid
from rltui.trainers.config import Config

NEARBY = 64
MOST_FIXES = 5


@dataclass(frozen=True)
class Turn:
    """A key that could mend a rule."""

    key: str
    effect: Effect = "experiment"
    among: tuple[int, ...] | range = ()
    """The values to try; by default those nearby."""
    against: tuple[str, ...] = ()
    """Keys that move the other way, so that its product with each stays the same."""


def mend(config: Config, broken: Callable[[Config], set[str]], rule: str, turns: Iterable[Turn]) -> tuple[Fix, ...]:
    """The nearest values that leave nothing broken; failing that, those that mend `rule` and break no other."""
    turns, others = list(turns), broken(config) - {rule}
    for tolerated in (set(), others) if others else (others,):
        found = [_nearest(config, broken, tolerated, turn) for turn in turns]
        # Each key's nearest value comes before any key's second.
        fixes = [options[rank] for rank in (0, 1) for options in found if rank < len(options)]
        if fixes:
            return tuple(fixes[:MOST_FIXES])
    return ()


def _nearest(config: Config, broken: Callable[[Config], set[str]], tolerated: set[str], turn: Turn) -> list[Fix]:
    if (current := if_known(lambda: config.size(turn.key))) is None:
        return []

    def changes(value: int) -> dict[str, int]:
        return {turn.key: value, **{key: config.size(key) * current // value for key in turn.against}}

    def is_valid(value: int) -> bool:
        return bool(if_known(lambda: broken(config.with_values(changes(value))) <= tolerated))

    among = turn.among or range(max(1, current - NEARBY), current + NEARBY)
    return [changed(config, changes(value), turn.effect) for value in nearest_valid(current, is_valid, among)]


def valid_values(fixes: Iterable[Fix]) -> str:
    """For a broken line of the tree."""
    texts = [fix.text for fix in fixes][:3]
    return f"Valid: {'; '.join(texts)}" if texts else ""
