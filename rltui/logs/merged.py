"""Several sources as one run of bytes that only grows, so that one integer names a place in any of them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from rltui.logs.decoding import plain_text
from rltui.logs.source import ByteSource

LINE_END_SEARCH_BYTES = 1 << 16


class Stretch(NamedTuple):
    """Consecutive bytes of one source."""

    start: int
    end: int
    source: int
    offset: int
    """Where `start` lies in the source."""


class MergedLog:
    """What the sources hold at first stands file after file; what they gain is added as it arrives.

    One thread calls `refresh`; any may read.
    """

    def __init__(self, sources: Iterable[ByteSource]) -> None:
        self._given = sources
        self._known: set[ByteSource] = set()
        self.sources: list[ByteSource] = []
        self.restarts = 0
        self._source_restarts = 0
        self._stretches: list[Stretch] = []
        self._taken: dict[int, int] = {}
        self._last_sizes: dict[int, int] = {}

    @property
    def size(self) -> int:
        stretches = self._stretches
        return stretches[-1].end if stretches else 0

    @property
    def loading(self) -> bool:
        return any(source.loading for source in self.sources)

    @property
    def exhausted(self) -> bool:
        return bool(self.sources) and all(source.exhausted for source in self.sources)

    def refresh(self, *, final: bool = False) -> None:
        """Take in new sources and bytes. Unless `final`, one of several sources may keep back a half-written line."""
        for source in self._given:
            if source not in self._known:
                self._known.add(source)
                self.sources.append(plain_text(source))
        sizes = [source.size() for source in self.sources]
        restarts = sum(source.restarts for source in self.sources)
        if restarts != self._source_restarts or any(size < self._taken.get(i, 0) for i, size in enumerate(sizes)):
            self._stretches, self._taken, self._last_sizes = [], {}, {}
            self._source_restarts = restarts
            self.restarts += 1
        for index, size in enumerate(sizes):
            growing = size != self._last_sizes.get(index, size) or self.sources[index].loading
            self._last_sizes[index] = size
            if size > self._taken.get(index, 0):
                self._take(index, self._last_line_end(index, size) if growing and sizes[1:] and not final else size)

    def _last_line_end(self, index: int, size: int) -> int:
        start = max(self._taken.get(index, 0), size - LINE_END_SEARCH_BYTES)
        return start + self.sources[index].read(start, size - start).rfind(b"\n") + 1

    def _take(self, index: int, size: int) -> None:
        offset = self._taken.get(index, 0)
        if size == offset:
            return
        self._taken[index] = size
        if self._stretches and self._stretches[-1].source == index:
            self._stretches[-1] = self._stretches[-1]._replace(end=self.size + size - offset)
        else:
            self._stretches.append(Stretch(self.size, self.size + size - offset, index, offset))

    def stretch_at(self, position: int) -> Stretch | None:
        stretches = self._stretches
        after = bisect_left(stretches, (position + 1,))
        return stretches[after - 1] if after and position < stretches[after - 1].end else None

    def position_of(self, source: int, offset: int) -> int:
        """Quick for the recent offsets that a scan asks about."""
        for stretch in reversed(self._stretches):
            if stretch.source == source and stretch.offset <= offset:
                return stretch.start + offset - stretch.offset
        raise IndexError(offset)

    def read(self, position: int, size: int) -> bytes:
        """Stops short at the end of the stretch that holds `position`."""
        stretch = self.stretch_at(position)
        if stretch is None:
            return b""
        offset = stretch.offset + position - stretch.start
        return self.sources[stretch.source].read(offset, min(size, stretch.end - position))

    def close(self) -> None:
        for source in self.sources:
            source.close()
