"""A unified diff."""

from __future__ import annotations

from textual.content import Content

from rltui.ui.text import ACCENT, BOLD, ERROR, GOOD, MUTED, line

_STYLES = {"+++": BOLD, "---": BOLD, "@@": ACCENT, "+": GOOD, "-": ERROR}


def diff_lines(diff: str, width: int) -> list[Content]:
    rows = []
    for text in diff.rstrip("\n").split("\n"):
        style = next((style for start, style in _STYLES.items() if text.startswith(start)), MUTED)
        whole = line((text, style))
        first, *rest = whole[1:].fold(width - 1)
        rows += [whole[:1] + first, *(row.pad_left(1) for row in rest)]
    return rows
