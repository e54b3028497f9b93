"""Gets a launch's config files to its job when the host's own copies are missing or differ."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rltui.findings import InputError
from rltui.hosts.host import Host


@dataclass(frozen=True)
class Shipment:
    script: bytes
    args: tuple[str, ...]
    files: Mapping[str, bytes]
    """New files to write on the host. No file that is there is ever replaced."""
    temporary: tuple[str, ...]
    """Those of them to remove when the run ends."""


def prepare_shipment(
    host: Host, run_id: str, script: bytes, args: Sequence[str], configs: Mapping[str, bytes]
) -> Shipment:
    """A file that differs goes beside the original, where its relative includes still work, under another name."""
    on_host = {path: _read(host, path) for path in configs}
    wanted, renamed = dict(configs), {}
    words = [script, *map(os.fsencode, args)]
    # Pointing one file at a renamed one makes it differ too.
    while differing := [path for path in wanted if on_host[path] not in (None, wanted[path]) and path not in renamed]:
        path = differing[0]
        folder, name = posixpath.split(path)
        renamed[path] = posixpath.join(folder, f".rltui-{run_id}-{name}")
        mention = re.compile(rb"(?<![\w.$}-])" + re.escape(os.fsencode(name)) + rb"(?![\w.-])")
        others = [data for other, data in wanted.items() if other != path]
        if sum(posixpath.basename(other) == name for other in wanted) > 1 or not any(
            map(mention.search, words + others)
        ):
            step = f"Copy it to {host.name}" if host.name else "Save it (--write)"
            raise InputError(f"The job can't be pointed at a changed copy of {name}. {step} first.")
        prefixed = f".rltui-{run_id}-".encode() + rb"\g<0>"
        words = [mention.sub(prefixed, word) for word in words]
        wanted = {other: data if other == path else mention.sub(prefixed, data) for other, data in wanted.items()}
    for path in wanted:
        if on_host[path] is None and wanted[path] != configs[path] and path not in renamed:
            renamed[path] = path  # It names a temporary file, so it must not outlive it.
    files = {renamed.get(path, path): data for path, data in wanted.items() if on_host[path] != data}
    return Shipment(words[0], tuple(map(os.fsdecode, words[1:])), files, tuple(renamed.values()))


def _read(host: Host, path: str) -> bytes | None:
    try:
        return host.read(path)
    except FileNotFoundError:
        return None
