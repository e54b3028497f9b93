"""Frames from a traceback that Rich drew in a box."""

from __future__ import annotations

import re

from rltui.logs.errors import Frame

_HEADING = re.compile(r"(?P<path>\S+\.\w+|<[^>]+>):(?P<line>\d{1,9}) ?in ?(?P<function>\S*)")
MAX_HEADING_ROWS = 5


def frames_in_box(text: str) -> list[Frame]:
    """`text` is the box's rows in any arrangement: only the bars between them count."""
    cells = [cell for part in re.split("[│╮╰]", text.replace("\ufffd", " ")) if (cell := part.strip())]
    frames: list[Frame] = []
    index = 0
    while index < len(cells):
        heading, rows = _heading_at(cells, index)
        index += rows
        if heading:
            frames.append(heading)
        elif frames and cells[index - 1].startswith("❱") and index < len(cells):
            frames[-1] = frames[-1]._replace(code=cells[index])
    return frames


def _heading_at(cells: list[str], index: int) -> tuple[Frame | None, int]:
    """Rich folds a long path over several rows, and may push the function's name onto the next."""
    most = MAX_HEADING_ROWS if cells[index].startswith("/") else 1
    for rows in range(1, most + 1):
        if heading := _HEADING.fullmatch("".join(cells[index : index + rows])[:1000]):
            following = "".join(cells[index + rows : index + rows + 1])
            function = heading["function"] or (following if following.isidentifier() else "")
            return Frame(heading["path"], int(heading["line"]), function), rows
    return None, 1
