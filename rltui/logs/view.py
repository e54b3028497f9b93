"""Rows for a screen, read on demand around a byte position. It needs no index, so it works before any scan."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from rltui.findings import Finding
from rltui.logs.line import as_shown
from rltui.logs.marks import Fold, Marks
from rltui.logs.pages import Pages, RawLine

DRIVER = "driver"
"""The actor of lines that have no prefix."""
MAX_ROW_CHARACTERS = 4096
MAX_LINES_EXAMINED = 20_000
"""For one call, so that a filter that matches nothing nearby can't freeze the screen."""

Kind = Literal["plain", "harmless", "traceback", "error", "follow-on", "fold"]


class Row(NamedTuple):
    position: int
    """Where its line starts. It stays valid until `LineView.restarts` changes."""
    end: int
    """Pass it to `rows_after` for the next row."""
    text: str
    """Printable: no escapes, tabs or prefixes, and only the last redraw of a progress bar."""
    actor: str
    rank: int | None
    kind: Kind
    fold: int | None = None
    """The fold that it heads or lies in; put this in `Filter.unfolded` to open it."""
    finding: Finding | None = None
    """The card that goes under it."""


@dataclass(frozen=True)
class Filter:
    actor: str | None = None
    unfolded: Collection[int] = frozenset()


EVERYTHING = Filter()


class LineView:
    """Safe to use from any thread. Over SSH a call may wait for the network, and gives no rows while it is down."""

    def __init__(self, pages: Pages, marks: Callable[[], Marks]) -> None:
        self._pages, self._marks = pages, marks

    @property
    def end(self) -> int:
        """The position after the last byte; the first is 0."""
        return self._pages.log.size

    @property
    def restarts(self) -> int:
        """Changes when the log was truncated or replaced, which voids every position."""
        return self._pages.log.restarts

    def rows_after(self, position: int, count: int, only: Filter = EVERYTHING) -> list[Row]:
        """From the row that holds `position` onward."""
        return list(islice(self._rows(self._pages.lines_from(position, _name_to_find(only)), only), count))

    def rows_before(self, position: int, count: int, only: Filter = EVERYTHING) -> list[Row]:
        """The rows that start before `position`, in order. `rows_before(view.end, n)` is the last page."""
        return list(islice(self._rows(self._pages.lines_before(position, _name_to_find(only)), only), count))[::-1]

    def next_error(self, position: int, *, backwards: bool = False) -> int | None:
        """The nearest error, or line with a card, that the scan has met so far."""
        return self._marks().next_error(position, backwards=backwards)

    def search(
        self,
        text: str,
        position: int,
        *,
        backwards: bool = False,
        only: Filter = EVERYTHING,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> Row | None:
        """The first row from `position` on (or before it) that holds `text`; unfold its `fold` to show it.

        Case matters only if `text` has a capital. It may read the whole log, so call it from a thread.
        """
        any_case = text == text.lower()
        # Colours may lie between the words, so the bytes are searched for one word only.
        word = max((word.encode() for word in text.split()), key=len, default=b"")
        for raw in self._pages.lines_holding(word, position, backwards=backwards, cancelled=cancelled):
            line = as_shown(raw.data)
            actor = line.actor or raw.actor or DRIVER
            shown = f"{actor} {line.text.expandtabs()}"
            if text in (shown.lower() if any_case else shown) and only.actor in (None, actor):
                marks = self._marks()
                return _row(raw, marks, marks.fold_at(raw.position))
        return None

    def _rows(self, lines: Iterator[RawLine], only: Filter) -> Iterator[Row]:
        rows = islice(self._unfolded_rows(lines, only), MAX_LINES_EXAMINED)
        return (row for row in rows if only.actor in (None, row.actor))

    def _unfolded_rows(self, lines: Iterator[RawLine], only: Filter) -> Iterator[Row]:
        marks = self._marks()
        fold = closed = None
        for raw in lines:
            if not (fold and fold.start <= raw.position < fold.end):
                fold = marks.fold_at(raw.position)
                closed = fold if fold and _is_closed(fold, marks, only) else None
            if closed and raw.position != closed.start and not _stays_visible(raw.position, closed, marks):
                continue
            row = _row(raw, marks, fold)
            if closed and raw.position == closed.start:
                row = row._replace(text=closed.summary, kind="fold")
            yield row


def _name_to_find(only: Filter) -> str | None:
    return None if only.actor in (DRIVER, "worker") else only.actor


def _is_closed(fold: Fold, marks: Marks, only: Filter) -> bool:
    return bool(fold.summary) and fold.start not in only.unfolded and not _stays_visible(fold.start, fold, marks)


def _stays_visible(position: int, fold: Fold, marks: Marks) -> bool:
    return position in marks.findings or position in fold.bystanders or (not fold.follow_on and position in fold.errors)


def _visible_part(data: bytes) -> bytes:
    most = 2 * MAX_ROW_CHARACTERS
    if len(data) <= most:
        return data
    last_redraw = data.rstrip().rfind(b"\r")
    return data[:most] + (data[last_redraw : last_redraw + most] if last_redraw >= 0 else b"")


def _row(raw: RawLine, marks: Marks, fold: Fold | None) -> Row:
    line = as_shown(_visible_part(raw.data))
    text = line.text[:MAX_ROW_CHARACTERS].expandtabs()
    if line.repeats > 1:
        text += f" [repeated {line.repeats - 1}x]"
    finding = marks.findings.get(raw.position)
    if fold and raw.position in fold.bystanders:
        fold = None
    kind: Kind
    if finding and finding.severity == "error":
        kind = "error"
    elif fold:
        kind = "follow-on" if fold.follow_on else "error" if raw.position in fold.errors else "traceback"
    else:
        kind = "harmless" if marks.is_harmless(text) else "plain"
    foldable = fold.start if fold and fold.summary else None
    return Row(raw.position, raw.end, text, line.actor or raw.actor or DRIVER, line.rank, kind, foldable, finding)
