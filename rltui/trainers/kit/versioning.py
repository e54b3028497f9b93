"""The version that is really there, and the bundled releases that stand in for one without a table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rltui.trainers.source import parse_version, release_for

if TYPE_CHECKING:
    from rltui.trainers.source import SourceTree
    from rltui.trainers.trainer import SourceSearch

_VERSION = r"\d+\.\d[\w.+-]{0,40}"
_UNRELEASED = re.compile(r"\d[._-]?(?:a|b|rc|dev)\d*(?![a-z])")


def stated_version(tree: SourceTree, search: SourceSearch, package: str, *files: str) -> str | None:
    """What pip recorded for an installed package, or else what the first of its version `files` says."""
    if tree.kind == "installed":
        records = (re.fullmatch(rf"{package}-({_VERSION})\.dist-info", name) for name in tree.host.list_dir(tree.root))
        if recorded := next((record[1] for record in records if record), search.versions.get(package)):
            return recorded
    written = rf"""(?m)\A\s*v?({_VERSION})\s*\Z|^__version__\s*=\s*['"]({_VERSION})"""
    matches = (re.search(written, tree.read(file) or "") for file in files)
    return next((match[1] or match[2] for match in matches if match), None)


def own_table(version: str, releases: Sequence[str]) -> str | None:
    """The bundled release that is this very version. A post-release counts as its release."""
    nearest = release_for(version, releases)
    is_same = nearest and parse_version(nearest) == parse_version(version)
    return nearest if is_same and not _UNRELEASED.search(version.partition("+")[0]) else None


def tables_around(version: str, releases: Sequence[str]) -> list[str]:
    """Its own table, or else the one before it and the one after it, where they exist. Oldest first."""
    if own := own_table(version, releases):
        return [own]
    wanted = parse_version(version) or (0, 0, 0)
    earlier = sum((parse_version(name) or wanted) < wanted for name in releases)
    return list(releases[max(0, earlier - 1) : earlier + 1])
