"""Where a log's bytes come from."""

from __future__ import annotations

import os
import tempfile
import threading
from abc import ABC, abstractmethod
from typing import Protocol

PIPE_READ_BYTES = 1 << 20
FINGERPRINT_BYTES = 64


class ByteSource(ABC):
    """Bytes that only grow. `read` is called from several threads; an OSError from either method means "not now"."""

    name: str
    actor: str | None = None
    """Who wrote the lines that carry no prefix."""
    restarts: int = 0
    """Goes up when earlier bytes no longer stand, as after truncation. Readers then start again."""

    @abstractmethod
    def size(self) -> int:
        """Look again, and say how many bytes can be read now: 0 while it isn't there yet."""

    @abstractmethod
    def read(self, offset: int, size: int) -> bytes: ...

    @property
    def loading(self) -> bool:
        """Whether a reader that wants all of it should wait for more, as with an open pipe."""
        return False

    @property
    def exhausted(self) -> bool:
        """Whether it is sure never to grow again, as with a closed pipe."""
        return False

    @property
    def cut_off(self) -> bool:
        """Whether its format shows that its end is missing."""
        return False

    def close(self) -> None:  # noqa: B027 (most sources hold nothing open)
        """Release whatever is held open."""


class SpoolSource(ByteSource):
    """Keeps what is appended in a temporary file, so that a stream of any length can be paged."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by close)
        self._size = 0

    def append(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        self._size += len(data)

    def size(self) -> int:
        return self._size

    def read(self, offset: int, size: int) -> bytes:
        return b"" if self._file.closed else os.pread(self._file.fileno(), size, offset)

    def close(self) -> None:
        self._file.close()


class PipeSource(SpoolSource):
    """Drains a copy of the descriptor, so that the caller may point the original at the terminal."""

    def __init__(self, descriptor: int, name: str) -> None:
        super().__init__(name)
        self._failure: OSError | None = None
        self._drain = threading.Thread(target=self._copy, args=(os.dup(descriptor),), daemon=True)
        self._drain.start()

    def _copy(self, descriptor: int) -> None:
        try:
            while data := os.read(descriptor, PIPE_READ_BYTES):
                self.append(data)
        except OSError as error:
            self._failure = error
        except ValueError:
            pass  # The spool was closed: nobody is reading any more.
        finally:
            os.close(descriptor)

    def size(self) -> int:
        if self._failure:
            raise self._failure
        return super().size()

    @property
    def loading(self) -> bool:
        return self._drain.is_alive()

    @property
    def exhausted(self) -> bool:
        return not self.loading


class FileSource(ByteSource):
    """A local file, followed by name. Rotation continues the log; truncation or replacement restarts it."""

    def __init__(self, path: str) -> None:
        self.name = path
        self._parts: list[tuple[int, int]] = []
        """Each rotated file's first offset and descriptor; the last is the current one."""
        self._size = 0
        self._last_bytes = b""

    def size(self) -> int:
        self._follow_name()
        if not self._parts:
            return 0
        start, descriptor = self._parts[-1]
        # A relaunch with `>` may refill the file past its old size between two looks.
        if self.read(self._size - len(self._last_bytes), len(self._last_bytes)) != self._last_bytes:
            self._restart()
            return self.size()
        self._size = start + os.fstat(descriptor).st_size
        length = min(FINGERPRINT_BYTES, self._size - start)
        self._last_bytes = self.read(self._size - length, length)
        return self._size

    def _follow_name(self) -> None:
        try:
            named = os.stat(self.name)
        except FileNotFoundError:
            return
        start = 0
        if self._parts:
            held = os.fstat(self._parts[-1][1])
            # After a rotation the writer keeps to the old file until it reopens the name.
            if os.path.samestat(held, named) or (held.st_nlink and not named.st_size):
                return
            if held.st_nlink:
                start = self._parts[-1][0] + held.st_size
            else:
                self._restart()
        self._parts = [*self._parts, (start, os.open(self.name, os.O_RDONLY))]

    def _restart(self) -> None:
        self.close()
        self._size, self._last_bytes = 0, b""
        self.restarts += 1

    def read(self, offset: int, size: int) -> bytes:
        pieces, end = [], offset + size
        for start, descriptor in reversed(self._parts):
            if end > max(start, offset):
                first = max(start, offset)
                pieces.append(os.pread(descriptor, end - first, first - start))
                end = first
        return b"".join(reversed(pieces))

    def close(self) -> None:
        parts, self._parts = self._parts, []
        for _, descriptor in parts:
            os.close(descriptor)


class Stat(Protocol):
    @property
    def size(self) -> int: ...
    @property
    def is_dir(self) -> bool: ...
    @property
    def modified_ns(self) -> int: ...
    @property
    def inode(self) -> int: ...


class Files(Protocol):
    """The part of a `Host` that reading logs needs."""

    @property
    def name(self) -> str | None: ...
    def stat(self, path: str) -> Stat | None: ...
    def read(self, path: str, offset: int = 0, size: int = -1) -> bytes: ...
    def list_dir(self, path: str) -> list[str]: ...


class HostFileSource(ByteSource):
    """A file on any host. It holds nothing open, so a folder may have thousands."""

    def __init__(self, path: str, host: Files, actor: str | None = None) -> None:
        self.name = f"{host.name}:{path}" if host.name else path
        self.actor = actor
        self._path, self._host = path, host
        self._seen: Stat | None = None

    def size(self) -> int:
        if stat := self._host.stat(self._path):
            if self._seen and (stat.inode != self._seen.inode or stat.size < self._seen.size):
                self.restarts += 1
            self._seen = stat
        return self._seen.size if self._seen else 0

    def read(self, offset: int, size: int) -> bytes:
        return self._host.read(self._path, offset, size)
