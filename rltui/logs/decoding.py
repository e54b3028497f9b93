"""Presents a gzipped or UTF-16 source as plain UTF-8."""

from __future__ import annotations

import codecs
import zlib
from collections.abc import Callable, Iterator

from rltui.findings import InputError
from rltui.logs.source import ByteSource, SpoolSource

SNIFF_BYTES = 4096
STEP_BYTES = 1 << 20
BYTES_PER_LOOK = 16 << 20
GZIP_MAGIC = b"\x1f\x8b"
NEVER_IN_TEXT = bytes([*range(1, 7), *range(14, 27), *range(28, 32)])

Converter = Callable[[bytes], Iterator[bytes]]


def plain_text(source: ByteSource) -> ByteSource:
    return _Converted(_Converted(source, _gunzip_if_needed), _recode_if_needed)


class _Converted(ByteSource):
    """Passes its source through, unless the first bytes call for a converter."""

    def __init__(self, inner: ByteSource, choose: Callable[[bytes, str], Converter | None]) -> None:
        self.name, self.actor, self.restarts = inner.name, inner.actor, inner.restarts
        self._inner, self._choose = inner, choose
        self._reset()

    def _reset(self) -> None:
        self._sniffed = self._behind = False
        self._convert: Converter | None = None
        self._spool: SpoolSource | None = None
        self._output: Iterator[bytes] = iter(())
        self._taken = 0

    def size(self) -> int:
        available = self._inner.size()
        if self._inner.restarts != self.restarts:
            self._close_spool()
            self._reset()
            self.restarts = self._inner.restarts
        if not self._sniffed and available >= len(GZIP_MAGIC):
            self._convert = self._choose(self._inner.read(0, SNIFF_BYTES), self.name)
            self._spool = SpoolSource(self.name) if self._convert else None
            self._sniffed = True
        if self._convert is None or self._spool is None:
            return available if self._sniffed or not self._inner.loading else 0
        self._fill(self._spool, self._convert, available)
        return self._spool.size()

    def _fill(self, spool: SpoolSource, convert: Converter, available: int) -> None:
        enough = spool.size() + BYTES_PER_LOOK
        while spool.size() < enough:
            if (converted := next(self._output, None)) is not None:
                spool.append(converted)
            elif self._taken < available and (data := self._inner.read(self._taken, STEP_BYTES)):
                self._taken += len(data)
                self._output = convert(data)
            else:
                break
        self._behind = spool.size() >= enough

    def read(self, offset: int, size: int) -> bytes:
        return (self._spool or self._inner).read(offset, size)

    @property
    def loading(self) -> bool:
        return self._behind or self._inner.loading

    @property
    def exhausted(self) -> bool:
        return not self._behind and self._inner.exhausted

    def _close_spool(self) -> None:
        if self._spool:
            self._spool.close()

    def close(self) -> None:
        self._close_spool()
        self._inner.close()


def _gunzip_if_needed(head: bytes, name: str) -> Converter | None:
    if not head.startswith(GZIP_MAGIC):
        return None
    member = zlib.decompressobj(wbits=31)

    def gunzip(data: bytes) -> Iterator[bytes]:
        nonlocal member
        while True:
            if member.eof:
                data, member = data.lstrip(b"\0"), zlib.decompressobj(wbits=31)
                if not data:
                    return
            try:
                text = member.decompress(data, STEP_BYTES)
            except zlib.error as error:
                raise InputError(f"{name} is a damaged gzip file. Try `zcat FILE | rltui tail -`.") from error
            data = member.unused_data if member.eof else member.unconsumed_tail
            if not text and not data:
                return
            yield text

    return gunzip


def _recode_if_needed(head: bytes, name: str) -> Converter | None:
    encoding = _wide_encoding(head)
    if encoding is None:
        # NULs alone prove nothing: network file systems and copytruncate leave runs of them in real logs.
        if len(head) - len(head.translate(None, NEVER_IN_TEXT)) > max(2, len(head.replace(b"\0", b"")) // 25):
            raise InputError(f"{name} is a binary file, not a log. Pass the job's text output.")
        return None
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    return lambda data: iter([decoder.decode(data).encode()])


def _wide_encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 3 and min(even, odd) < len(head) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None
