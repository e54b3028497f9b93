"""A host's RAM, limits and disks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rltui.hosts.host import Host

_NODE_LOCAL = frozenset({"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "tmpfs", "overlay"})


@dataclass(frozen=True)
class Machine:
    ram_bytes: int | None = None
    shared_memory_bytes: int | None = None
    open_files_hard: int | None = None
    ray_head_pid: int | None = None


@dataclass(frozen=True)
class Disk:
    free_bytes: int
    total_bytes: int
    kind: str | None = None
    writable: bool = True

    @property
    def node_local(self) -> bool:
        return self.kind in _NODE_LOCAL


def read_machine(host: Host) -> Machine:
    return Machine(**host.call("machine.limits.describe"))


def read_disk(host: Host, path: str) -> Disk | None:
    reading = host.call("machine.limits.disk", path=path)
    return Disk(**reading) if reading else None
