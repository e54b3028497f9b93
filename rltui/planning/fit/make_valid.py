"""Makes an invalid launch valid, by chaining the fixes that its own errors offer."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from heapq import heappop, heappush
from math import log2
from typing import TYPE_CHECKING, NamedTuple

from rltui.findings import MILDEST_FIRST, Finding, Fix, InputError, worst_effect
from rltui.planning.consequences import weighed
from rltui.planning.planner import plan

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.planning.plan import Plan

MOST_PLANS_TRIED = 40
_UNEVEN = ("warning", "batch-split")
_IN_THE_SETTINGS = frozenset({"batch-split", "config", "sequence-length", "hardware", "cluster"})


def blocking(current: Plan) -> list[Finding]:
    """The errors that settings cause and can cure. Memory is the other half of a fit."""
    errors = (finding for finding in current.findings if finding.severity == "error")
    return [error for error in errors if error.category in _IN_THE_SETTINGS or _is_of_the_models_shape(error)]


def _is_of_the_models_shape(error: Finding) -> bool:
    """As heads that don't split are, and a missing folder is not."""
    return error.category == "model" and any(fix.changes_launch for fix in error.fixes)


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


def make_valid(start: Plan, facts: Facts, first: Fix | None = None) -> tuple[Fix, Plan] | None:
    """The valid launch nearest to `start`, and the fix that leads there. That fix begins with `first`."""
    search = _FixChains(start, facts)
    search.consider(first or _repairs(start))
    best = search.run()
    return None if best is None else search.pruned(best, keep=first.set if first else {})


class _Attempt(NamedTuple):
    """Sorts best first."""

    errors: int
    uneven: int
    """New warnings about the split: a launch that silently drops samples is no good mend."""
    effect: int
    distance: float
    order: int
    fix: Fix
    plan: Plan

    @property
    def remoteness(self) -> tuple[int, float]:
        return self.effect, self.distance


class _FixChains:
    def __init__(self, start: Plan, facts: Facts) -> None:
        self.start, self.facts = start, facts
        resizes = any(error.category == "hardware" for error in blocking(start))
        self.accepted = set() if resizes else {finding.id for finding in start.findings}
        self.queue: list[_Attempt] = []
        self.tried: list[Fix] = []

    def run(self) -> _Attempt | None:
        best: _Attempt | None = None
        while self.queue:
            attempt = heappop(self.queue)
            if not attempt.errors:
                best = min(best or attempt, attempt)
            # More steps only lead further away, so nothing beyond a clean result can beat it.
            if best and not best.uneven and attempt.remoteness >= best.remoteness:
                continue
            for step in self._next_steps(attempt.plan) if len(self.tried) < MOST_PLANS_TRIED else ():
                self.consider(combined(attempt.fix, step))
        return best

    def consider(self, fix: Fix) -> None:
        if (change := replace(fix, text="")) not in self.tried:
            self.tried.append(change)
            if attempt := self._attempt(fix):
                heappush(self.queue, attempt)

    def pruned(self, best: _Attempt, keep: Container[str]) -> tuple[Fix, Plan]:
        """A later step can make an earlier one needless."""
        for key in [key for key in best.fix.set if key not in keep and len(best.fix.set) > 1]:
            fewer = self._attempt(replace(best.fix, set={k: v for k, v in best.fix.set.items() if k != key}))
            if fewer and not fewer.errors and fewer.uneven <= best.uneven and fewer.effect <= best.effect:
                best = fewer if _doubts(fewer.plan) <= _doubts(best.plan) else best
        return best.fix, best.plan

    def _attempt(self, fix: Fix) -> _Attempt | None:
        start, facts = self.start, self.facts
        try:
            fix, launch = weighed(start, facts, fix) if fix.changes_launch else (fix, start.launch)
        except InputError:
            return None
        result = start if launch is start.launch else plan(launch, facts)
        if _changes_the_batch(start, result):  # As fewer GPUs do, where sizes count for each GPU.
            fix = replace(fix, effect="experiment")
        distance = sum(_distance(start.config.values.get(key), value) for key, value in fix.set.items())
        counts = len(blocking(result)), len(self._uneven(result))
        return _Attempt(*counts, MILDEST_FIRST.index(fix.effect), distance, len(self.tried), fix, result)

    def _uneven(self, current: Plan) -> list[Finding]:
        warnings = (found for found in current.findings if (found.severity, found.category) == _UNEVEN)
        return [warning for warning in warnings if warning.id not in self.accepted]

    def _next_steps(self, current: Plan) -> list[Fix]:
        """The fixes of the first problem that has any. A wrong GPU count comes first: the split depends on it."""
        problems = sorted(blocking(current), key=lambda error: error.category != "hardware") or self._uneven(current)
        steps = ([fix for fix in problem.fixes if fix.changes_launch and not fix.edits] for problem in problems)
        return next(filter(None, steps), [])


def _doubts(current: Plan) -> set[str]:
    """Warnings about the settings. One may be an error that only the release's being inferred has softened."""
    return {each.id for each in current.findings if each.severity == "warning" and each.category in _IN_THE_SETTINGS}


def _changes_the_batch(start: Plan, result: Plan) -> bool:
    before, after = start.batch.samples_per_step, result.batch.samples_per_step
    return None not in (before, after) and before != after


def _distance(old: object, new: object) -> float:
    """Doubling a size counts as much as flipping a switch."""
    return abs(log2(new / old)) if type(old) is int and type(new) is int and old > 0 and new > 0 else 1.0


def _repairs(start: Plan) -> Fix:
    repairs = [error.fixes[0] for error in blocking(start) if error.fixes and error.fixes[0].edits]
    edits = dict.fromkeys(edit for repair in repairs for edit in repair.edits)
    return Fix("; ".join(repair.text for repair in repairs), edits=tuple(edits))
