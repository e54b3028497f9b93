"""Read files and run commands, here or over SSH."""

from __future__ import annotations

import os
import re

from rltui.findings import InputError
from rltui.hosts.host import Host, HostUnreachableError
from rltui.hosts.local import LocalHost

_REMOTE_PATH = re.compile(r"(?P<user>[^/:\[]*@)?(?:\[(?P<address>[^/\]]+)\]|(?P<name>[^/:]+)):(?!//)(?P<path>.+)", re.S)


def open_host(name: str | None, *, may_prompt: bool = True) -> Host:
    """Connects at once, and shares that connection with every later caller. InputError if it can't.

    ssh may ask for a password only while no screen is using the terminal, so call this before starting one.
    """
    if name is None:
        return LocalHost()
    from rltui.hosts.ssh import shared_host

    host = shared_host(name)
    try:
        host.connect(may_prompt=may_prompt)
    except HostUnreachableError as error:
        raise InputError(str(error)) from None
    return host


def split_remote_path(text: str) -> tuple[str | None, str]:
    """`HOST:PATH` as scp reads it. A file that exists here wins, whatever its name holds."""
    match = _REMOTE_PATH.fullmatch(text)
    if match is None or os.path.lexists(text):
        return None, text
    return (match["user"] or "") + (match["address"] or match["name"]), match["path"]
