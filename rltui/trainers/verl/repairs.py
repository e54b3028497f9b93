"""Turns a rule's proposals into fixes that are known to work, by trying each against all the rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

from rltui.findings import Effect, Finding, Fix, worst_effect
from rltui.trainers.verl.run import Run

MOST_FIXES = 3
MOST_FOLLOW_UPS = 3
MOST_TRIALS = 12

FindProblems = Callable[[Run], Sequence[Finding]]


def identity(finding: Finding) -> tuple[str, ...]:
    """The same rule on the same stage, whatever the numbers."""
    return (finding.id, *finding.keys[:1])


def proven(finding: Finding, run: Run, problems: Sequence[Finding], find: FindProblems) -> tuple[Fix, ...]:
    """Each removes the finding and brings no new error, with any further changes that this takes."""
    search = _Search(run, finding, {identity(each) for each in problems if each is not finding}, find)
    fixes: list[Fix] = []
    for proposal in finding.fixes:
        fix = search.completed(proposal, MOST_FOLLOW_UPS) if proposal.set else proposal
        if fix and not any(fix.set and fix.set == other.set for other in fixes):
            fixes.append(fix)
    fixes.sort(key=lambda fix: (get_args(Effect).index(fix.effect), len(fix.set)))
    return tuple(_unsetting_nulls(fix, run) for fix in fixes[:MOST_FIXES])


class _Search:
    def __init__(self, run: Run, finding: Finding, known: set[tuple[str, ...]], find: FindProblems) -> None:
        self.run = run
        self.finding = finding
        self.known = known
        self.find = find
        self.trials_left = MOST_TRIALS

    def completed(self, fix: Fix, follow_ups: int) -> Fix | None:
        self.trials_left -= 1
        new = [each for each in self.find(self.run.with_values(fix.set)) if identity(each) not in self.known]
        if any(identity(each) == identity(self.finding) for each in new):
            return None
        # Trading one warning for another mends nothing.
        blocking = [each for each in new if each.severity in ("error", self.finding.severity)]
        if not blocking:
            return fix
        for follow_up in blocking[0].fixes if follow_ups else ():
            if self.trials_left <= 0 or not follow_up.set or follow_up.set.keys() & fix.set.keys():
                continue
            if whole := self.completed(_joined(fix, follow_up), follow_ups - 1):
                return whole
        return None


def _joined(first: Fix, second: Fix) -> Fix:
    effect = worst_effect((first.effect, second.effect))
    return Fix(f"{first.text}, {second.text[0].lower()}{second.text[1:]}", {**first.set, **second.set}, effect=effect)


def _unsetting_nulls(fix: Fix, run: Run) -> Fix:
    """A deprecated key is better removed than set to null, where null is its default."""
    removable = tuple(
        key for key, value in fix.set.items() if value is None and run.config.is_null_without_override(key)
    )
    return replace(fix, set={key: value for key, value in fix.set.items() if key not in removable}, unset=removable)
