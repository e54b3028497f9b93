"""Reads and checks one YAML file of rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import get_args

from rltui.diagnosis.matching.checked_yaml import Fields, load_file
from rltui.diagnosis.matching.rule import Condition, Rule, RuleFix, RuleRole
from rltui.diagnosis.matching.templates import BUILT_IN_NAMES, RELATIVE_VALUES, placeholders_in
from rltui.findings import Category, Effect, Fix
from rltui.workload.estimate import PhaseName

VERSION = 1
SHORTEST_LITERAL = 6

RULE_FIELDS = (
    *("id", "category", "role", "transient", "ends_job", "fallback", "trainers", "match"),
    *("title", "cause", "keys", "fixes", "sources", "sample"),
)
MATCH_FIELDS = ("exception", "message", "line", "frame", "phase", "before")
FIX_FIELDS = ("text", "set", "unset", "env", "command", "effect", "confirmed", "trainers")

KeysByTrainer = Mapping[str, Mapping[str, tuple[str, ...]]]
"""By trainer, then by abstract name: the keys that have held that setting, the likeliest first."""


@dataclass(frozen=True)
class RuleFile:
    rules: list[Rule]
    settings: KeysByTrainer
    extended: list[Rule] = field(default_factory=list)
    """The rules of earlier files that it adds fixes or trainers to, with those added."""


def read_rule_file(
    path: Path, trainers: Collection[str], family: tuple[str, ...] = (), earlier: Sequence[RuleFile] = ()
) -> RuleFile:
    """`family` is the trainers that the rules are for unless they say otherwise. Raises RuleFileError."""
    data = load_file(path) or {"version": VERSION}
    # A bare list of rules is taken as the first version of the format.
    top = Fields({"version": 1, "rules": data} if isinstance(data, list) else data, "The file", None, path, 1)
    if top.values.get("version") != VERSION:
        raise top.error(f"must say `version: {VERSION}`, the only version that this rltui reads")
    top = top.child(top.values, "The file", ("version", "rules", "settings", "fixes", "shares"))
    rules: dict[str, Rule] = {}
    for entry in top.items("rules"):
        name = top.child(entry, "A rule").text("id")
        fields = top.child(entry, f"Rule {name}", RULE_FIELDS)
        if name in rules:
            raise fields.error("is in the file twice. Rename one")
        rules[name] = _rule(fields, trainers, family)
    by_trainer = top.child(top.values.get("settings", {}), "settings", trainers)
    settings = {trainer: by_trainer.mapping(trainer) for trainer in by_trainer.values}
    extended = [
        _extended(top.mapping("fixes"), name, earlier, trainers, family) for name in top.mapping("fixes").values
    ]
    shared = [_shared(top, name, [*earlier, RuleFile([], {}, extended)], family) for name in top.texts("shares")]
    return RuleFile(
        list(rules.values()),
        {trainer: {name: keys.texts(name) for name in keys.values} for trainer, keys in settings.items()},
        [*extended, *shared],
    )


def rules_in(files: Iterable[RuleFile]) -> dict[str, Rule]:
    """By id. A later rule replaces an earlier one."""
    return {rule.id: rule for file in files for rule in (*file.rules, *file.extended)}


def _earlier_rule(naming: Fields, name: str, earlier: Sequence[RuleFile]) -> Rule:
    known = rules_in(earlier)
    if name not in known:
        close = get_close_matches(str(name), known, 1)
        raise naming.error(f"names an unknown rule, {str(name)[:60]!r}" + (f". Write {close[0]}" if close else ""))
    return known[name]


def _shared(top: Fields, name: str, earlier: Sequence[RuleFile], family: tuple[str, ...]) -> Rule:
    """A rule for no trainer in particular is for all, and a user's file belongs to none."""
    rule = _earlier_rule(top, name, earlier)
    return replace(rule, trainers=(*rule.trainers, *family) if rule.trainers and family else ())


