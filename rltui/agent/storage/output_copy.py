"""Copies a file that the job writes into the run folder, where the next launch can't overwrite it."""

from __future__ import annotations

import glob
import os
import zlib
from contextlib import suppress
from typing import BinaryIO

from rltui.agent.storage.records import Record

CHUNK_BYTES = 2**20
COMPARED_BYTES = 4096


def newest_match(pattern: str, since_ns: int) -> str | None:
    dated = []
    for path in glob.glob(pattern):
        with suppress(OSError):
            dated.append((os.stat(path).st_mtime_ns, path))
    modified, path = max(dated, default=(-1, ""))
    return path if modified >= since_ns else None


def old_content(pattern: str, size: int | None = None) -> Record:
    """Where the file ends before the job starts, for a job that may append to it. Or, given `size`, where it did."""
    path = newest_match(pattern, 0)
    if path and os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            now = os.fstat(file.fileno())
            end, dated = (now.st_size, {"modified_ns": now.st_mtime_ns}) if size is None else (size, {})
            return {"path": path, "size": end, "checksum": zlib.crc32(_bytes_before(file, end)), **dated}
    return {}


class Mirror:
    """Its position is the size of the copy, so a new supervisor carries on at the same byte."""

    def __init__(self, pattern: str, target: str, since_ns: int, progress: Record, old: Record | None = None) -> None:
        self._pattern, self._target, self._since_ns = pattern, target, since_ns
        self._progress = progress
        self._old = old or {}

    def catch_up(self) -> None:
        path = self._progress.get("path") or newest_match(self._pattern, self._since_ns)
        if path is None or not os.path.isfile(path):
            return
        with suppress(OSError), open(path, "rb") as source, open(self._target, "a+b", buffering=0) as target:
            copied = target.seek(0, os.SEEK_END)
            if "path" not in self._progress:
                self._progress.update(path=path, start=self._first_new_byte(path, source), after=0)
            if not self._continues(source, target, copied):  # Truncated: a requeued job, or the script's next stage.
                self._progress.update(start=0, after=copied)
            source.seek(self._progress["start"] + copied - self._progress["after"])
            for chunk in iter(lambda: source.read(CHUNK_BYTES), b""):
                if target.write(chunk) < len(chunk):
                    break

    def _first_new_byte(self, path: str, source: BinaryIO) -> int:
        size: int = self._old.get("size", 0)
        appended = self._old.get("path") == path and zlib.crc32(_bytes_before(source, size)) == self._old["checksum"]
        return size if appended else 0

    def _continues(self, source: BinaryIO, target: BinaryIO, copied: int) -> bool:
        count = min(COMPARED_BYTES, copied - self._progress["after"])
        position = self._progress["start"] + copied - self._progress["after"]
        return _bytes_before(source, position, count) == _bytes_before(target, copied, count)


def _bytes_before(file: BinaryIO, end: int, count: int = COMPARED_BYTES) -> bytes:
    return os.pread(file.fileno(), min(end, count), max(0, end - count))
