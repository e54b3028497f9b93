"""A trainer's own files, read as text, and the bundled tables that stand in for them."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rltui.findings import InputError

if TYPE_CHECKING:
    from rltui.hosts.host import Host
    from rltui.trainers.trainer import SourceSearch

Version = tuple[int, int, int]

LARGEST_SOURCE_BYTES = 2 * 2**20
TABLE_FORMAT = 1


@dataclass(frozen=True)
class SourceTree:
    """A checkout or a site-packages folder. Paths are relative to `root`."""

    host: Host
    root: str

    @property
    def kind(self) -> str:
        """As `Release.source` names it."""
        return "installed" if posixpath.basename(self.root) in ("site-packages", "dist-packages") else "checkout"

    def read(self, path: str) -> str | None:
        """None when it is missing, unreadable or too large to be source."""
        try:
            data = self.host.read(posixpath.join(self.root, path), 0, LARGEST_SOURCE_BYTES + 1)
        except (OSError, ValueError):
            return None
        if len(data) > LARGEST_SOURCE_BYTES:
            return None
        return data.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    def has(self, path: str) -> bool:
        try:
            return self.host.stat(posixpath.join(self.root, path)) is not None
        except (OSError, ValueError):
            return False


def find_source(search: SourceSearch, *markers: str) -> SourceTree | None:
    """The first searched folder that holds one of these files, given by their paths inside it."""
    trees = (SourceTree(search.host, folder.rstrip("/") or "/") for folder in search.folders)
    return next((tree for tree in trees if any(map(tree.has, markers))), None)


def parse_version(text: str | None) -> Version | None:
    """`v0.3.0.post1` is (0, 3, 0) and `0.5.dev` is (0, 5, 0). None for a commit or other text."""
    match = re.match(r"\s*v?(\d{1,6})\.(\d{1,6})(?:\.(\d{1,6}))?", text or "")
    return (int(match[1]), int(match[2]), int(match[3] or 0)) if match else None


def release_for(version: str | None, releases: Sequence[str]) -> str | None:
    """The newest of `releases` (oldest first) that is not newer than `version`; None if there is none."""
    if version in releases:
        return version
    wanted = parse_version(version)
    if wanted is None:
        return None
    return next((name for name in reversed(releases) if (found := parse_version(name)) and found <= wanted), None)


def requested_release(trainer: str, version: str, releases: Sequence[str]) -> str:
    """The bundled release that `--trainer NAME@VERSION` means."""
    release = release_for(version, releases)
    if release is None:
        raise InputError(f"{trainer} has no release {version!r}. Choose from {releases[0]} to {releases[-1]}.")
    return release


def outgrown(version: str | None, releases: Sequence[str]) -> str | None:
    """The last of `releases`, if `version` is of a later series."""
    wanted, newest = parse_version(version), parse_version(releases[-1])
    return releases[-1] if wanted and newest and wanted[:2] > newest[:2] else None


def name_releases(chosen: Iterable[str], releases: Sequence[str]) -> str:
    """`0.2 to 0.4.1, 0.7.0`: neighbours in `releases` are joined into ranges."""
    runs: list[list[int]] = []
    for index in sorted(map(releases.index, set(chosen))):
        if runs and runs[-1][1] == index - 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return ", ".join(
        releases[first] if first == last else f"{releases[first]} to {releases[last]}" for first, last in runs
    )


@dataclass(frozen=True)
class ReleaseTable:
    """JSON values by name for each release, storing a value once for all the releases in a row that share it."""

    releases: tuple[str, ...]
    """Oldest first."""
    spans: Mapping[str, Sequence[Sequence[Any]]]
    """By name: `[first release's index, last release's index, value]`."""

    @classmethod
    def of(cls, by_release: Mapping[str, Mapping[str, object]]) -> ReleaseTable:
        spans: dict[str, list[list[Any]]] = {}
        for index, entries in enumerate(by_release.values()):
            for name, value in entries.items():
                history = spans.setdefault(name, [])
                # Compared as JSON, where 0, 0.0 and false differ.
                if history and history[-1][1] == index - 1 and json.dumps(history[-1][2]) == json.dumps(value):
                    history[-1][1] = index
                else:
                    history.append([index, index, value])
        return cls(tuple(by_release), spans)

    def at(self, release: str) -> dict[str, Any]:
        index = self.releases.index(release)
        return {
            name: value for name, spans in self.spans.items() for first, last, value in spans if first <= index <= last
        }

    def releases_with(self, name: str) -> list[str]:
        return [release for first, last, _ in self.spans.get(name, ()) for release in self.releases[first : last + 1]]

    def write(self, path: Path) -> None:
        """One name a line, so that a new release makes a readable diff."""
        rows = ",\n".join(
            f"{json.dumps(name)}:{json.dumps(self.spans[name], separators=(',', ':'))}" for name in sorted(self.spans)
        )
        head = f'"format":{TABLE_FORMAT},"releases":{json.dumps(self.releases)}'
        path.write_text(f'{{{head},"spans":{{\n{rows}\n}}}}\n', encoding="utf-8")


@cache
def load_table(path: Path) -> ReleaseTable:
    stored = json.loads(path.read_bytes())
    if stored["format"] != TABLE_FORMAT:
        raise InputError(f"{path} has a format that this rltui can't read. Reinstall rltui.")
    return ReleaseTable(tuple(stored["releases"]), stored["spans"])
