"""Makes an invalid launch valid, by chaining the fixes that its own errors offer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix, InputError, worst_effect
from rltui.planning.editing import with_fix
from rltui.planning.planner import plan

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.planning.plan import Plan

MOST_PLANS_TRIED = 40
_IN_THE_SETTINGS = frozenset({"batch-split", "config", "sequence-length", "hardware", "cluster"})


def blocking(current: Plan) -> list[Finding]:
    """The errors that settings cause and can cure. Memory is the other half of a fit."""
    errors = (finding for finding in current.findings if finding.severity == "error")
    return [error for error in errors if error.category in _IN_THE_SETTINGS]


def combined(first: Fix, second: Fix) -> Fix:
    """Both as one fix. Only the first may hold text edits, since they go by offsets into the text before it."""
    return Fix(
        "; ".join(filter(None, (first.text, second.text))),
        set={key: value for key, value in {**first.set, **second.set}.items() if key not in second.unset},
        unset=tuple(key for key in dict.fromkeys(first.unset + second.unset) if key not in second.set),
        env={**first.env, **second.env},
        effect=worst_effect((first.effect, second.effect)),
        edits=first.edits,
    )


def mend(start: Plan, facts: Facts, first: Fix | None = None) -> tuple[Fix, Plan] | None:
    """Best first: fewest errors left, then least change to the experiment, then the errors' own order of fixes."""
    order = count()
    queue: list[tuple[int, bool, int, Fix, Plan]] = []
    tried: list[Fix] = []

    def consider(fix: Fix) -> None:
        if (change := replace(fix, text="")) in tried:
            return
        tried.append(change)
        try:
            result = plan(with_fix(start.launch, facts, fix), facts) if fix.changes_launch else start
        except InputError:
            return
        heappush(queue, (len(blocking(result)), fix.effect == "experiment", next(order), fix, result))

    consider(combined(_repairs(start), first) if first else _repairs(start))
    while queue:
        errors, _, _, fix, result = heappop(queue)
        if not errors:
            return fix, result
        for step in _next_steps(result) if len(tried) < MOST_PLANS_TRIED else ():
            consider(combined(fix, step))
    return None


def _repairs(start: Plan) -> Fix:
    repairs = [error.fixes[0] for error in blocking(start) if error.fixes and error.fixes[0].edits]
    edits = dict.fromkeys(edit for repair in repairs for edit in repair.edits)
    return Fix("; ".join(repair.text for repair in repairs), edits=tuple(edits))


def _next_steps(current: Plan) -> Iterator[Fix]:
    """The fixes of the first error that has any. A wrong GPU count comes first, since the split depends on it."""
    for error in sorted(blocking(current), key=lambda error: error.category != "hardware"):
        steps = [fix for fix in error.fixes if fix.changes_launch and not fix.edits]
        if steps:
            yield from steps
            return
