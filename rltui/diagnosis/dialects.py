"""How each trainer family writes to the console, from the `metrics.yaml` in its folder."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rltui.diagnosis.yaml_lines import load_yaml
from rltui.logs.patterns import Pattern
from rltui.logs.prefilter import Trigger
from rltui.logs.steps import LineFormat


@dataclass(frozen=True, eq=False)
class Dialect:
    folder: Path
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


@cache
def all_dialects() -> tuple[Dialect, ...]:
    # The folders are found without importing the trainers, which reading a log has no other need of.
    specs = (find_spec(module) for module in sorted({point.module for point in entry_points(group="rltui.trainers")}))
    folders = (Path(folder) for spec in specs if spec for folder in spec.submodule_search_locations or ())
    return tuple(_read(folder) for folder in folders if (folder / "metrics.yaml").is_file())


def _read(folder: Path) -> Dialect:
    data = load_yaml((folder / "metrics.yaml").read_bytes())
    formats = [_line_format(entry) for entry in data["lines"]]
    return Dialect(
        folder, data["trainers"], data["launch"], formats, data["series"], data.get("phases", ()), data.get("program")
    )


def _line_format(entry: Mapping[str, Any]) -> LineFormat:
    literals = entry.get("literal") or Pattern(entry["pattern"]).literals
    narrowed = entry["trigger"].encode() if "trigger" in entry else None
    return LineFormat(
        entry["kind"],
        tuple(Trigger(text.encode(), narrowed) for text in ([literals] if isinstance(literals, str) else literals)),
        re.compile(entry["pattern"]),
        **{option: entry[option] for option in ("pairs", "name", "recognizes") if option in entry},
    )


class Recognizer:
    """Works out which trainer wrote a log from the signs seen so far."""

    MAX_LOOKS = 200
    OWN_FORMAT_WEIGHT = 10

    def __init__(self, trainer: str | None) -> None:
        self._given = trainer
        self._seen: dict[Dialect, set[str]] = {dialect: set() for dialect in all_dialects()}
        self._spoken: set[Dialect] = set()
        self._looks = 0
        self.dialect = next((dialect for dialect in all_dialects() if trainer in dialect.signs), None)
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
