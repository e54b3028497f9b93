"""Which rules apply to a job."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from rltui.trainers.verl.checks import batch, lengths, micro_batch, options, parallel
from rltui.trainers.verl.checks.problems import ForStages, Rule
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import Stage

RULES = (*options.RULES, *parallel.RULES, *batch.RULES, *micro_batch.RULES, *lengths.RULES)


def rules_for(layout: VerlLayout) -> Sequence[Rule]:
    """Another training loop may place and divide everything differently; only lengths mean the same."""
    return _for_each(layout.stages, layout.release.entry.has_stock_loop)


@cache
def _for_each(stages: tuple[Stage, ...], has_stock_loop: bool) -> tuple[Rule, ...]:
    rules: list[Rule] = []
    for rule in RULES if has_stock_loop else lengths.RULES:
        rules += rule.among(stages) if isinstance(rule, ForStages) else [rule]
    return tuple(rules)
