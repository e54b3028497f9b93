"""What processes hold open, and who is connected to them. Without /proc, nothing is known."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Iterable, NamedTuple

ESTABLISHED, LISTENING = "01", "0A"
UNIX_LISTENING = "00010000"
IPV4_IN_IPV6 = "0000000000000000FFFF0000"


class Clients(NamedTuple):
    """The processes, out of some group, that a process outside the group is connected to."""

    from_here: set[int]
    from_elsewhere: set[int]


class _Socket(NamedTuple):
    near: str
    far: str
    state: str
    name: str


def held_by(pid: int) -> dict[int, str]:
    """By descriptor: a path, `pipe:[N]` or `socket:[N]`."""
    held = {}
    with suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                held[int(number)] = os.readlink(f"/proc/{pid}/fd/{number}")
    return held


def listens_on_a_path(pid: int) -> bool:
    listening = {f"socket:[{row[6]}]" for row in _rows("unix") if row[3] == UNIX_LISTENING}
    return not listening.isdisjoint(held_by(pid).values())


def outside_clients(group: Iterable[int]) -> Clients:
    pids = list(group)
    # Before and after, or a short connection within the group would seem to come from outside.
    holders = {name: pid for pid in pids for name in held_by(pid).values()}
    sockets = [
        _Socket(_plain(row[1]), _plain(row[2]), row[3], f"socket:[{row[9]}]") for row in (*_rows("tcp"), *_rows("tcp6"))
    ]
    holders.update({name: pid for pid in pids for name in held_by(pid).values()})
    ports = {one.near[-4:] for one in sockets if one.state == LISTENING and one.name in holders}
    by_ends = {(one.near, one.far): one for one in sockets}
    clients = Clients(set(), set())
    for one in sockets:
        if one.state == ESTABLISHED and one.name in holders and one.near[-4:] in ports:
            client = by_ends.get((one.far, one.near))
            if client is None and one.far[:-4] != one.near[:-4]:
                clients.from_elsewhere.add(holders[one.name])
            elif client and client.state == ESTABLISHED and client.name not in holders:
                clients.from_here.add(holders[one.name])
    return clients


def _plain(address: str) -> str:
    return address[len(IPV4_IN_IPV6) :] if address.startswith(IPV4_IN_IPV6) else address


def _rows(table: str) -> list[list[str]]:
    with suppress(OSError), open(f"/proc/net/{table}", errors="replace") as file:
        return [row for row in map(str.split, list(file)[1:]) if len(row) > 6]
    return []
