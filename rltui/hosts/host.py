"""A machine whose files rltui reads and on which it runs commands."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rltui.findings import InputError


@dataclass(frozen=True)
class FileStat:
    size: int
    is_dir: bool
    modified_ns: int
    inode: int


@dataclass(frozen=True)
class Completed:
    code: int
    stdout: bytes
    stderr: bytes


class HostUnreachableError(ConnectionError):
    """The connection is down. The same call may be tried again: it reconnects, without prompting."""


class Host(ABC):
    """Safe to use from several threads. File errors are OSError here and over SSH alike."""

    name: str | None
    """What `--host` was given; None for this machine."""

    @abstractmethod
    def call(self, function: str, /, **arguments: Any) -> Any:
        """Call `module.function` of `rltui.agent` on this host. Arguments and result are JSON values or bytes."""

    def stat(self, path: str) -> FileStat | None:
        """None when nothing is there."""
        fields = self.call("files.describe", path=path)
        return None if fields is None else FileStat(*fields)

    def read(self, path: str, offset: int = 0, size: int = -1) -> bytes:
        data: bytes = self.call("files.read", path=path, offset=offset, size=size)
        return data

    def list_dir(self, path: str) -> list[str]:
        """Sorted names; empty when it is no readable folder."""
        return list(self.call("files.list_dir", path=path))

    def replace(self, path: str, data: bytes, expected: bytes | None) -> None:
        """Write atomically, keeping mode and symlinks. InputError unless the file still holds `expected`."""
        if not self.call("files.replace", path=path, data=data, expected=expected):
            raise InputError(f"{path} changed since it was opened, so nothing was saved. Open it again.")

    def absolute(self, path: str) -> str:
        """Expand `~`, and resolve against the folder that commands start in."""
        return str(self.call("files.absolute", path=path))

    def environment(self) -> Mapping[str, str]:
        """What a job started on this host inherits."""
        return dict(self.call("files.environment"))

    def run(self, argv: Sequence[str], *, cwd: str | None = None, stdin: bytes = b"") -> Completed:
        """A program that can't be started gives code 127, as in a shell."""
        return Completed(*self.call("files.run", argv=list(argv), cwd=cwd, stdin=stdin))
