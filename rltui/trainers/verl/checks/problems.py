"""What the rules are written with: a problem, its authority, and the changes worth trying."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from typing import NamedTuple

from rltui.findings import Category, Effect, Fix, Severity
from rltui.trainers.checks import divisors, nearest_valid
from rltui.trainers.kit.layers.hydra.documents import MISSING
from rltui.trainers.kit.problems import Problem
from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.verl.keys import short
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import CRITIC_UPDATE, Stage
from rltui.trainers.verl.stock import in_words, verl_table

Rule = Callable[[VerlLayout], Iterable[Problem]]
StageRule = Callable[[VerlLayout, Stage], Iterable[Problem]]


class ForStages(NamedTuple):
    """A rule that is applied to each wanted stage. An unknown value silences only the stage that needs it."""

    wanted: Callable[[Stage], object]
    rule: StageRule

    def among(self, stages: Iterable[Stage]) -> list[Rule]:
        return [self._for(stage) for stage in stages if self.wanted(stage)]

    def _for(self, stage: Stage) -> Rule:
        rule = self.rule
        return lambda layout: rule(layout, stage)


def for_stages(wanted: Callable[[Stage], object]) -> Callable[[StageRule], ForStages]:
    return partial(ForStages, wanted)


for_every_stage = for_stages(lambda stage: True)
for_every_update = for_stages(lambda stage: stage.mini_key)


def problem(
    name: str,
    title: str,
    cause: str,
    keys: Iterable[str],
    source: str,
    fixes: Iterable[Fix] = (),
    *,
    severity: Severity = "error",
    category: Category = "batch-split",
) -> Problem:
    """`fixes` are only proposals: the kit keeps those that work."""
    return Problem(f"verl-{name}", "", title, cause, tuple(keys), tuple(fixes), severity, category, (source,))


@cache
def source(where: str, trait: str = "", without: str = "") -> str:
    """A file and function, with the releases that have one trait and lack another."""
    table = verl_table()
    releases = set(table.releases_with(TRAIT + trait) if trait else table.releases)
    releases -= set(table.releases_with(TRAIT + without))
    return f"{where} ({in_words(releases) if releases else 'Search-R1'})"


def changing(layout: VerlLayout, key: str, value: object, effect: Effect = "none") -> Fix:
    old = layout.config.values.get(key)
    return _resizing(key, old, value, effect) if type(old) is type(value) is int else _change(key, old, value, effect)


def _change(key: str, old: object, value: object, effect: Effect) -> Fix:
    if value is None:
        return Fix(f"Unset {short(key)}", set={key: None}, effect=effect)
    text = f"Set {short(key)} to {value}" if old in (None, MISSING) else f"{short(key)} {old} → {value}"
    return Fix(text, set={key: value}, effect=effect)


_resizing = lru_cache(maxsize=512)(_change)
"""Every candidate release, and most trials, propose the same sizes."""


def to_multiples(layout: VerlLayout, key: str, step: int, effect: Effect = "experiment") -> list[Fix]:
    """To the nearest multiples of `step` on either side."""
    current = layout.config.size(key)
    below, above = (current - 1) // step * step, (current // step + 1) * step
    values = (below, above) if current - below <= above - current else (above, below)
    return _to_sizes(layout, key, filter(None, values), effect)


def to_divisors(layout: VerlLayout, key: str, number: int, effect: Effect = "none", unit: int = 1) -> list[Fix]:
    """To the nearest divisors of `number`, times `unit`, the smaller first since it takes less memory."""
    return _to_sizes(layout, key, _nearest_divisors(layout.config.size(key, 1), number, unit), effect)


def _to_sizes(layout: VerlLayout, key: str, sizes: Iterable[int], effect: Effect) -> list[Fix]:
    old = layout.config.values.get(key)
    change = _resizing if type(old) is int else _change
    return [change(key, old, size, effect) for size in sizes]


@lru_cache(maxsize=256)
def _nearest_divisors(current: int, number: int, unit: int) -> tuple[int, ...]:
    return tuple(sorted(nearest_valid(current, bool, [each * unit for each in divisors(number)])))


def micro_batch_effect(layout: VerlLayout, stage: Stage) -> Effect:
    """Before the engine workers, the loss is a mean over each micro-batch's own tokens."""
    if not stage.mini_key or layout.uses_engine:
        return "none"
    mode = layout.config.get(f"{stage.owner}.loss_agg_mode", "token-mean")
    by_sequence = mode in ("seq-mean-token-sum", "seq-mean-token-mean") and stage is not CRITIC_UPDATE
    return "none" if by_sequence else "weighting"
