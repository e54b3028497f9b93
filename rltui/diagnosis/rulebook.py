"""Every rule in force: the general ones, each trainer's, and the user's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

from rltui.diagnosis.dialects import all_dialects
from rltui.diagnosis.rule import Condition, Evidence, Match, Rule
from rltui.diagnosis.rule_cache import cached
from rltui.diagnosis.rule_file import RuleFile, RuleFileError, read_rule_file
from rltui.logs.patterns import squeezed
from rltui.logs.prefilter import Trigger
from rltui.store.folders import config_folder

GENERAL_RULES = Path(__file__).parent / "rules"

Candidates = Sequence[tuple[Rule, Condition]]


class Rulebook:
    def __init__(self, files: Iterable[RuleFile], problems: Sequence[RuleFileError] = ()) -> None:
        """A later file's rule replaces an earlier one with the same id, and wins ties."""
        self.problems = problems
        self.rules: dict[str, Rule] = {}
        self.settings: dict[str, dict[str, tuple[str, ...]]] = {}
        for file in files:
            self.rules.update((rule.id, rule) for rule in file.rules)
            for trainer, keys in file.settings.items():
                self.settings.setdefault(trainer, {}).update(keys)
        self._conditions = [(rule, condition) for rule in self.rules.values() for condition in rule.conditions]
        self._lines = [(rule, condition) for rule, condition in self._conditions if condition.is_line]
        self._conditions_for = lru_cache(256)(self._find_conditions)
        self._accepting = lru_cache(64)(self._find_accepting)
        self._harmless = [c.text for rule, c in self._lines if rule.role == "harmless" and c.text]

    @cached_property
    def triggers(self) -> list[Trigger]:
        """The text to scan for. A harmless line is no reason to stop scanning."""
        wanted = (c.text.literals for rule, c in self._lines if c.text and rule.role != "harmless")
        return sorted({Trigger(literal.encode()) for literals in wanted for literal in literals})

    def line_rules_for(self, text: str) -> Candidates:
        """Those that could match somewhere in it."""
        text = squeezed(text)
        return [(rule, c) for rule, c in self._lines if c.text and c.text.may_match(text)]

    def knows_line(self, line: str) -> bool:
        return any(c.text and c.text.regex.search(line) for _, c in self.line_rules_for(line))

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
        return any(pattern.may_match(text) and pattern.regex.search(line) for pattern in self._harmless)


def user_rules_folder() -> Path:
    return config_folder() / "rules"


def load_rulebook() -> Rulebook:
    """A user's bad file is left out and reported in `problems`, so that it never keeps a log from being read."""
    paths = _yaml_files(user_rules_folder())
    if not paths:
        return _bundled_rulebook()
    files, problems = list(bundled_files()), []
    for path in paths:
        try:
            files.append(read_rule_file(path, _trainer_names()))
        except RuleFileError as problem:
            problems.append(problem)
    return Rulebook(files, problems)


@cache
def _bundled_rulebook() -> Rulebook:
    return Rulebook(bundled_files())


@cache
def bundled_files() -> tuple[RuleFile, ...]:
    folders = {GENERAL_RULES: (), **{dialect.folder / "rules": tuple(dialect.signs) for dialect in all_dialects()}}
    families = {path: family for folder, family in folders.items() for path in _yaml_files(folder)}
    trainers = _trainer_names()
    return cached(families, lambda: tuple(read_rule_file(path, trainers, family) for path, family in families.items()))


def _trainer_names() -> list[str]:
    return [name for dialect in all_dialects() for name in dialect.signs]


def _yaml_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in (".yaml", ".yml"))
