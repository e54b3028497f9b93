"""One pass over a source's bytes, in pieces of any size. Python touches only the lines that a trigger hits."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rltui.logs.passage import Passage
from rltui.logs.prefilter import Prefilter, Trigger
from rltui.logs.quoting import SAMPLE_REACH_BYTES, TAG_REACH_BYTES
from rltui.logs.suspects import Suspects

HEAD_BYTES = 1 << 16
"""A log's start is always read closely: a paste may be wrapped anywhere, even inside a trigger."""
LONGEST_LINE_BYTES = 1 << 18
"""A longer line is scanned in parts."""
PASSAGE_BYTES = 1 << 16
"""Past this size a passage ends where the next traceback begins, and at eight times it, anywhere."""
BOX_REACH, TRACEBACK_REACH, LINE_REACH = 1 << 15, 2048, 700
"""How far past its line a trigger extends the passage."""
BACKWARD_REACH = 700

_BOX_CORNER, _BOX_ARROW = "╮".encode(), "❱".encode()
_HEADER = Trigger(b"most recent call")
TRACEBACK_TRIGGERS = (
    _HEADER,
    Trigger(b'File "'),
    Trigger(b'File \x1b[35m"'),
    Trigger(b'{"log":"  File '),
    Trigger(_BOX_ARROW),
    Trigger(b"Fatal Python error"),
    Trigger(b"terminate called"),
    Trigger(b"Exception ignored"),
    Trigger(b"Error executing job"),
    Trigger(b"ray::"),
)
LINE_TRIGGERS = (Trigger(b"Error: "), Trigger(b"Exception: "))


class WatchedLine(NamedTuple):
    tag: int
    """The index of the watched trigger that hit it."""
    data: bytes
    offset: int


class Triggers:
    """`watched` lines are handed over singly. `suspect` ones open a passage, as any traceback does."""

    def __init__(self, watched: Sequence[Trigger], suspect: Sequence[Trigger]) -> None:
        self.watched = len(watched)
        self.prefilter = Prefilter([*watched, *TRACEBACK_TRIGGERS, *LINE_TRIGGERS, *suspect])


@dataclass
class _OpenPassage:
    offset: int
    number: int
    lead_in: bytes
    until: int
    data: bytes = b""
    has_suspect: bool = False


