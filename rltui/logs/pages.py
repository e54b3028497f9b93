"""Raw lines in either direction from any position, read a page at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from rltui.logs.merged import MergedLog, Stretch

PAGE_BYTES = 1 << 16
CACHED_PAGES = 64
SEARCH_BYTES = 1 << 20
MAX_PAGES_EXAMINED = 1024


class RawLine(NamedTuple):
    position: int
    end: int
    data: bytes
    actor: str | None
    """Its source's."""


class Pages:
    """A page holds the lines that start in it. A line that outlasts the next page too is cut there, into rows."""

    def __init__(self, log: MergedLog) -> None:
        self.log = log
        self._cached = lru_cache(CACHED_PAGES)(lambda _restarts, start, end: self.log.read(start, end - start))

    def lines_from(self, position: int, actor: str | None = None) -> Iterator[RawLine]:
        """Pages in which `actor` has no line are skipped."""
        stretch = self.log.stretch_at(position)
        first = max(stretch.start, position - 2 * PAGE_BYTES) if stretch else position
        for stretch, start in islice(self._walk(first, PAGE_BYTES, backwards=False), MAX_PAGES_EXAMINED):
            yield from (line for line in self._lines_near(actor, stretch, start) if line.end > position)

    def lines_before(self, position: int, actor: str | None = None) -> Iterator[RawLine]:
        for stretch, start in islice(self._walk(position, PAGE_BYTES, backwards=True), MAX_PAGES_EXAMINED):
            yield from (line for line in reversed(self._lines_near(actor, stretch, start)) if line.position < position)

    def lines_holding(
        self, word: bytes, position: int, *, backwards: bool, cancelled: Callable[[], bool]
    ) -> Iterator[RawLine]:
        """Lines with `word` in them, in any case."""
        word = word.lower()
        for stretch, block in self._walk(position, SEARCH_BYTES, backwards=backwards):
            if cancelled():
                return
            try:
                if word not in self.log.read(block, SEARCH_BYTES + 2 * PAGE_BYTES).lower():
                    continue
            except OSError:
                return
            pages = range(block, min(block + SEARCH_BYTES, stretch.end), PAGE_BYTES)
            for start in reversed(pages) if backwards else pages:
                lines = self._lines(stretch, start, lambda data: word in data.lower())
                for line in reversed(lines) if backwards else lines:
                    if (line.position < position) == backwards and word in line.data.lower():
                        yield line

    def _walk(self, position: int, step: int, *, backwards: bool) -> Iterator[tuple[Stretch, int]]:
        position = min(position, self.log.size) - 1 if backwards else max(position, 0)
        while stretch := self.log.stretch_at(position):
            start = position - (position - stretch.start) % step
            yield stretch, start
            position = start - 1 if backwards else min(start + step, stretch.end)

    def _page(self, stretch: Stretch, start: int) -> bytes:
        if not stretch.start <= start < stretch.end:
            return b""
        page: bytes = self._cached(self.log.restarts, start, min(start + PAGE_BYTES, stretch.end))
        return page

    def _lines_near(self, actor: str | None, stretch: Stretch, start: int) -> list[RawLine]:
        name = b"" if actor is None or actor == self.log.sources[stretch.source].actor else actor.encode()
        return self._lines(stretch, start, lambda data: name in data)

    def _lines(self, stretch: Stretch, start: int, is_wanted: Callable[[bytes], bool]) -> list[RawLine]:
        try:
            before, page, after = (self._page(stretch, start + step * PAGE_BYTES) for step in (-1, 0, 1))
        except OSError:
            return []
        continued = b"\n" in before and not before.endswith(b"\n")
        skipped = (page.find(b"\n") + 1 or len(page)) if continued else 0
        data = page[skipped:]
        if data and b"\n" in page and not page.endswith(b"\n"):
            data += after[: after.find(b"\n") + 1 or None]
        if not is_wanted(data):
            return []
        actor = self.log.sources[stretch.source].actor
        lines, position, end = [], start + skipped, start + skipped + len(data)
        for piece in data.removesuffix(b"\n").split(b"\n") if data else ():
            lines.append(RawLine(position, min(position + len(piece) + 1, end), piece, actor))
            position += len(piece) + 1
        return lines
