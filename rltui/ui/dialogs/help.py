"""The `?` page, written from the screen's own bindings."""

from __future__ import annotations

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content

from rltui.ui.dialogs.sheet import Sheet
from rltui.ui.text import BLANK, HEADING, KEY, line, wrapped
from rltui.ui.widgets.key_bar import key_name

_MOVING = (
    ("↑↓ j k", "Move by a line; the mouse wheel does too"),
    ("^f ^b", "Move by a page, as do PgDn and PgUp; ^d and ^u by half"),
    ("home G", "Go to the start, or to the end"),
    ("tab", "Go to the next pane"),
)


def help_sheet(own: Sequence[Binding], general: Sequence[Binding]) -> Sheet:
    sections = {
        "This screen": [(key_name(binding), binding.tooltip) for binding in own],
        "Moving": _MOVING,
        "Everywhere": [(key_name(binding), binding.tooltip) for binding in general],
    }

    def draw(width: int) -> list[Content]:
        rows: list[Content] = []
        for heading, keys in sections.items():
            rows += [BLANK, line((heading, HEADING))]
            rows += (row for key, text in keys for row in wrapped(text, width, (f"  {key:<8}", KEY)))
        return rows[1:]

    return Sheet("Keys", draw, {"question_mark": ""})
