"""The batch-split tree."""

from __future__ import annotations

from textual.content import Content

from rltui.ui.text import ERROR, GOOD, MUTED, clipped, line, paragraphs, spread, wrapped
from rltui.workload.batch import BatchSplit, SplitLevel


def _branch(level: SplitLevel, indent: int, selected_key: str | None) -> Content:
    stem = " " * (indent * (level.depth - 1)) + "└ " if level.depth else ""
    style = ERROR if level.broken else "bold" if selected_key in level.keys else ""
    return line((stem, MUTED), (level.text, style))


def batch_tree(batch: BatchSplit, width: int, height: int, selected_key: str | None = None) -> list[Content]:
    """Levels that depend on `selected_key` are bold. Notes are added while there is room, broken levels' first."""
    if not batch.tree:
        return paragraphs("Unknown: a value that it needs isn't known.", width, MUTED)
    whole = not any(level.broken for level in batch.tree) and batch.samples_per_step is not None
    indent = 2 if all(_branch(level, 2, None).cell_length + 2 <= width for level in batch.tree) else 1
    blocks = []
    for level in batch.tree:
        sign = ("✗", ERROR) if level.broken else ("✓", GOOD) if whole and level is batch.tree[-1] else ""
        branch = _branch(level, indent, selected_key)
        blocks.append([spread(branch, line(sign), width) if sign else clipped(branch, width)])
    spare = height - len(blocks)
    for level, block in sorted(zip(batch.tree, blocks, strict=True), key=lambda pair: not pair[0].broken):
        note = wrapped((level.note, MUTED), width, " " * (indent * level.depth + 2)) if level.note else []
        if len(note) <= spare:
            block += note
            spare -= len(note)
    return [row for block in blocks for row in block]
