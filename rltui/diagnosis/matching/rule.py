"""A known error, and how it is matched. docs/rules.md describes the files that these come from."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from rltui.diagnosis.matching.phases import Phases
from rltui.findings import Category, Fix
from rltui.logs.errors import Frame, Raised
from rltui.logs.patterns import Pattern, squeezed, without_layout
from rltui.workload.estimate import PhaseName

RuleRole = Literal["cause", "warning", "follow-on", "summary", "harmless"]


@dataclass
class Evidence:
    """One exception, or one bare line, as a rule sees it."""

    raised: Raised
    tasks: Sequence[str] = ()
    read_before: Callable[[], str] = str
    phases: Phases = field(default_factory=Phases)

    def __post_init__(self) -> None:
        self.message = self.raised.message
        self.squeezed = squeezed(self.message)
        self.stack = without_layout("\n".join([*self.tasks, *map(_describe, self.raised.frames)]))

    @cached_property
    def phase(self) -> PhaseName | None:
        return self.phases.of(self.raised.frames, self.tasks)

    @cached_property
    def before(self) -> str:
        return self.read_before()


def _describe(frame: Frame) -> str:
    return f"{frame.path} in {frame.function}: {frame.code}"


@dataclass(frozen=True)
class Condition:
    """All of its parts must hold."""

    exceptions: tuple[str, ...] = ()
    text: Pattern | None = None
    is_line: bool = False
    """Whether `text` also matches a line that is no exception."""
    frames: tuple[str, ...] = ()
    phases: tuple[PhaseName, ...] = ()
    before: Pattern | None = None

    @cached_property
    def specificity(self) -> tuple[bool, int, int]:
        context = len(self.frames) + bool(self.phases) + bool(self.before)
        return self.text is not None, context, (self.text.weight if self.text else 0) + bool(self.exceptions)

    def accepts(self, exception: str) -> bool:
        if not self.exceptions:
            return bool(exception) or self.is_line
        return f".{exception}".endswith(self._dotted_exceptions)

    @cached_property
    def _dotted_exceptions(self) -> tuple[str, ...]:
        return tuple(f".{name}" for name in self.exceptions)

    @cached_property
    def _frames(self) -> tuple[str, ...]:
        return tuple(map(without_layout, self.frames))

    def may_hold(self, squeezed_text: str, stack: str) -> bool:
        return (not self.text or self.text.may_match(squeezed_text)) and all(part in stack for part in self._frames)

    def captures(self, evidence: Evidence) -> dict[str, str] | None:
        """For evidence that it `accepts` and `may_hold` for. None when it doesn't match after all."""
        found = _fullest(self.text, lambda regex: self._search(regex, evidence.message)) if self.text else {}
        if found is None or (self.phases and evidence.phase not in self.phases):
            return None
        if not self.before:
            return found
        if not self.before.may_match(squeezed(evidence.before)):
            return None
        earlier = _fullest(self.before, lambda regex: [None, *regex.finditer(evidence.before)][-1])
        return None if earlier is None else {**found, **earlier}

    def _search(self, regex: re.Pattern[str], message: str) -> re.Match[str] | None:
        first, _, rest = message.partition("\n")
        match = regex.search(first if self.is_line else message)
        # A line may have been wrapped, between words or inside one.
        for glue in (" ", "") if rest else ():
            match = match or regex.search(message.replace("\n", glue))
        # What lies wholly in later lines may be another process's output, which a line rule must not claim.
        return None if match and self.is_line and match.start() >= len(first) else match


def _fullest(pattern: Pattern, search: Callable[[re.Pattern[str]], re.Match[str] | None]) -> dict[str, str] | None:
    """An optional capture may be missed for its quotes alone, so a match that lacks one isn't the last word."""
    best = None
    for match in filter(None, map(search, pattern.regexes())):
        found = pattern.captures(match)
        if best is None or len(found) > len(best):
            best = found
        if len(best) == len(pattern.names):
            break
    return best


@dataclass(frozen=True)
class RuleFix:
    template: Fix
    trainers: tuple[str, ...] = ()
    """Empty for all."""


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    category: Category
    conditions: tuple[Condition, ...]
    """Any one is enough."""
    title: str
    cause: str
    role: RuleRole = "cause"
    transient: bool = False
    ends_job: bool = False
    fallback: bool = False
    trainers: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    fixes: tuple[RuleFix, ...] = ()
    sources: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Match:
    rule: Rule
    strength: tuple[object, ...]
    captures: Mapping[str, str] = field(default_factory=dict)
