"""Styled lines. All text reaches the screen through `line`, so none is markup, an escape or a secret."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from textual.content import Content
from textual.style import Style

from rltui.agent.secrecy.known_secrets import knowledge_mark, mask_secrets
from rltui.report.printable import printable

ACCENT = "$accent"
GOOD = "$success"
WARNING = "$warning"
ERROR = "$error"
MUTED = "$faint"
BOLD = "bold"
HEADING = "bold $accent"
KEY = "bold $accent"
CURSOR = "$cursor"
MATCH = "reverse"
SERIES = tuple(f"$series{index}" for index in range(5))

Piece = str | tuple[str, str] | Content
BLANK = Content("")


@lru_cache(maxsize=2048)
def _safe(known: object, text: str, style: str = "") -> Content:
    """`known` keeps the cache from showing what has since turned out to be secret."""
    return Content.styled(printable(mask_secrets(text)), style)


def _content(piece: Piece) -> Content:
    if isinstance(piece, Content):
        return piece
    return _safe(knowledge_mark(), piece) if isinstance(piece, str) else _safe(knowledge_mark(), *piece)


def line(*pieces: Piece) -> Content:
    return Content.assemble(*map(_content, pieces))


def pressing(key: str) -> Style:
    """Text with this style presses the key when it is clicked."""
    return Style.from_meta({"@click": f"app.simulate_key({key!r})"})


def joined(separator: Piece, pieces: Iterable[Piece]) -> Content:
    # Not Content.join, which miscounts the width of parts that were measured before.
    return line(*[part for content in map(_content, pieces) if content for part in (separator, content)][1:])


def clipped(content: Content, width: int) -> Content:
    return content.truncate(max(width, 0), ellipsis=True)


def padded(content: Content, width: int) -> Content:
    return content.truncate(max(width, 0), ellipsis=True, pad=True)


def clipped_left(content: Content, width: int) -> Content:
    """Keep the end, which is what tells paths and dotted keys apart."""
    if content.cell_length <= width:
        return content
    return clipped(Content("…") + content[len(content) - width + 1 :], width) if width > 1 else BLANK


def spread(left: Content, right: Content, width: int) -> Content:
    """`right` against the right edge; `left` gives way."""
    if not right:
        return padded(left, width)
    return clipped(padded(left, width - right.cell_length - 1) + " " + right, width)


def fitting(pieces: Sequence[Piece], width: int, separator: Piece = "   ") -> Content:
    """As many whole pieces as fit, in order."""
    contents, gap = [content for content in map(_content, pieces) if content], _content(separator).cell_length
    ends = accumulate(content.cell_length + gap for content in contents)
    return clipped(joined(separator, contents[: max(sum(end - gap <= width for end in ends), 1)]), width)


def wrapped(body: Piece, width: int, lead: Piece = "") -> list[Content]:
    """Wrap at words, hanging under `lead`."""
    first = _content(lead)
    room = max(width - first.cell_length, 8)
    rows = [row.rstrip() for row in _content(body).wrap(room)] or [BLANK]
    return [first + rows[0], *(row.pad_left(first.cell_length) for row in rows[1:])]


def paragraphs(text: str, width: int, style: str = "", indent: int = 0) -> list[Content]:
    return [row for part in text.splitlines() for row in wrapped((part, style), width, " " * indent)]


def at_most(rows: Sequence[Content], height: int, width: int) -> list[Content]:
    """The first rows, with a mark where more were left out."""
    if len(rows) <= height or height <= 0:
        return list(rows[: max(height, 0)])
    return [*rows[: height - 1], rows[height - 1].truncate(width - 2) + " …"]


def labelled(pairs: Sequence[tuple[str, Piece]], width: int) -> list[Content]:
    """Two columns: short labels, and values that wrap."""
    column = max((len(label) for label, _ in pairs), default=0) + 2
    return [row for label, value in pairs for row in wrapped(value, width, (label.ljust(column), MUTED))]
