"""The search for fixes: tries a problem's proposals against all the rules, and follows up what they break."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, get_args

from rltui.findings import Effect, Fix, worst_effect
from rltui.trainers.checks import changed
from rltui.trainers.config import Config
from rltui.trainers.kit.problems import TRIALS_PER_PROPOSAL, Changes, Problem, Proposal

if TYPE_CHECKING:
    from rltui.trainers.kit.review import Review

MOST_FOLLOW_UPS = 4
TRIALS_FOR_A_FIX = 40
TRIALS_FOR_MORE = 5
"""An edit has only milliseconds, so the search ends sooner once it has something to offer."""
_EFFECTS = get_args(Effect)


def proven_fixes(review: Review[Any], problem: Problem, wanted: int) -> tuple[Fix, ...]:
    """Each removes the problem and brings no new error. Those that change training least come first."""
    search = _Search(review, problem)
    fixes: list[Fix] = []
    # Proposals that work alone come first: following up is what takes trials.
    left = [proposal for proposal in problem.proposals if len(fixes) < wanted and not search.alone(proposal, fixes)]
    for proposal in left:
        if len(fixes) < wanted:
            search.followed_up(proposal, fixes)
    if not problem.ranked:
        fixes.sort(key=lambda fix: _EFFECTS.index(fix.effect))
    advice = (each for each in problem.proposals if isinstance(each, Fix) and not _changes(each))
    return (*map(review.layout.offered, fixes), *advice)


class _Search:
    def __init__(self, review: Review[Any], problem: Problem) -> None:
        self.review, self.problem = review, problem
        self.before = {(each.identity, each.severity) for each in review.problems}
        self.tried: set[str] = set()
        self.most_trials = TRIALS_FOR_A_FIX

    def alone(self, proposal: Proposal | Fix, fixes: list[Fix]) -> bool:
        """Adds the first trial that leaves no error on its keys, or else the first that at least makes no new one."""
        self.most_trials = TRIALS_FOR_MORE if fixes else TRIALS_FOR_A_FIX
        is_strict = isinstance(proposal, Proposal)
        found = None
        for changes in self._trials(proposal):
            if not (is_strict or self._may_try(changes)):
                break
            if self._new_problems(changes, is_strict) == []:
                left = self.review.after(changes).problems
                is_whole = all(each.severity != "error" or changes.keys().isdisjoint(each.keys) for each in left)
                found = changes if is_whole else found or changes
                if is_whole:
                    break
        if found and all(found != _changes(fix) for fix in fixes):
            fixes.append(self._worded(proposal, found))
        return found is not None

    def followed_up(self, proposal: Proposal | Fix, fixes: list[Fix]) -> None:
        self.most_trials = TRIALS_FOR_MORE if fixes else TRIALS_FOR_A_FIX
        is_strict = isinstance(proposal, Proposal)
        if is_strict and fixes:
            return  # Its other trials were its chances.
        for changes in self._trials(proposal):
            if any(changes.items() <= _changes(fix).items() for fix in fixes):
                return
            if whole := self._completed(self._worded(proposal, changes), MOST_FOLLOW_UPS, is_strict):
                fixes.append(whole)
                return

    def _completed(self, fix: Fix, follow_ups: int, is_strict: bool) -> Fix | None:
        changes = _changes(fix)
        blocking = self._new_problems(changes, is_strict) if self._may_try(changes) else None
        if not blocking:
            return None if blocking is None else fix
        for proposal in blocking[0].proposals if follow_ups else ():
            for more in self._trials(proposal):
                if more.keys().isdisjoint(changes):
                    joined = _joined(fix, self._worded(proposal, more))
                    if whole := self._completed(joined, follow_ups - 1, is_strict):
                        return whole
        return None

    def _may_try(self, changes: Changes) -> bool:
        name = repr(changes)
        if len(self.tried) < self.most_trials:
            self.tried.add(name)
        return name in self.tried

    def _new_problems(self, changes: Changes, is_strict: bool) -> list[Problem] | None:
        """Those that keep the changes from being a fix. None when the problem itself is still there."""
        after, own = self.review.after(changes).problems, (self.problem.identity, self.problem.severity)
        if any((each.identity, each.severity) == own for each in after):
            return None
        # Trading one warning for another mends nothing.
        return [
            each
            for each in after
            if (each.identity, each.severity) not in self.before
            and (each.severity in ("error", self.problem.severity) or (is_strict and each.category == "batch-split"))
        ]

    def _trials(self, proposal: Proposal | Fix) -> Iterator[Changes]:
        if isinstance(proposal, Fix):
            return filter(None, [_changes(proposal)])
        values = self.review.layout.config.values
        trials = proposal.trials[:TRIALS_PER_PROPOSAL]
        return filter(None, ({key: new for key, new in trial.items() if values.get(key) != new} for trial in trials))

    def _worded(self, proposal: Proposal | Fix, changes: Changes) -> Fix:
        if isinstance(proposal, Fix):
            return proposal
        layout = self.review.layout
        old = Config({layout.short(key): layout.config.values.get(key) for key in changes})
        text = changed(old, {layout.short(key): new for key, new in changes.items()}, proposal.effect).text
        return Fix(text, changes, effect=proposal.effect)


def _changes(fix: Fix) -> Changes:
    return {**dict.fromkeys(fix.unset), **fix.set} if fix.unset else fix.set


def _joined(first: Fix, second: Fix) -> Fix:
    text = f"{first.text}, {second.text[0].lower()}{second.text[1:]}"
    effect = worst_effect((first.effect, second.effect))
    return Fix(text, {**first.set, **second.set}, (*first.unset, *second.unset), effect=effect)
