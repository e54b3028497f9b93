"""Finds the packages that a project keeps inside itself, as most forks keep their trainer."""

from __future__ import annotations

import os
from contextlib import suppress
from itertools import islice
from typing import Sequence

MOST_FOLDERS_LISTED = 40
MOST_ENTRIES = 500
_INSTALLABLE = ("setup.py", "pyproject.toml")
_AT_THE_TOP = (".git", "requirements.txt", *_INSTALLABLE)


def inner_sources(folders: Sequence[str]) -> list[str]:
    """Folders to import from, inside the project that `folders` lead up to. The nearest come first."""
    found: list[str] = []
    for folder in folders:
        if folder in ("/", os.path.expanduser("~")):
            break
        is_top = _holds(folder, _AT_THE_TOP)
        # A README marks a project that was copied without its history, but also any of its parts.
        if is_top or (not found and _holds(folder, ("README.md",))):
            found += _sources_in(folder)
        if is_top:
            break
    return found


def _sources_in(project: str) -> list[str]:
    children = _subfolders(project)[:MOST_FOLDERS_LISTED]
    inside = children + [folder for child in children for folder in _subfolders(child)[:MOST_FOLDERS_LISTED]]
    return [folder for folder in inside if os.path.basename(folder) == "src" or _holds(folder, _INSTALLABLE)]


def _holds(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in names)


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError, ValueError), os.scandir(folder) as listing:
        return sorted(each.path for each in islice(listing, MOST_ENTRIES) if each.name[0] != "." and each.is_dir())
    return []
