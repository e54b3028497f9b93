"""A stretch of log around something that looks like an error, and what a close reading finds in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from rltui.logs.errors import LoggedError, PlacedLine
from rltui.logs.line import Line, after_progress_bar, as_shown, printable, split_prefixes
from rltui.logs.tracebacks import TracebackReader
from rltui.logs.wrapping import WrappedText, is_flattened, unflattened, unwrapped

MAX_LINE_BYTES = 1 << 16
MAX_CACHED_CHARACTERS = 600


@dataclass(frozen=True)
class Passage:
    data: bytes
    """Whole lines."""
    offset: int
    """Where `data` lies in its source."""
    number: int
    """Of its first line."""
    lead_in: bytes = b""
    """What comes just before."""
    may_hold_known_lines: bool = True
    """False when the scan saw none of the rules' literals in it."""

    def before(self, offset: int, size: int) -> bytes:
        end = offset - self.offset
        return self.data[end - size : end] if end >= size else self.lead_in[end - size :] + self.data[:end]

    def end_of_line(self, offset: int) -> int:
        return self.offset + (self.data.find(b"\n", offset - self.offset) + 1 or len(self.data))


@dataclass(frozen=True)
class PassageContents:
    errors: list[LoggedError]
    other_lines: list[PlacedLine]


def read_passage(passage: Passage) -> PassageContents:
    reading = PassageContents([], [])
    readers: dict[str, TracebackReader] = {}
    earlier = as_shown(passage.lead_in[-MAX_LINE_BYTES:].rstrip().rpartition(b"\n")[2][:MAX_CACHED_CHARACTERS])
    for offset, number, text in unwrapped(_texts(passage)):
        for line in _lines_in(text) if len(text) > MAX_CACHED_CHARACTERS else _cached_lines_in(text):
            if line.process not in readers:
                previous = earlier.text if earlier.process == line.process else ""
                readers[line.process] = TracebackReader(reading.errors, reading.other_lines, previous)
            readers[line.process].feed(PlacedLine(offset, number, line))
    for reader in readers.values():
        reader.close()
    return reading


def _texts(passage: Passage) -> list[WrappedText]:
    offset, texts = passage.offset, []
    data = passage.data[:-1] if passage.data.endswith(b"\n") else passage.data
    for number, raw in enumerate(data.split(b"\n"), passage.number):
        size = len(raw) + 1
        if size > MAX_LINE_BYTES:
            raw = raw[: MAX_LINE_BYTES // 2] + b"\r" + raw[-MAX_LINE_BYTES // 2 :]
        for redraw in _redraws(raw) if size > MAX_CACHED_CHARACTERS else _cached_redraws(raw):
            texts.append(WrappedText(offset, number, redraw))
        offset += size
    return texts


def _redraws(raw: bytes) -> tuple[str, ...]:
    return tuple(map(printable, raw.decode(errors="replace").rstrip("\r").split("\r")))


def _lines_in(text: str) -> tuple[Line, ...]:
    line = split_prefixes(text)
    if is_flattened(line.text):
        return tuple(unflattened(line))
    rest = after_progress_bar(line.text)
    if rest is None:
        return (line,)
    # A bar is redrawn in the middle of anything, so it ends no traceback.
    return (split_prefixes(rest),) if rest.strip() else ()


_cached_redraws = lru_cache(2048)(_redraws)
_cached_lines_in = lru_cache(2048)(_lines_in)
