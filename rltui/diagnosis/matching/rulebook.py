"""Finds the rule that fits an error best."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Sequence, Tuple

from rltui.diagnosis.matching.phases import Phases
from rltui.diagnosis.matching.rule import Condition, Evidence, Match, Rule
from rltui.logs.patterns import squeezed
from rltui.logs.prefilter import Trigger, loose_trigger

if TYPE_CHECKING:
    from rltui.diagnosis.matching.checked_yaml import RuleFileError

Candidates = Sequence[Tuple[Rule, Condition]]


class Rulebook:
    def __init__(
        self,
        rules: Iterable[Rule],
        settings: Mapping[str, Mapping[str, tuple[str, ...]]],
        phases: Phases,
        problems: Sequence[RuleFileError] = (),
    ) -> None:
        """A later rule replaces an earlier one with the same id, and wins ties."""
        self.rules = {rule.id: rule for rule in rules}
        self.settings, self.phases, self.problems = settings, phases, problems
        self._conditions = [(rule, condition) for rule in self.rules.values() for condition in rule.conditions]
        self._lines = [(rule, condition) for rule, condition in self._conditions if condition.is_line]
        self._conditions_for = lru_cache(256)(self._find_conditions)
        self._accepting = lru_cache(64)(self._find_accepting)
        self._harmless = [c.text for rule, c in self._lines if rule.role == "harmless" and c.text]

    @cached_property
    def triggers(self) -> list[Trigger]:
        """The text to scan for. A harmless line is no reason to stop scanning."""
        wanted = (c.text.scanned_for for rule, c in self._lines if c.text and rule.role != "harmless")
        return sorted({loose_trigger(text) for texts in wanted for text in texts})

    def line_rules_for(self, text: str) -> Candidates:
        """Those that could match somewhere in it."""
        text = squeezed(text)
        return [(rule, c) for rule, c in self._lines if c.text and c.text.may_match(text)]

    def knows_line(self, line: str) -> bool:
        return any(c.text and c.text.found_in(line) for _, c in self.line_rules_for(line))

    def best_match(self, evidence: Evidence, trainer: str | None, among: Candidates | None = None) -> Match | None:
        best = None
        exception, text, stack = evidence.raised.exception, evidence.squeezed, evidence.stack
        if among is None:
            candidates = self._conditions_for(exception, text, stack)
        else:
            candidates = [(rule, c) for rule, c in among if c.may_hold(text, stack) and c.accepts(exception)]
        for rule, condition in candidates:
            if trainer and rule.trainers and trainer not in rule.trainers:
                continue
            strength = (not rule.fallback, rule.role != "summary", *condition.specificity)
            if (best is None or strength >= best.strength) and (captures := condition.captures(evidence)) is not None:
                best = Match(rule, strength, captures)
        return best

    def _find_conditions(self, exception: str, squeezed_text: str, stack: str) -> Candidates:
        return [(rule, c) for rule, c in self._accepting(exception) if c.may_hold(squeezed_text, stack)]

    def _find_accepting(self, exception: str) -> Candidates:
        return [(rule, condition) for rule, condition in self._conditions if condition.accepts(exception)]

    def is_harmless(self, line: str) -> bool:
        text = squeezed(line)
        return any(pattern.may_match(text) and pattern.found_in(line) for pattern in self._harmless)
