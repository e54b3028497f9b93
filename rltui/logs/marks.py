"""What the diagnosis has found out about places in a log, for the view to draw."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rltui.findings import Finding


class Fold(NamedTuple):
    """The lines of one or more errors. Folds never overlap."""

    start: int
    end: int
    summary: str
    """`Traceback, 46 lines: fit → update_actor → backward`; empty for a single line, which doesn't fold."""
    errors: tuple[int, ...]
    """Where each distinct error's own line starts."""
    bystanders: tuple[int, ...] = ()
    """Lines that other processes wrote meanwhile."""
    follow_on: bool = False


@dataclass(frozen=True)
class Marks:
    folds: Sequence[Fold] = ()
    """In order. The scan may still append to it."""
    open_folds: Sequence[Fold] = ()
    """Those in the last lines, which may yet grow."""
    findings: Mapping[int, Finding] = field(default_factory=dict)
    """By the position of the line that each one's card goes under."""
    is_harmless: Callable[[str], bool] = lambda _: False

    def fold_at(self, position: int) -> Fold | None:
        for folds in (self.folds, self.open_folds):
            index = bisect_right(folds, position, key=lambda fold: fold.start)
            if index and position < folds[index - 1].end:
                return folds[index - 1]
        return None

    def next_error(self, position: int, *, backwards: bool) -> int | None:
        stops = list(self.findings)
        for folds in (self.folds, self.open_folds):
            index = bisect_right(folds, position, key=lambda fold: fold.start)
            for fold in folds[max(0, index - 2) : index + 1]:
                stops += [fold.start] if fold.follow_on else fold.errors
        if backwards:
            return max((stop for stop in stops if stop < position), default=None)
        return min((stop for stop in stops if stop > position), default=None)
