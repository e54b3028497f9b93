"""Follows a run's steps through the lines that its trainer prints."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rltui.logs.metrics import MetricStore, Place
from rltui.logs.outlines import json_pairs
from rltui.logs.pipes import pipe_pairs
from rltui.logs.prefilter import Trigger

LineKind = Literal["metrics", "evaluation", "value", "values", "postfix", "bar", "begins", "total", "limit", "finished"]
"""See the table in docs/rules.md."""

MAX_BURST = 200
MAX_COUNT = 10**12

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|inf)"
_BOXED = rf"(?:[\w.]+\(\[?)?['\"]?({_NUMBER})"
_PAIR_PATTERNS = {
    "dashes": re.compile(rf"(?:^| - )((?:(?! - ).){{1,200}}?):{_BOXED}\)?(?= - |\s|$)"),
    "dict": re.compile(rf"[{{ ]['\"]([^'\"]{{1,200}})['\"]: {_BOXED}(?=['\"]?[,}})\]])"),
    "cells": re.compile(rf"│ +([A-Za-z][^│\s]{{0,200}}) +│ +({_NUMBER}) +(?=│)"),
    "postfix": re.compile(rf", ([\w/ ]{{1,60}})=({_NUMBER})(?=[,\]])"),
}
_BAR = re.compile(
    r"\| ?(?P<done>\d{1,9})/(?P<of>\d{1,9}) \[[\d:]+<[\d:?]+, +(?:(?P<rate>\d+\.?\d*)(?P<unit>s/it|it/s))?"
)


@dataclass(frozen=True)
class LineFormat:
    kind: LineKind
    triggers: tuple[Trigger, ...]
    pattern: re.Pattern[str]
    pairs: str = ""
    name: str = "{}"
    recognizes: bool = True
    """Whether the line alone shows which trainer wrote it. If not, it is read only once that is known."""


class _Burst(NamedTuple):
    """The records logged while the bar stood at one step."""

    after: int
    step: int
    records: list[int]


class StepTracker:
    def __init__(self) -> None:
        self.store = MetricStore()
        self.step: int | None = None
        self.finished = False
        self.bar_step_seconds: float | None = None
        self._stated_total: int | None = None
        self._limit: int | None = None
        self._bar: tuple[int, int, int] | None = None
        """The last training bar's step and total, and the source that it was in."""
        self._main_bar_total: int | None = None
        self._numbered_in: int | None = None
        """The source in which the trainer numbers its steps itself, if it does."""
        self._first_logged_in: dict[int, int] = {}
        self._current: int | None = None
        """The step that is under way, for trainers that print its metrics over several lines."""
        self._gathered: dict[str, float] = {}
        self._unsaved: dict[str, float] = {}
        self._place = Place()
        self._epoch = 1, 1
        self._burst = _Burst(0, 0, [])
        self._readers: Mapping[LineKind, Callable[[LineFormat, re.Match[str]], None]] = {
            "metrics": self._read_metrics,
            "evaluation": self._read_evaluation,
            "value": self._read_value,
            "values": self._read_values,
            "postfix": self._read_postfix,
            "bar": self._read_bar,
            "begins": self._read_beginning,
            "total": self._read_total,
            "limit": self._read_limit,
            "finished": self._read_finish,
        }

    @property
    def _numbers_its_steps(self) -> bool:
        return self._numbered_in is not None

    @property
    def total(self) -> int | None:
        if self._stated_total and self._limit:
            return min(self._stated_total, self._limit)
        if self._stated_total or not self._bar:
            return self._stated_total
        # Some releases' bars count prompts, not steps.
        counts_steps = not self._numbers_its_steps or abs(self._bar[0] - (self.step or 0)) <= 1
        return self._bar[1] if counts_steps else None

    @property
    def is_over(self) -> bool:
        """Whether the trainer has logged its end, or its last step."""
        total = self.total
        return self.finished or bool(total and self.store.steps and (self.step or 0) >= total)

    def has_use_for(self, form: LineFormat, source: int) -> bool:
        """A bar adds nothing to numbered steps and a stated total in the same file."""
        return not (form.kind == "bar" and self._stated_total and self._numbered_in == source)

    def read(self, form: LineFormat, match: re.Match[str], place: Place) -> bool:
        """Whether the line shows that training moved on."""
        before = self.step, self._current, self._bar and self._bar[0]
        self._place = place
        with suppress(ValueError, TypeError, OverflowError):  # A plug-in's pattern may capture what is no number.
            self._readers[form.kind](form, match)
        if form.kind == "bar":
            return bool(self._bar and self._bar[0] > (before[2] or 0))
        return form.kind == "metrics" or (self.step, self._current) != before[:2]

    def save(self) -> None:
        """Store what has been gathered for the step under way."""
        if self._unsaved:
            if self._current is None:
                self._current = (self.step or 0) + 1
            self.step = self._current
            self.store.add(self.step, self._place, tuple(self._unsaved), list(self._unsaved.values()))
            self._unsaved = {}

    def _begin(self, step: int | None) -> None:
        if self._current is None and step is not None and self._unsaved:
            self._current = max(0, step - 1)
        self.save()
        self._current, self._gathered = step, {}

    def _read_metrics(self, form: LineFormat, match: re.Match[str]) -> None:
        names, values = _pairs(form.pairs, match["pairs"])
        if not names:
            return
        steps = self.store.steps
        if "step" in match.re.groupindex:
            step, self._numbered_in, self._unsaved = _count(match["step"]), self._place.source, {}
        elif self._bar and self._bar[2] == self._place.source:
            step, self._main_bar_total = self._bar[0], self._bar[1]
            self._spread_burst(step)
        else:
            step = steps[-1] + 1 if steps else 1
        # A Ray session holds each line twice: in the worker's log and in the driver's.
        if self._first_logged_in.setdefault(hash((step, match["pairs"])), self._place.source) == self._place.source:
            self.store.add(step, self._place, names, values)
        self.step = step if self._numbers_its_steps or not self._bar else self._bar[0]
        # A trainer may log its last step after it announces the final validation.
        self.finished = self.finished and step >= (self.total or 0)

    def _spread_burst(self, step: int) -> None:
        """Redirected stdout is buffered and the bar isn't, so the lines of many steps can come at once."""
        if step != self._burst.step:
            self._burst = _Burst(self._burst.step, step, [])
        after, _, records = self._burst
        steps = self.store.steps
        if len(records) < min(step - after, MAX_BURST) and records[-1:] != [len(steps)]:
            for number, record in enumerate(records, 1):
                steps[record] = after + (step - after) * number // (len(records) + 1)
            records.append(len(steps))

    def _read_evaluation(self, form: LineFormat, match: re.Match[str]) -> None:
        names, values = _pairs(form.pairs, match["pairs"])
        if names:
            self.store.add(self.step or 0, self._place, names, values)

    def _read_value(self, form: LineFormat, match: re.Match[str]) -> None:
        name = form.name.format(match["name"])
        if name in self._gathered:
            self._begin(None)
        self._gathered[name] = self._unsaved[name] = float(match["value"])

    def _read_values(self, form: LineFormat, match: re.Match[str]) -> None:
        values = dict(zip(*_pairs(form.pairs, match["pairs"]), strict=True))
        self._gathered.update(values)
        self._unsaved.update(values)

    def _read_postfix(self, form: LineFormat, match: re.Match[str]) -> None:
        values = dict(zip(*_pairs(form.pairs, match["pairs"])))
        if not self._numbers_its_steps and values != self._gathered:
            self._gathered, self._unsaved = values, dict(values)

    def _read_bar(self, _: LineFormat, match: re.Match[str]) -> None:
        bar = _BAR.search(match.string)
        if bar is None or self._main_bar_total not in (None, int(bar["of"])):
            return
        step, total = _over_epochs(match, int(bar["done"]), int(bar["of"]))
        if not self._numbers_its_steps and (not self._bar or step != self._bar[0]):
            self._begin(step + 1)
            self.step = step
        self._bar = step, total, self._place.source
        if bar["rate"] and (rate := float(bar["rate"])):
            self.bar_step_seconds = rate if bar["unit"] == "s/it" else 1 / rate

    def _read_beginning(self, _: LineFormat, match: re.Match[str]) -> None:
        if "step" not in match.re.groupindex:
            self._epoch = _count(match["epoch"]), _count(match["epochs"])
            return
        if "total" not in match.re.groupindex:
            self._begin(_count(match["step"]))
            self._numbered_in = self._place.source
            return
        epoch, epochs = self._epoch
        step, total = _count(match["step"]), _count(match["total"])
        self._begin((epoch - 1) * total + step)
        self.step, self._stated_total, self.finished = (epoch - 1) * total + step - 1, epochs * total, False

    def _read_total(self, _: LineFormat, match: re.Match[str]) -> None:
        self._stated_total = _count(match["total"]) or None

    def _read_limit(self, _: LineFormat, match: re.Match[str]) -> None:
        self._limit = _count(match["total"])

    def _read_finish(self, _form: LineFormat, _match: re.Match[str]) -> None:
        self.finished = True


def _count(text: str) -> int:
    if not 0 <= (count := int(text)) < MAX_COUNT:
        raise ValueError(text)
    return count


def _over_epochs(match: re.Match[str], step: int, total: int) -> tuple[int, int]:
    if "epoch" not in match.re.groupindex:
        return step, total
    return max(0, _count(match["epoch"]) - 1) * total + step, _count(match["epochs"]) * total


def _pairs(style: str, text: str) -> tuple[tuple[str, ...], list[float]]:
    if style == "pipes":
        return pipe_pairs(text)
    if style == "json":
        return json_pairs(text)
    if style == "dashes":
        plain = text.replace(":np.float64(", ":").replace(") - ", " - ").rstrip(")") if "(" in text else text
        words = plain.replace(":", " ").split(" ")
        try:
            if words[2::3].count("-") * 3 + 2 == len(words):
                return tuple(words[::3]), list(map(float, words[1::3]))
        except ValueError:
            pass  # A name with a space, or a value such as tensor(0.5), needs the pattern.
    found = _PAIR_PATTERNS[style].findall(text)
    return tuple(name for name, _ in found), [float(value) for _, value in found]
