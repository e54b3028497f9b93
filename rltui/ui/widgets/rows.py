"""Scrolling text and lists that draw only their visible lines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from rltui.ui.text import ACCENT, BLANK, CURSOR, HEADING, MUTED, line, padded
from rltui.ui.widgets.panel import set_titles, strip_of

T = TypeVar("T")

MOVEMENT: list[BindingType] = [
    Binding("down,j", "move(1)", show=False),
    Binding("up,k", "move(-1)", show=False),
    Binding("pagedown,ctrl+f", "page(1)", show=False),
    Binding("pageup,ctrl+b", "page(-1)", show=False),
    Binding("ctrl+d", "page(0.5)", show=False),
    Binding("ctrl+u", "page(-0.5)", show=False),
    Binding("home", "edge(-1)", show=False),
    Binding("end,G", "edge(1)", show=False),
]


class Page(ScrollView, can_focus=True):
    """Text that is wrapped for the width, and scrolls."""

    BINDINGS: ClassVar[list[BindingType]] = MOVEMENT

    def __init__(self, draw: Callable[[int], Sequence[Content]], *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self._draw = draw
        self._drawn: dict[int, Sequence[Content]] = {}

    def show(self, draw: Callable[[int], Sequence[Content]]) -> None:
        self._draw, self._drawn = draw, {}
        self.on_resize()
        self.refresh()

    def _lines(self, width: int) -> Sequence[Content]:
        if width not in self._drawn:
            self._drawn[width] = self._draw(width) if width > 0 else ()
        return self._drawn[width]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width))

    def on_resize(self) -> None:
        self.virtual_size = Size(0, len(self._lines(self.scrollable_content_region.width)))

    def render_line(self, y: int) -> Strip:
        lines = self._lines(self.scrollable_content_region.width)
        y += self.scroll_offset.y
        return strip_of(self, lines[y] if y < len(lines) else BLANK)

    def action_move(self, lines: int) -> None:
        self.scroll_relative(y=lines, animate=False)

    def action_page(self, pages: float) -> None:
        self.action_move(int(pages * self.size.height))

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * self.virtual_size.height)


@dataclass(frozen=True)
class ListRow(Generic[T]):
    value: T
    draw: Callable[[int], Content]


class RowList(ScrollView, Generic[T], can_focus=True):
    """One line per row, with a cursor. A `str` among the rows is a heading, which the cursor skips."""

    BINDINGS: ClassVar[list[BindingType]] = MOVEMENT

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self, title: str = "", *, empty: str = "", id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._rows: Sequence[ListRow[T] | str] = ()
        self._cursor: int | None = None
        self.empty = empty
        if title:
            set_titles(self, title)

    @property
    def current(self) -> T | None:
        row = None if self._cursor is None else self._rows[self._cursor]
        return row.value if isinstance(row, ListRow) else None

    def show(self, rows: Sequence[ListRow[T] | str], select: T | None = None) -> None:
        """The cursor stays on its value, or else near its place."""
        wanted, place = self.current if select is None else select, self._cursor or 0
        self._rows = rows
        self.virtual_size = Size(0, len(rows))
        stops = self._stops()
        same = [index for index in stops if isinstance(row := rows[index], ListRow) and row.value == wanted]
        cursor = min(same or stops, key=lambda index: abs(index - place), default=None)
        if cursor != self._cursor or not same:
            self._place(cursor)
        self.refresh()

    def _stops(self) -> list[int]:
        return [index for index, row in enumerate(self._rows) if isinstance(row, ListRow)]

    def _place(self, cursor: int | None) -> None:
        self._cursor = cursor
        self._reveal()
        self.refresh()
        self.post_message(self.Moved())

    def _reveal(self) -> None:
        if self._cursor is not None and self.size.height:
            margin = 1 if self.size.height > 3 else 0
            around = Region(0, max(self._cursor - margin, 0), 1, 1 + 2 * margin)
            self.scroll_to_region(around, animate=False, immediate=True, force=True, x_axis=False)

    def on_resize(self) -> None:
        self._reveal()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(len(self._rows), 1)

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        if index >= len(self._rows):
            return strip_of(self, line((f" {self.empty}", MUTED)) if index == 0 else BLANK)
        row, width = self._rows[index], self.scrollable_content_region.width
        if isinstance(row, str):
            return strip_of(self, line((f" {row}", HEADING)))
        if index != self._cursor:
            return strip_of(self, row.draw(width - 3).pad_left(2))
        return strip_of(self, padded(line(("› ", ACCENT), row.draw(width - 3)), width).stylize(CURSOR))

    def action_move(self, rows: int) -> None:
        if self._cursor is not None:
            stops = self._stops()
            self._place(stops[max(0, min(stops.index(self._cursor) + rows, len(stops) - 1))])

    def action_page(self, pages: float) -> None:
        self.action_move(int(pages * self.size.height))

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * len(self._rows))

    def action_choose(self) -> None:
        if self._cursor is not None:
            self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index = -1 if offset is None else offset.y + self.scroll_offset.y
        if index == self._cursor:
            self.action_choose()
        elif index in self._stops():
            self._place(index)
