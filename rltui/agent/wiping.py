"""Whether what a script deletes before training would take a checkpoint with it."""

from __future__ import annotations

import glob
import os
from fnmatch import fnmatch
from pathlib import PurePosixPath
from typing import Iterable, Sequence

from rltui.agent.checkpoints import saved_checkpoints
from rltui.agent.records import Record


def harmful(deletions: Sequence[Record], folder: str, step_glob: str | None, marker: str | None) -> list[int]:
    """The positions of those `runs.deletions.Deletion`s that would."""
    if not deletions:
        return []
    needed = [os.path.join(folder, marker)] if marker else []
    for checkpoint in saved_checkpoints(folder, step_glob).values():
        for inner, _, names in os.walk(checkpoint):
            needed += [inner, *(os.path.join(inner, name) for name in names)]
    spellings = {*needed, *map(os.path.realpath, needed)}
    paths = spellings | {str(parent) for path in spellings for parent in PurePosixPath(path).parents}
    return [at for at, deletion in enumerate(deletions) if _takes_any(deletion, paths)]


def _takes_any(deletion: Record, paths: Iterable[str]) -> bool:
    pattern = deletion["pattern"]
    if deletion["is_vague"]:
        hits = [path for path in paths if fnmatch(path, pattern)]
    else:  # The pattern itself too, for a quoted name with brackets in it.
        matched = {spelling for path in (pattern, *glob.glob(pattern)) for spelling in (path, os.path.realpath(path))}
        hits = [path for path in paths if path in matched]
    if deletion["names"]:
        inside = tuple(f"{hit.rstrip('/')}/" for hit in hits)
        below = [os.path.basename(path).lower() for path in paths if f"{path}/".startswith(inside)]
        return any(fnmatch(name, wanted.lower()) for name in below for wanted in deletion["names"])
    return any(deletion["takes_folders"] or not os.path.isdir(hit) for hit in hits)
