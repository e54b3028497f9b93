"""A machine whose files rltui reads and on which it runs commands."""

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


@dataclass(frozen=True)
class Completed:
    code: int
    stdout: bytes
    stderr: bytes


class Host(ABC):
    """Safe to use from several threads. File errors are OSError here and over SSH alike."""

    name: str | None
    """What `--host` was given; None for this machine."""

    @abstractmethod
    def stat(self, path: str) -> FileStat | None:
        """None when nothing is there."""

    @abstractmethod
    def read(self, path: str, offset: int = 0, size: int = -1) -> bytes: ...

    @abstractmethod
    def list_dir(self, path: str) -> list[str]:
        """Sorted names; empty when it is no readable folder."""

    @abstractmethod
    def replace(self, path: str, data: bytes, expected: bytes | None) -> None:
        """Write atomically, keeping mode and symlinks. InputError unless the file still holds `expected`."""

    @abstractmethod
    def absolute(self, path: str) -> str:
        """Expand `~`, and resolve against the folder that commands start in."""

    @abstractmethod
    def environment(self) -> Mapping[str, str]:
        """What a job started on this host inherits."""

    @abstractmethod
    def run(self, argv: Sequence[str], *, cwd: str | None = None, stdin: bytes = b"") -> Completed: ...

    @abstractmethod
    def probe(self, name: str, **arguments: Any) -> Any:
        """Call a function of `rltui.agent.probes` on this host. Arguments and result are JSON values."""
