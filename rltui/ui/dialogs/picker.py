"""Choose one of a list, narrowing it by typing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget

from rltui.ui.dialogs.dialog import Dialog
from rltui.ui.text import MUTED, clipped, line, spread
from rltui.ui.widgets.field import InputField, matches
from rltui.ui.widgets.rows import ListRow, RowList


def _option(name: str, note: str, width: int) -> Content:
    label = line(name)
    return spread(label, clipped(line((note, MUTED)), width - label.cell_length - 2), width)


class Picker(Dialog[str]):
    """`options` gives each name a note. With `other`, which is the note for it, any typed text can be chosen too."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "choose", priority=True),
        Binding("down", "move(1)", "move", key_display="↑↓"),
        Binding("up", "move(-1)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("pageup", "move(-10)", show=False),
    ]
    FIXED_LINES = 6

    def __init__(self, heading: str, options: Mapping[str, str], current: str | None = None, other: str = "") -> None:
        super().__init__(heading)
        self._options, self._current, self._other = options, current, other
        self._list: RowList[str] = RowList(empty="Nothing matches.")
        self._list.can_focus = False

    def body(self) -> Iterable[Widget]:
        yield InputField(placeholder=f"type to search, or {self._other}" if self._other else "type to search")
        yield self._list

    def on_mount(self) -> None:
        self._narrow("")

    def on_input_changed(self, event: InputField.Changed) -> None:
        self._narrow(event.value.strip())

    def _narrow(self, query: str) -> None:
        found = [name for name in self._options if matches(query, name)]
        found.sort(key=lambda name: (not name.lower().startswith(query.lower()), query.lower() not in name.lower()))
        options = {name: self._options[name] for name in found}
        if query and self._other:
            options.setdefault(query, "as typed")
        rows = [ListRow(name, partial(_option, name, note)) for name, note in options.items()]
        self._list.show(rows, select=next(iter(options), None) if query else self._current)

    def action_move(self, rows: int) -> None:
        self._list.action_move(rows)

    def action_choose(self) -> None:
        self._list.action_choose()

    def on_row_list_chosen(self) -> None:
        self.dismiss(self._list.current)
