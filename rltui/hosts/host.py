"""A machine whose files rltui reads and on which it calls its agent."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class FileStat:
    size: int
    is_dir: bool
    modified_ns: int
    inode: int


class HostUnreachableError(ConnectionError):
    """The connection is down. The same call may be tried again: it reconnects, without prompting."""


class Host(ABC):
    """Safe to use from several threads. File errors are OSError here and over SSH alike."""

    name: str | None
    """What `--host` was given; None for this machine."""

    @abstractmethod
    def call(self, function: str, /, **arguments: Any) -> Any:
        """Call `folder.module.function` of `rltui.agent` on this host. It takes and gives JSON values or bytes."""

    def stat(self, path: str) -> FileStat | None:
        """None when nothing is there."""
        fields = self.call("disk.files.describe", path=path)
        return None if fields is None else FileStat(*fields)

    def read(self, path: str, offset: int = 0, size: int = -1) -> bytes:
        data: bytes = self.call("disk.files.read", path=path, offset=offset, size=size)
        return data

    def list_dir(self, path: str) -> list[str]:
        """Sorted names; empty when it is no readable folder."""
        return list(self.call("disk.files.list_dir", path=path))

    def save(self, files: Sequence[tuple[str, bytes, bytes]]) -> str | None:
        """Give each path its new bytes in place of the old, or change nothing: see `agent.disk.safe_save`."""
        changed: str | None = self.call("disk.safe_save.save", files=files)
        return changed

    def absolute(self, path: str) -> str:
        """Expand `~`, and resolve against the folder that commands start in."""
        return str(self.call("disk.files.absolute", path=path))

    def environment(self) -> Mapping[str, str]:
        """What a job started on this host inherits."""
        return dict(self.call("disk.files.environment"))
