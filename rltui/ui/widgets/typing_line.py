"""A labelled field that appears for a search or an edit, as vim's command line does."""

from __future__ import annotations

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from rltui.ui.text import KEY, clipped_left, line
from rltui.ui.widgets.field import InputField


class TypingLine(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "accept", priority=True),
        Binding("escape", "cancel", "cancel"),
        Binding("tab,shift+tab,down,up", "accept", show=False),
    ]

    def __init__(
        self,
        *,
        changed: Callable[[str], object],
        accepted: Callable[[str], bool],
        cancelled: Callable[[], object],
    ) -> None:
        """It stays open, with the text as typed, when `accepted` answers False."""
        super().__init__()
        self._changed, self._accepted, self._cancelled = changed, accepted, cancelled
        self._label, self._field = Static(), InputField()
        self._opener: Widget | None = None
        self.display = False

    def compose(self) -> ComposeResult:
        yield from (self._label, self._field)

    def open(self, label: str, value: str = "", *, placeholder: str = "", secret: bool = False) -> None:
        self._opener = self.screen.focused
        self._label.update(clipped_left(line((label, KEY)), self.screen.size.width - 20))
        self._field.placeholder, self._field.password = placeholder, secret
        with self.prevent(InputField.Changed):
            self._field.value = value
        self._field.select_all()
        self.display = True
        self.screen.set_focus(self._field)

    def _close(self) -> None:
        self.display = False
        if self._field.has_focus:
            self.screen.set_focus(self._opener)

    def settle(self) -> bool:
        """Accepts what is typed, if anything is. False if it was refused."""
        if self.display and self._accepted(self._field.value):
            self._close()
        return not self.display

    def on_input_changed(self, event: InputField.Changed) -> None:
        event.stop()
        if self.display:
            self._changed(self._field.value)

    def on_descendant_blur(self) -> None:
        if self.screen.focused not in (self._field, None) and not self.settle():
            self.screen.set_focus(self._field)

    def action_accept(self) -> None:
        self.settle()

    def action_cancel(self) -> None:
        self._close()
        self._cancelled()
