"""The log. It holds only the rows around its cursor, so the log's size doesn't matter."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from rltui.findings import Finding
from rltui.logs.view import Filter, LineView, Row
from rltui.ui.background import off_thread
from rltui.ui.drawing.findings import card
from rltui.ui.monitor.log_rows import log_line
from rltui.ui.text import ACCENT, BLANK, CURSOR, MUTED, line, padded
from rltui.ui.widgets.panel import set_titles, strip_of
from rltui.ui.widgets.rows import MOVEMENT

WIDEST_CARD = 110


@dataclass(frozen=True)
class ScrollPosition:
    cursor: int | None = None
    """The position of the cursor's row; None follows the end."""
    above: int = 0
    """The screen lines wanted above it."""
    only: Filter = Filter()  # noqa: RUF009 (it is frozen)


Step = Callable[[ScrollPosition], ScrollPosition]


class _Line(NamedTuple):
    row: Row
    card: Content | None = None


class LogPane(Widget, can_focus=True):
    """Reading may wait for the network, so each move is queued as a Step and taken on a thread."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *MOVEMENT,
        Binding("right,l", "sideways(1)", show=False),
        Binding("left,h", "sideways(-1)", show=False),
        Binding("0", "sideways(-1000)", show=False),
    ]

    class Changed(Message):
        pass

    def __init__(self, view: LineView) -> None:
        super().__init__(id="log")
        self.view = view
        self.place = ScrollPosition()
        self.current: Row | None = None
        self.sought = ""
        self.waiting_for = ""
        self._left = 0
        self._restarts = 0
        self._lines: list[_Line] = []
        self._steps: list[Step] = []
        self._wake, self._taken = asyncio.Event(), asyncio.Event()

    @property
    def following(self) -> bool:
        return self.place.cursor is None

    @property
    def finding(self) -> Finding | None:
        """Of the cards in view, the one nearest the cursor."""
        here = self.current.position if self.current else 0
        cards = [shown.row for shown in self._lines if shown.card]
        return min(cards, key=lambda row: abs(row.position - here)).finding if cards else None

    def on_mount(self) -> None:
        self.auto_links = False
        self.run_worker(self._take_steps())

    def on_resize(self) -> None:
        self.reread()

    def reread(self) -> None:
        self._wake.set()

    def take(self, step: Step) -> None:
        self._steps.append(step)
        self._taken.clear()
        self._wake.set()
        self.call_later(self._hold_the_next_key)

    async def _hold_the_next_key(self) -> None:
        """It may act on the row that this step leads to. A slow link doesn't hold it for long."""
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(self._taken.wait(), 0.5)

    async def _take_steps(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            if self.size.height:
                steps, self._steps = self._steps, []
                self._lay_out(*await off_thread(partial(self._read, steps, self.size.height)))
            if not self._steps:
                self._taken.set()

    def _read(self, steps: list[Step], height: int) -> tuple[ScrollPosition, list[Row], int, int]:
        """The new place, the rows around it, which of them is the cursor's, and the log's size."""
        place = self.place
        if self._restarts != self.view.restarts:
            self._restarts, place = self.view.restarts, ScrollPosition(only=Filter(place.only.actor))
        for step in steps:
            place = step(place)
        end = self.view.end
        after = [] if place.cursor is None else self.view.rows_after(place.cursor, height + 1, place.only)
        before = self.view.rows_before(after[0].position if after else place.cursor or end, height, place.only)
        return place, before + after, len(before) - (not after), end

    def _lay_out(self, place: ScrollPosition, rows: list[Row], cursor: int, end: int) -> None:
        height = self.size.height
        blocks = [[_Line(row), *(_Line(row, text) for text in self._card(row))] for row in rows]
        lines = [shown for block in blocks for shown in block]
        at = sum(map(len, blocks[:cursor]))
        room = height - len(blocks[cursor]) if rows else 0
        above = room if place.cursor is None else max(0, min(place.above, room))
        top = max(0, min(at - above, len(lines) - height))
        self.place = replace(place, above=at - top)
        # While a connection is down there are no rows, and the last page is worth more than a blank one.
        if rows or place.only.actor or not end:
            self.current, self._lines = rows[cursor] if rows else None, lines[top : top + height]
        share = f"{self.current.end / end:.0%}" if self.current and end else ""
        title = line("Log", (f"  {place.only.actor or 'all actors'}", ACCENT if place.only.actor else MUTED))
        set_titles(self, title, ("following" if self.following else share, MUTED))
        self.refresh()
        self.post_message(self.Changed())

    def _card(self, row: Row) -> list[Content]:
        width, height = self.size
        if row.finding is None or width < 24 or height < 6:
            return []
        return card(row.finding, min(width - 2, WIDEST_CARD), max(height - 4, 5))

    def render_line(self, y: int) -> Strip:
        if y >= len(self._lines):
            return strip_of(self, line((f" {self.waiting_for}", MUTED)) if y == 0 else BLANK)
        row, card_line = self._lines[y]
        if card_line:
            return strip_of(self, card_line.pad_left(1))
        text = log_line(row, self.size.width, left=self._left, query=self.sought, name_actor=not self.place.only.actor)
        if row == self.current and not self.following:
            return strip_of(self, padded(line(("›", ACCENT), text), self.size.width).stylize_before(CURSOR))
        return strip_of(self, text.pad_left(1))

    def _moved(self, count: int, scrolls: bool, place: ScrollPosition) -> ScrollPosition:
        here = place.cursor
        if here is None:
            last = self.view.rows_before(self.view.end, 1, place.only)
            if count > 0 or not last:
                return place
            here = last[0].position
        if count < 0:
            passed = self.view.rows_before(here, -count, place.only)
            target = passed[0].position if passed else here
        elif len(rows := self.view.rows_after(here, count + 1, place.only)) > 1:
            passed, target = rows[:-1], rows[-1].position
        else:
            return replace(place, cursor=None)
        lines = 0 if scrolls else sum(1 + len(self._card(row)) for row in passed)
        return replace(place, cursor=target, above=place.above + (lines if count > 0 else -lines))

    def action_move(self, count: int) -> None:
        self.take(partial(self._moved, count, False))

    def action_page(self, pages: float) -> None:
        self.take(partial(self._moved, int(pages * (self.size.height - 1)), True))

    def action_edge(self, direction: int) -> None:
        self.take(lambda place: replace(place, cursor=None if direction > 0 else 0, above=0))

    def action_sideways(self, steps: int) -> None:
        longest = max((len(shown.row.text) for shown in self._lines), default=0)
        self._left = max(0, min(self._left + steps * (self.size.width // 2), longest - self.size.width // 2))
        self.refresh()

    def jump(self, position: int, unfold: int | None = None, column: int = 0) -> None:
        def step(place: ScrollPosition) -> ScrollPosition:
            unfolded = place.only.unfolded if unfold is None else {*place.only.unfolded, unfold}
            return ScrollPosition(position, self.size.height // 3, replace(place.only, unfolded=unfolded))

        self._left = column - self.size.width // 3 if column > self.size.width - 40 > 0 else 0
        self.take(step)

    def show_only(self, actor: str | None) -> None:
        self.take(lambda place: replace(place, only=replace(place.only, actor=actor)))

    def toggle_fold(self, fold: int) -> None:
        def step(place: ScrollPosition) -> ScrollPosition:
            unfolded = frozenset(place.only.unfolded) ^ {fold}
            return ScrollPosition(fold, min(place.above, self.size.height // 3), replace(place.only, unfolded=unfolded))

        self.take(step)

    def toggle_following(self) -> None:
        here = self.current.position if self.current else None
        self.take(lambda place: replace(place, cursor=here if place.cursor is None else None))

    def on_mouse_scroll_up(self) -> None:
        self.take(partial(self._moved, -3, True))

    def on_mouse_scroll_down(self) -> None:
        self.take(partial(self._moved, 3, True))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y >= len(self._lines) or self._lines[offset.y].card:
            return
        row, above = self._lines[offset.y].row, offset.y
        self.take(lambda place: replace(place, cursor=row.position, above=above))
        if row.fold is not None and row.fold == row.position:
            self.toggle_fold(row.fold)
