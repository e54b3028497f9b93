"""How a trainer family writes to the console, and which family wrote a log."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from rltui.logs.steps import LineFormat


@dataclass(frozen=True, eq=False)
class Dialect:
    folder: str
    signs: Mapping[str, Sequence[str]]
    """For each trainer, forks first, text that suggests its log."""
    launch: Sequence[str]
    """Text in the command that starts it."""
    formats: Sequence[LineFormat]
    series: Mapping[str, Sequence[str]]
    phases: Sequence[str]
    program: str | None

    def canonical_names(self, logged: Sequence[str]) -> dict[str, str]:
        found = {name: next(iter(_among(patterns, logged)), None) for name, patterns in self.series.items()}
        return {name: own for name, own in found.items() if own}

    def phase_names(self, logged: Sequence[str]) -> list[str]:
        return [name for name in _among(self.phases, logged) if name not in self.series.get("step_time", ())]


def _among(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    return [n for pattern in patterns for n in names if n == pattern or ("*" in pattern and fnmatchcase(n, pattern))]


class Recognizer:
    """Works out which trainer wrote a log from the signs seen so far."""

    MAX_LOOKS = 200
    OWN_FORMAT_WEIGHT = 10

    def __init__(self, dialects: Sequence[Dialect], trainer: str | None) -> None:
        self._given = trainer
        self._seen: dict[Dialect, set[str]] = {dialect: set() for dialect in dialects}
        self._spoken: set[Dialect] = set()
        self._looks = 0
        self.dialect = next((dialect for dialect in dialects if trainer in dialect.signs), None)
        self.trainer = trainer

    def look_at(self, data: bytes, *, budgeted: bool = True) -> None:
        self._looks += budgeted
        if self._given is None and (self._looks <= self.MAX_LOOKS or not budgeted):
            for dialect, seen in self._seen.items():
                seen.update(sign for signs in dialect.signs.values() for sign in signs if sign.encode() in data)
            self._decide()

    def heard(self, dialect: Dialect) -> None:
        """A line in a format that is this family's alone."""
        if self._given is None and dialect not in self._spoken:
            self._spoken.add(dialect)
            self._decide()

    def _decide(self) -> None:
        scores = {d: len(seen) + self.OWN_FORMAT_WEIGHT * (d in self._spoken) for d, seen in self._seen.items()}
        best = max(scores, key=scores.__getitem__)
        if scores[best]:
            trainers = [name for name, signs in best.signs.items() if not self._seen[best].isdisjoint(signs)]
            self.dialect, self.trainer = best, trainers[0] if trainers else list(best.signs)[-1]
