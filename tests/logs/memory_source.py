"""A log that a test holds in memory, and may add to."""

from rltui.logs.source import ByteSource


class MemorySource(ByteSource):
    def __init__(self, data: bytes = b"", name: str = "log") -> None:
        self.name = name
        self._data = bytearray(data)

    def append(self, data: bytes) -> None:
        self._data += data

    def size(self) -> int:
        return len(self._data)

    def read(self, offset: int, size: int) -> bytes:
        return bytes(self._data[offset : offset + size])
