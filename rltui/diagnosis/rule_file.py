"""Reads and checks one YAML file of rules."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from rltui.diagnosis.rule import Condition, Role, Rule, RuleFix
from rltui.diagnosis.templates import BUILT_IN_NAMES, RELATIVE_VALUES, placeholders_in
from rltui.diagnosis.yaml_lines import Located, load_yaml
from rltui.findings import Category, Effect, Fix, InputError
from rltui.logs.line import printable
from rltui.logs.patterns import Pattern
from rltui.workload.estimate import PhaseName

VERSION = 1
MAX_FILE_BYTES = 1 << 20
MAX_NESTING = 200
SHORTEST_LITERAL = 6

RULE_FIELDS = (
    *("id", "category", "role", "transient", "ends_job", "fallback", "trainers", "match"),
    *("title", "cause", "keys", "fixes", "sources", "sample"),
)
MATCH_FIELDS = ("exception", "message", "line", "frame", "phase", "before")
FIX_FIELDS = ("text", "set", "unset", "env", "command", "effect", "confirmed", "trainers")

Settings = Mapping[str, Mapping[str, tuple[str, ...]]]
"""By trainer, then by abstract name: the keys that have held that setting, the likeliest first."""


class RuleFileError(InputError):
    def __init__(self, path: Path, line: int, problem: str) -> None:
        self.path, self.line, self.problem = path, line, printable(problem)
        super().__init__(f"{path}:{line}: {self.problem}")


@dataclass(frozen=True)
class RuleFile:
    rules: list[Rule]
    settings: Settings


class _Fields:
    """A mapping from the file, whose getters raise errors that say where and what to write."""

    def __init__(self, value: object, what: str, known: Collection[str] | None, path: Path, line: int) -> None:
        self._what, self._path = what, path
        self._line = value.line if isinstance(value, Located) else line
        if not isinstance(value, dict):
            raise self.error("must be a mapping of fields")
        self.values: dict[Any, Any] = value
        for name in value if known else ():
            self.check_choice("field", name, known or ())

    def error(self, problem: str) -> RuleFileError:
        return RuleFileError(self._path, self._line, f"{self._what} {problem}.")

    def check_choice(self, name: str, value: object, choices: Collection[str]) -> None:
        if value not in choices:
            close = get_close_matches(str(value), choices, 1)
            advice = f"Write {close[0]}" if close else f"Choose from {', '.join(choices)}"
            raise self.error(f"has an unknown {name}, {str(value)[:60]!r}. {advice}")

    def text(self, name: str, default: str | None = None) -> str:
        value = self.values.get(name, default)
        if not isinstance(value, str) or not (value.strip() or default is not None):
            raise self.error(f"needs a {name}" if value in (None, "") else f"needs text for {name}. Put it in quotes")
        return value

    def choice(self, name: str, kind: object, default: str | None = None) -> Any:
        value = self.text(name, default)
        self.check_choice(name, value, get_args(kind))
        return value

    def flag(self, name: str, default: bool = False) -> bool:
        value = self.values.get(name, default)
        if not isinstance(value, bool):
            raise self.error(f"needs true or false for {name}")
        return value

    def items(self, name: str) -> list[Any]:
        value = self.values.get(name)
        return value if isinstance(value, list) else [] if value is None else [value]

    def texts(self, name: str, choices: Collection[str] = ()) -> tuple[Any, ...]:
        for value in self.items(name):
            if not isinstance(value, str):
                raise self.error(f"needs text, or a list of texts, for {name}. Put it in quotes")
            if choices:
                self.check_choice(name.removesuffix("s"), value, choices)
        return tuple(self.items(name))

    def pattern(self, name: str) -> Pattern | None:
        try:
            return Pattern(self.text(name)) if name in self.values else None
        except (re.error, RecursionError, OverflowError) as error:
            raise self.error(f"has a bad regular expression in {name}: {error}") from error

    def child(self, value: object, what: str, known: Collection[str] | None = None) -> _Fields:
        return _Fields(value, what, known, self._path, self._line)

    def mapping(self, name: str) -> _Fields:
        return self.child(self.values.get(name, {}), f"{self._what}: {name}")


def read_rule_file(path: Path, trainers: Collection[str], family: tuple[str, ...] = ()) -> RuleFile:
    """`family` is the trainers that the rules are for unless they say otherwise. Raises RuleFileError."""
    data = _load(path)
    # A bare list of rules is taken as the first version of the format.
    top = _Fields({"version": 1, "rules": data} if isinstance(data, list) else data, "The file", None, path, 1)
    if top.values.get("version") != VERSION:
        raise top.error(f"must say `version: {VERSION}`, the only version that this rltui reads")
    top = top.child(top.values, "The file", ("version", "rules", "settings"))
    rules: dict[str, Rule] = {}
    for entry in top.items("rules"):
        name = top.child(entry, "A rule").text("id")
        fields = top.child(entry, f"Rule {name}", RULE_FIELDS)
        if name in rules:
            raise fields.error("is in the file twice. Rename one")
        rules[name] = _rule(fields, trainers, family)
    by_trainer = top.child(top.values.get("settings", {}), "settings", trainers)
    settings = {trainer: by_trainer.mapping(trainer) for trainer in by_trainer.values}
    return RuleFile(
        list(rules.values()),
        {trainer: {name: keys.texts(name) for name in keys.values} for trainer, keys in settings.items()},
    )


def _load(path: Path) -> object:
    import yaml

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise RuleFileError(path, 1, "The file is over 1 MiB. Split it.")
        data = path.read_bytes()
        if re.search(rb"(?:[\[{-]\s*){%d}" % MAX_NESTING, data.replace(b"--", b"")):
            raise RuleFileError(path, 1, "The file is nested too deeply to hold rules.")
        return load_yaml(data) or {"version": VERSION}
    except OSError as error:
        raise RuleFileError(path, 1, f"The file can't be read: {error.strerror}.") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise RuleFileError(path, mark.line + 1 if mark else 1, f"The file is not valid YAML: {problem}.") from error


def _rule(fields: _Fields, trainers: Collection[str], family: tuple[str, ...]) -> Rule:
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
        role=fields.choice("role", Role, "cause"),
        transient=fields.flag("transient"),
        ends_job=fields.flag("ends_job"),
        fallback=fields.flag("fallback"),
        trainers=fields.texts("trainers", trainers) if "trainers" in fields.values else family,
        keys=fields.texts("keys"),
        fixes=tuple(RuleFix(_fix(fix), fix.texts("trainers", trainers)) for fix in fixes),
        sources=fields.texts("sources"),
        samples=fields.texts("sample"),
    )
    captured = {name for c in conditions for pattern in (c.text, c.before) if pattern for name in pattern.names}
    for text in _texts_of(rule):
        for placeholder in placeholders_in(text):
            fields.check_choice("placeholder", placeholder, (*sorted(captured), *BUILT_IN_NAMES, *RELATIVE_VALUES))
    return rule


def _texts_of(rule: Rule) -> Iterator[str]:
    yield from (rule.title, rule.cause, *rule.keys)
    for fix in (fix.template for fix in rule.fixes):
        yield from (fix.text, fix.command or "", *fix.set, *fix.unset, *fix.env.values())
        yield from (value for value in fix.set.values() if isinstance(value, str))


def _condition(fields: _Fields) -> Condition:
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


def _fix(fields: _Fields) -> Fix:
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
