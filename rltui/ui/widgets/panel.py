"""A box whose lines are drawn for the size that it has."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from rltui.ui.text import BLANK, Piece, line, padded

Draw = Callable[[int, int], Sequence[Content]]
"""From a width and a height to lines."""

UNLIMITED = 10_000


def strip_of(widget: Widget, content: Content) -> Strip:
    width = widget.scrollable_content_region.width
    return Strip(padded(content, width).render_segments(widget.visual_style), width)


def set_titles(widget: Widget, title: Piece | None = None, note: Piece | None = None) -> None:
    """Border titles given as `str` would be parsed as markup."""
    if title is not None:
        widget.border_title = line(title)
    if note is not None:
        widget.border_subtitle = line(note) or None


class Panel(Widget):
    def __init__(self, title: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._draw: Draw = lambda width, height: ()
        self._drawn: dict[tuple[int, int], Sequence[Content]] = {}
        if title:
            set_titles(self, title)

    def show(self, draw: Draw) -> None:
        before, self._draw, self._drawn = self._drawn, draw, {}
        sized_by_content = self.styles.height is not None and self.styles.height.is_auto
        unlimited = (self.size.width, UNLIMITED)
        grew = sized_by_content and (unlimited not in before or len(self._lines(*unlimited)) != len(before[unlimited]))
        self.refresh(layout=grew)

    def _lines(self, width: int, height: int) -> Sequence[Content]:
        if (width, height) not in self._drawn:
            self._drawn[width, height] = self._draw(width, height) if width > 0 else ()
        return self._drawn[width, height]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width, UNLIMITED))

    def render_line(self, y: int) -> Strip:
        lines = self._lines(*self.size)
        return strip_of(self, lines[y] if y < len(lines) else BLANK)