class Scanner:
    def __init__(self, triggers: Triggers, knows_line: Callable[[str], bool]) -> None:
        self._triggers, self._suspects = triggers, Suspects(knows_line)
        self._recent = b""
        """The bytes just before `_offset`."""
        self._partial = b""
        """A line whose end hasn't come."""
        self._offset = 0
        self._read_to = 0
        """The end of the last line that was given out, alone or in a passage."""
        self._block = b""
        self._counted = self._newlines = 0
        self._open: _OpenPassage | None = _OpenPassage(0, 1, b"", HEAD_BYTES, has_suspect=True)

    @property
    def lines(self) -> int:
        return self._newlines + (not (self._partial or self._recent or b"\n").endswith(b"\n"))

    @property
    def in_passage(self) -> bool:
        return self._open is not None

    @property
    def unfinished_line(self) -> tuple[bytes, int]:
        return self._partial, self._offset

    @property
    def open_passage(self) -> Passage | None:
        """The passage that more bytes may extend, with the unfinished line."""
        if self._open:
            return Passage(self._open.data + self._partial, self._open.offset, self._open.number, self._open.lead_in)
        return Passage(self._partial, self._offset, self._newlines + 1, self._recent) if self._partial else None

    def feed(self, data: bytes) -> Iterator[WatchedLine | Passage]:
        """What these bytes complete, in order. Take it all before feeding more."""
        data = self._partial + data
        end = data.rfind(b"\n") + 1
        if len(data) - end > LONGEST_LINE_BYTES:
            end = data.rfind(b"\r", len(data) - LONGEST_LINE_BYTES // 2) + 1 or len(data)
        self._partial = data[end:]
        return self._scan(data[:end]) if end else iter(())

    def finish(self) -> Iterator[WatchedLine | Passage]:
        """The source has ended, so its unfinished line is whole."""
        partial, self._partial = self._partial, b""
        return self._scan(partial) if partial else iter(())

    def number_at(self, offset: int) -> int:
        """The number of the line just given out. Most lines are never asked for theirs."""
        at = offset - self._offset
        if at < self._counted:
            return self._newlines + 1 - self._block.count(b"\n", at, self._counted)
        span = self._block[self._counted : at]
        # `replace` finds its byte with memchr, and so is twice as fast as `count`.
        self._newlines += len(span) - len(span.replace(b"\n", b""))
        self._counted = at
        return self._newlines + 1

    def before(self, offset: int) -> bytes:
        """What precedes the line just given out."""
        return self._before(offset - self._offset, TAG_REACH_BYTES)

    def _scan(self, block: bytes) -> Iterator[WatchedLine | Passage]:
        self._block, self._counted = block, 0
        start = end = 0
        handled: set[int] = set()
        for index, at in self._triggers.prefilter.hits(block):
            if at >= end:
                start, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at) + 1 or len(block)
                handled = set()
                if self._open and self._open.until <= self._offset + start:
                    yield self._close_at_reach(self._open)
            if index in handled:
                continue
            handled.add(index)
            if index < self._triggers.watched:
                yield WatchedLine(index, block[start:end], self._offset + start)
                self._read_to = self._offset + end
            else:
                kind = index - self._triggers.watched
                if self._open and self._is_long_enough(self._open, kind, start, end):
                    yield self._close(self._open, start)
                self._extend(kind, start, end)
        if self._open and self._open.until <= self._offset + len(block):
            yield self._close_at_reach(self._open)
        if self._open:
            self._fill(self._open, len(block))
        self.number_at(self._offset + len(block))
        self._recent = self._before(len(block), SAMPLE_REACH_BYTES)
        self._offset += len(block)
        self._block = b""

    def _is_long_enough(self, passage: _OpenPassage, kind: int, start: int, end: int) -> bool:
        size = self._offset + start - passage.offset
        if size <= PASSAGE_BYTES:
            return False
        chained = b"above exception" in self._before(start, 600) or b"Original" in self._block[start:end]
        return (kind == TRACEBACK_TRIGGERS.index(_HEADER) and not chained) or size > 8 * PASSAGE_BYTES

    def _extend(self, kind: int, start: int, end: int) -> None:
        offset = self._offset + start
        in_traceback = kind < len(TRACEBACK_TRIGGERS)
        is_known_text = kind >= len(TRACEBACK_TRIGGERS) + len(LINE_TRIGGERS)
        line = self._block[start:end]
        if not (in_traceback or is_known_text) and self._open and self._open.until >= offset + len(line) + LINE_REACH:
            return
        if not (in_traceback or self._suspects.includes(line, in_passage=self.in_passage)):
            return
        self._open = self._open or self._passage_around(start)
        self._open.has_suspect |= is_known_text
        in_box = not line.isascii() and (_BOX_CORNER in line or _BOX_ARROW in line)
        reach = BOX_REACH if in_box else TRACEBACK_REACH if in_traceback else LINE_REACH
        self._open.until = max(self._open.until, self._offset + end + reach)

    def _passage_around(self, start: int) -> _OpenPassage:
        """It begins a few lines early, where a complaint that no trigger knows may stand."""
        offset, before = self._offset + start, self._before(start, SAMPLE_REACH_BYTES)
        reach = min(BACKWARD_REACH, max(0, offset - self._read_to))
        split = before.find(b"\n", max(0, len(before) - reach - 1)) + 1 or len(before)
        early = before[split:]
        return _OpenPassage(
            offset - len(early), self.number_at(offset) - early.count(b"\n"), before[:split], offset, early
        )

    def _before(self, at: int, size: int) -> bytes:
        return self._block[at - size : at] if at >= size else self._recent[at - size :] + self._block[:at]

    def _close_at_reach(self, passage: _OpenPassage) -> Passage:
        last = max(0, passage.until - self._offset - 1)
        return self._close(passage, self._block.find(b"\n", last) + 1 or len(self._block))

    def _fill(self, passage: _OpenPassage, end: int) -> None:
        passage.data += self._block[passage.offset + len(passage.data) - self._offset : end]

    def _close(self, passage: _OpenPassage, end: int) -> Passage:
        self._fill(passage, end)
        self._open, self._read_to = None, max(self._read_to, self._offset + end)
        return Passage(passage.data, passage.offset, passage.number, passage.lead_in, passage.has_suspect)
