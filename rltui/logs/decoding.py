"""Presents a gzipped source, or one with a byte order mark, as plain UTF-8."""

from __future__ import annotations

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from rltui.findings import InputError
from rltui.logs.source import ByteSource, SpoolSource

SNIFF_BYTES = 4096
STEP_BYTES = 1 << 20
BYTES_PER_LOOK = 16 << 20
GZIP_MAGIC = b"\x1f\x8b"
CODEC_OF_MARK = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Runs of NULs prove nothing: network file systems and copytruncate leave them in real logs.
_NEVER_IN_TEXT = re.compile(rb"[\x01-\x06\x0e-\x1a\x1c-\x1f]|(?<!\0)\0(?!\0)")


def plain_text(source: ByteSource) -> ByteSource:
    return _Converted(_Converted(source, _gunzip_if_needed), _recode_if_needed)


class _Converted(ByteSource):
    """Passes its source through, unless the first bytes call for a converter."""

    def __init__(self, inner: ByteSource, choose: Callable[[bytes, ByteSource], _Converter | None]) -> None:
        self.name, self.actor, self.restarts = inner.name, inner.actor, inner.restarts
        self._inner, self._choose = inner, choose
        self._reset()

    def _reset(self) -> None:
        self._sniffed = self._behind = False
        self._converter: _Converter | None = None
        self._spool: SpoolSource | None = None

    def size(self) -> int:
        available = self._inner.size()
        if self._inner.restarts != self.restarts:
            self._close_spool()
            self._reset()
            self.restarts = self._inner.restarts
        if not self._sniffed and available >= len(GZIP_MAGIC):
            self._converter = self._choose(self._inner.read(0, SNIFF_BYTES), self._inner)
            self._spool = SpoolSource(self.name) if self._converter else None
            self._sniffed = True
        if self._converter is None or self._spool is None:
            return available if self._sniffed or not self._inner.loading else 0
        enough = self._spool.size() + BYTES_PER_LOOK
        for text in self._converter.more(available):
            self._spool.append(text)
            if self._spool.size() >= enough:
                break
        self._behind = self._spool.size() >= enough
        return self._spool.size()

    def read(self, offset: int, size: int) -> bytes:
        return (self._spool or self._inner).read(offset, size)

    @property
    def loading(self) -> bool:
        return self._behind or self._inner.loading

    @property
    def exhausted(self) -> bool:
        return not self._behind and self._inner.exhausted

    @property
    def cut_off(self) -> bool:
        return self._inner.cut_off or (isinstance(self._converter, _Gunzipper) and self._converter.cut_off)

    def _close_spool(self) -> None:
        if self._spool:
            self._spool.close()

    def close(self) -> None:
        self._close_spool()
        self._inner.close()


class _Converter(Protocol):
    def more(self, available: int) -> Iterator[bytes]:
        """The text that hasn't been given yet, from the source's first `available` bytes."""


class _AsFile(io.RawIOBase):
    def __init__(self, source: ByteSource) -> None:
        self._source, self._offset = source, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._source.read(self._offset, len(buffer))
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)


class _Gunzipper:
    def __init__(self, source: ByteSource) -> None:
        self._source = source
        self._file: gzip.GzipFile | None = None
        self._opened_at_size = self._given = 0
        self.cut_off = False

    def more(self, available: int) -> Iterator[bytes]:
        if self._source.loading and self._given:  # Else each look at an open pipe would unpack all of it again.
            return
        try:
            # GzipFile can't go on once it has met the end, so a file that grows is opened again.
            if self._file is None and available != self._opened_at_size:
                file = gzip.GzipFile(fileobj=io.BufferedReader(_AsFile(self._source), STEP_BYTES))
                file.seek(self._given)
                self._file, self._opened_at_size, self.cut_off = file, available, False
            while self._file and (text := self._file.read1(STEP_BYTES)):
                self._given += len(text)
                yield text
        except EOFError:
            self.cut_off = True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self._source.name} is a damaged gzip file. Try `zcat FILE | rltui tail -`.") from error
        self._file = None


class _Recoder:
    def __init__(self, source: ByteSource, codec: str) -> None:
        self._source, self._taken = source, 0
        self._decoder = codecs.getincrementaldecoder(codec)("replace")

    def more(self, available: int) -> Iterator[bytes]:
        while self._taken < available and (data := self._source.read(self._taken, STEP_BYTES)):
            self._taken += len(data)
            yield self._decoder.decode(data).encode()


def _gunzip_if_needed(head: bytes, source: ByteSource) -> _Converter | None:
    return _Gunzipper(source) if head.startswith(GZIP_MAGIC) else None


def _recode_if_needed(head: bytes, source: ByteSource) -> _Converter | None:
    if codec := next((codec for mark, codec in CODEC_OF_MARK.items() if head.startswith(mark)), None):
        return _Recoder(source, codec)
    if len(_NEVER_IN_TEXT.findall(head)) > max(2, len(head.replace(b"\0", b"")) // 25):
        raise InputError(f"{source.name} is a binary file, not a log. Pass the job's text output, in UTF-8.")
    return None
