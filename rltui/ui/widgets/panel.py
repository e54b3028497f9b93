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
    for name, piece in (("border_title", title), ("border_subtitle", note)):
        if piece is not None and (content := line(piece)).markup != (getattr(widget, name) or ""):
            setattr(widget, name, content or None)


def _same(one: Sequence[Content], other: Sequence[Content]) -> bool:
    return len(one) == len(other) and all(map(Content.is_same, one, other))


class Panel(Widget):
    def __init__(self, title: str = "", *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self._draw: Draw = lambda width, height: ()
        self._drawn: dict[tuple[int, int], Sequence[Content]] = {}
        if title:
            set_titles(self, title)

    def show(self, draw: Draw) -> None:
        """Repaints only if that changes something, which keeps keys quick and an idle screen idle."""
        before, self._draw, self._drawn = self._drawn, draw, {}
        width, height = self.size
        if self.styles.height is not None and self.styles.height.is_auto:
            measured = before.get((width, UNLIMITED))
            if measured is None or len(measured) != len(self._lines(width, UNLIMITED)):
                self.refresh(layout=True)
                return
        if height and ((width, height) not in before or not _same(before[width, height], self._lines(width, height))):
            self.refresh()

    def _lines(self, width: int, height: int) -> Sequence[Content]:
        if (width, height) not in self._drawn:
            self._drawn[width, height] = self._draw(width, height) if width > 0 else ()
        return self._drawn[width, height]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width, UNLIMITED))

    def render_line(self, y: int) -> Strip:
        lines = self._lines(*self.size)
        return strip_of(self, lines[y] if y < len(lines) else BLANK)
