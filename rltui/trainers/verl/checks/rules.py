"""Which rules apply to a job."""

from __future__ import annotations

from collections.abc import Sequence

from rltui.trainers.verl.checks import batch, lengths, micro_batch, options, parallel
from rltui.trainers.verl.checks.problems import Rule
from rltui.trainers.verl.layout import VerlLayout

RULES = (*options.RULES, *parallel.RULES, *batch.RULES, *micro_batch.RULES, *lengths.RULES)


def rules_for(layout: VerlLayout) -> Sequence[Rule]:
    """Another training loop may place and divide everything differently; only lengths mean the same."""
    return RULES if layout.release.entry.has_stock_loop else lengths.RULES
