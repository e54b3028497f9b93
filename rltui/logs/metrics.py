"""Step metrics, stored as packed floats: one table for each set of names that the trainer logs together."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import NamedTuple

MAX_TABLES = 2000


class Place(NamedTuple):
    """Where a line is: in the merged log, and by source and line number."""

    position: int = 0
    source: int = 0
    number: int = 1


class Series(NamedTuple):
    steps: Sequence[int]
    values: Sequence[float]
    """May hold NaN and infinities."""


@dataclass(frozen=True)
class Summary:
    count: int
    last: float
    min: float
    max: float
    """Like `min`, it ignores NaN unless nothing else was logged."""


class _Table:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.records = array("q")
        self.values = array("d")

    def column(self, index: int, first: int, end: int) -> tuple[Sequence[int], Sequence[float]]:
        """The record numbers from `first` to before `end`, and their values."""
        low, high, width = bisect_left(self.records, first), bisect_left(self.records, end), len(self.names)
        return self.records[low:high], self.values[low * width + index : high * width : width]


class MetricStore:
    """Only grows, so a `Metrics` can share it with the thread that adds to it."""

    def __init__(self) -> None:
        self.steps = array("q")
        self.positions = array("q")
        self.line_numbers = array("q")
        self.tables: dict[tuple[str, ...], _Table] = {}
        self.columns: dict[str, list[tuple[_Table, int]]] = {}

    def add(self, step: int, place: Place, names: tuple[str, ...], values: list[float]) -> None:
        table = self.tables.get(names)
        if table is None:
            if len(self.tables) >= MAX_TABLES:
                return
            table = self.tables[names] = _Table(names)
            for name, index in {name: index for index, name in enumerate(names)}.items():
                self.columns.setdefault(name, []).append((table, index))
        table.values.fromlist(values)
        table.records.append(len(self.steps))
        self.positions.append(place.position)
        self.line_numbers.append(place.number)
        self.steps.append(step)


@dataclass(frozen=True)
class Metrics:
    """The first `count` records of a store. A record is one logged line of metrics."""

    store: MetricStore = field(default_factory=MetricStore)
    count: int = 0
    names: tuple[str, ...] = ()
    canonical: Mapping[str, str] = field(default_factory=dict)
    """This trainer's names for those it logs of `reward`, `length`, `entropy`, `kl`, `grad_norm`, `step_time`,
    `loss`, `validation`, `max_length`, `prompt_length`, `max_prompt_length` and the others in docs/tail.md."""

    def series(self, name: str, last: int | None = None) -> Series:
        """By its own or its canonical name; empty if never logged. `last` looks only at that many records."""
        columns = self._columns(name, 0 if last is None else self.count - last)
        records: Sequence[int]
        values: Sequence[float]
        if len(columns) == 1:
            records, values = columns[0]
        else:
            by_record: dict[int, float] = {}
            for column in columns:
                by_record.update(zip(*column))
            records = sorted(by_record)
            values = [by_record[record] for record in records]
        return Series([self.store.steps[record] for record in records], values)

    def summary(self, name: str) -> Summary | None:
        columns = self._columns(name, 0)
        if not columns:
            return None
        last = max(columns, key=lambda column: column[0][-1])[1][-1]
        numbers = [[v for v in values if not isnan(v)] if isnan(sum(values)) else values for _, values in columns]
        low = min((min(values) for values in numbers if values), default=last)
        high = max((max(values) for values in numbers if values), default=last)
        return Summary(sum(len(values) for _, values in columns), last, low, high)

    def record(self, number: int) -> tuple[int, dict[str, float]]:
        """Its step and values."""
        for table in list(self.store.tables.values()):
            row, width = bisect_left(table.records, number), len(table.names)
            if row < len(table.records) and table.records[row] == number:
                values = table.values[row * width : (row + 1) * width]
                return self.store.steps[number], dict(zip(table.names, values))
        raise IndexError(number)

    def _columns(self, name: str, first: int) -> list[tuple[Sequence[int], Sequence[float]]]:
        places = self.store.columns.get(self.canonical.get(name, name), ())
        columns = (table.column(index, first, self.count) for table, index in tuple(places))
        return [column for column in columns if column[0]]
