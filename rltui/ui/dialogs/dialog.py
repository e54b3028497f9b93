"""The frame that all dialogs share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from rltui.ui.text import Piece
from rltui.ui.widgets.key_bar import KeyBar
from rltui.ui.widgets.panel import set_titles

T = TypeVar("T")
TALLEST = 46


class Dialog(ModalScreen[T | None]):
    """Answers None when it is closed without a choice."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "close", "close"),
        Binding("q", "close", show=False),
    ]
    FIXED_LINES: ClassVar[int] = 4
    """The height of everything but the part that scrolls."""

    def __init__(self, heading: Piece, *, wide: bool = False) -> None:
        super().__init__(classes="wide" if wide else None)
        self._heading = heading

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as frame:
            set_titles(frame, self._heading)
            yield from self.body()
            yield KeyBar()

    def on_resize(self) -> None:
        for scrolling in self.query("#dialog > ScrollView"):
            scrolling.styles.max_height = max(min(self.size.height, TALLEST) - self.FIXED_LINES, 1)

    def action_close(self) -> None:
        self.dismiss(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss(None)
