"""Files as they are saved: read once, decoded, and encoded back the same way."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from rltui.launchfile.limits import FILE_BYTES, TOO_LARGE, LimitError

ReadFile = Callable[[str], bytes | None]
"""From an absolute path to its bytes; None when it can't be read."""

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """The byte order mark, if any, and the codec."""
    return next(((mark, codec) for mark, codec in _MARKS.items() if data.startswith(mark)), (b"", "utf-8"))


def decode(data: bytes) -> str:
    """Bytes that aren't UTF-8 survive a round trip."""
    mark, codec = encoding_of(data)
    return data[len(mark) :].decode(codec, "surrogateescape" if codec == "utf-8" else "replace")


def encode(text: str, like: bytes) -> bytes:
    mark, codec = encoding_of(like)
    return mark + text.encode(codec, "surrogateescape" if codec == "utf-8" else "replace")


def check_size(name: str, data: bytes) -> None:
    if len(data) > FILE_BYTES:
        raise LimitError(TOO_LARGE, name)


@dataclass(frozen=True)
class FileCache:
    """Remembers every answer, so that an edit does no I/O."""

    read: ReadFile
    known: dict[str, bytes | None] = field(default_factory=dict)

    def data(self, path: str) -> bytes | None:
        if path not in self.known:
            self.known[path] = None if "\0" in path else self.read(path)
        return self.known[path]

    def text(self, path: str) -> str | None:
        """None for a file that is missing or binary."""
        data = self.data(path)
        if data is None or "\0" in (text := decode(data)):
            return None
        check_size(path, data)
        return text

    def holding(self, files: Mapping[str, bytes]) -> FileCache:
        return FileCache(self.read, {**self.known, **files})
