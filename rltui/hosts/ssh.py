"""Another machine, reached through the system's ssh."""

from __future__ import annotations

import os
import sys
import termios
import threading
import time
from typing import Any

from rltui.findings import InputError
from rltui.hosts.connection import Connection
from rltui.hosts.host import Host, HostUnreachableError

LONGEST_PAUSE_SECONDS = 30.0


class SshHost(Host):
    name: str

    def __init__(self, name: str) -> None:
        if not name or name.startswith("-") or not name.isprintable() or any(sign in name for sign in " '\"`$;|&<>()"):
            # Older releases of ssh would hand such a name to a shell, through ProxyCommand's %h.
            raise InputError(f"{name!r} is no host name. Give an alias from ~/.ssh/config, or USER@HOST.")
        self.name = name
        self._connection: Connection | None = None
        self._connecting = threading.Lock()
        self._failure = ""
        self._pause = 0.0
        self._next_try = 0.0

    def connect(self, *, may_prompt: bool = False) -> Connection:
        may_prompt = may_prompt and not _screen_is_up()
        with self._connecting:
            if self._connection and self._connection.is_open:
                return self._connection
            # Servers ban addresses that keep failing to log in.
            if not may_prompt and time.monotonic() < self._next_try:
                raise HostUnreachableError(self._failure)
            try:
                self._connection = Connection(self.name, may_prompt=may_prompt)
            except HostUnreachableError as error:
                self._failure = str(error)
                self._pause = min(LONGEST_PAUSE_SECONDS, max(0.5, self._pause * 1.5))
                self._next_try = time.monotonic() + self._pause
                raise
            if self._connection.trouble and not _screen_is_up():
                print(f"rltui: {self._connection.trouble}", file=sys.stderr)
            self._pause = 0.0
            return self._connection

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def call(self, function: str, /, **arguments: Any) -> Any:
        reply = self.connect().request(function, arguments)
        if "os_error" in reply:
            raise OSError(*reply["os_error"])
        if "refusal" in reply:
            raise InputError(reply["refusal"])
        if "fault" in reply:
            raise RuntimeError(f"{function} failed on {self.name}: {reply['fault']}")
        return reply["result"]


_hosts: dict[str, SshHost] = {}


def shared_host(name: str) -> SshHost:
    return _hosts.setdefault(name, SshHost(name))


def close_shared_hosts() -> None:
    while _hosts:
        _hosts.popitem()[1].close()


def _screen_is_up() -> bool:
    """A full-screen program takes the terminal out of line mode."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY)
    except OSError:
        return False
    try:
        return not termios.tcgetattr(terminal)[3] & termios.ICANON
    finally:
        os.close(terminal)