def _extended(
    added: Fields, name: str, earlier: Sequence[RuleFile], trainers: Collection[str], family: tuple[str, ...]
) -> Rule:
    rule = _earlier_rule(added, name, earlier)
    fixes = list(rule.fixes)
    for entry in added.items(name):
        fields = added.child(entry, f"A fix for {name}", (*FIX_FIELDS, "after"))
        after = fields.values.get("after", len(fixes))
        if type(after) is not int or after < 0:
            raise fields.error("needs a count of fixes for after")
        general = [at for at, fix in enumerate(fixes) if not fix.trainers]
        fix = RuleFix(_fix(fields), fields.texts("trainers", trainers) or family)
        fixes.insert(general[after] if after < len(general) else len(fixes), fix)
    return _with_known_placeholders(replace(rule, fixes=tuple(fixes)), added)


def _rule(fields: Fields, trainers: Collection[str], family: tuple[str, ...]) -> Rule:
    name = fields.text("id")
    conditions = tuple(_condition(fields.child(m, f"Rule {name}: match", MATCH_FIELDS)) for m in fields.items("match"))
    if not conditions:
        raise fields.error("needs a match")
    fixes = (fields.child(fix, f"Rule {name}: a fix", FIX_FIELDS) for fix in fields.items("fixes"))
    rule = Rule(
        id=name,
        category=fields.choice("category", Category),
        conditions=conditions,
        title=fields.text("title"),
        cause=fields.text("cause").strip(),
        role=fields.choice("role", RuleRole, "cause"),
        transient=fields.flag("transient"),
        ends_job=fields.flag("ends_job"),
        fallback=fields.flag("fallback"),
        trainers=fields.texts("trainers", trainers) if "trainers" in fields.values else family,
        keys=fields.texts("keys"),
        fixes=tuple(RuleFix(_fix(fix), fix.texts("trainers", trainers)) for fix in fixes),
        sources=fields.texts("sources"),
        samples=fields.texts("sample"),
    )
    return _with_known_placeholders(rule, fields)


def _with_known_placeholders(rule: Rule, fields: Fields) -> Rule:
    captured = {name for c in rule.conditions for pattern in (c.text, c.before) if pattern for name in pattern.names}
    for text in _texts_of(rule):
        for placeholder in placeholders_in(text):
            fields.check_choice("placeholder", placeholder, (*sorted(captured), *BUILT_IN_NAMES, *RELATIVE_VALUES))
    return rule


def _texts_of(rule: Rule) -> Iterator[str]:
    yield from (rule.title, rule.cause, *rule.keys)
    for fix in (fix.template for fix in rule.fixes):
        yield from (fix.text, fix.command or "", *fix.set, *fix.unset, *fix.env.values())
        yield from (value for value in fix.set.values() if isinstance(value, str))


def _condition(fields: Fields) -> Condition:
    message, line = fields.pattern("message"), fields.pattern("line")
    exceptions = fields.texts("exception")
    if message and line:
        raise fields.error("has both message and line. Keep one, or make a list of two matches")
    if not (message or line or exceptions):
        raise fields.error("needs an exception, a message or a line")
    if line and min(map(len, line.literals), default=0) < SHORTEST_LITERAL:
        raise fields.error(f"needs {SHORTEST_LITERAL} plain characters in a row in its line, to scan for")
    phases = fields.texts("phase", get_args(PhaseName))
    return Condition(exceptions, message or line, bool(line), fields.texts("frame"), phases, fields.pattern("before"))


def _fix(fields: Fields) -> Fix:
    changes, variables = fields.mapping("set"), fields.mapping("env")
    for key, value in changes.values.items():
        if not all(isinstance(item, str | int | float | None) for item in changes.items(key)):
            raise changes.error(f"needs a plain value or a list for {key}, not {type(value).__name__}. Quote it")
    numbers = {name: str(value) for name, value in variables.values.items() if type(value) in (int, float)}
    return Fix(
        text=fields.text("text"),
        set={str(key): value for key, value in changes.values.items()},
        unset=fields.texts("unset"),
        env={str(name): numbers.get(name) or variables.text(name, "") for name in variables.values},
        command=fields.text("command", "").strip() or None,
        effect=fields.choice("effect", Effect, "none"),
        confirmed=fields.flag("confirmed", True),
    )
