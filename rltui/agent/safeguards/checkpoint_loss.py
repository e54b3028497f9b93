"""Whether what a script deletes before training would take a checkpoint with it."""

from __future__ import annotations

import glob
import os
import re
from fnmatch import fnmatch
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import Iterable, Iterator, Sequence

from rltui.agent.safeguards.checkpoints import saved_checkpoints
from rltui.agent.storage.records import Record

MOST_PATHS = 100_000
_SAVED = re.compile(r"(?:\.(?:pth?|safetensors|ckpt|distcp)|(?:checkpoint|ckpt|step|iter)[-_]?\d+)$")


def harmful(deletions: Sequence[Record], folder: str, step_glob: str | None, marker: str | None) -> list[int]:
    """The positions of those `runs.script.deletions.Deletion`s that would."""
    needed = [os.path.join(folder, marker)] if marker else []
    for checkpoint in saved_checkpoints(folder, step_glob).values() if deletions else ():
        needed += _all_within(checkpoint)
    return _taking(deletions, needed)


def place_that_deletes(deletions: Sequence[Record], folder: str, saving: Record) -> str | None:
    found = harmful(deletions, folder, saving["step_glob"], saving["marker"])
    return deletions[found[0]]["place"] if found else None


def place_that_may_delete(deletions: Sequence[Record], since: float) -> str | None:
    """For a job whose checkpoints can't be located: one that takes what looks like saved weights, or can't be told."""
    for deletion in deletions:
        if deletion["pattern"] == "*":
            return str(deletion["place"])
        paths = (path for match in glob.glob(deletion["pattern"]) for path in chain([match], _all_within(match)))
        saved = [path for path in islice(paths, MOST_PATHS) if _SAVED.search(path) and _modified(path) >= since]
        if _taking([deletion], saved):
            return str(deletion["place"])
    return None


def _all_within(folder: str) -> Iterator[str]:
    for inner, _, names in os.walk(folder):
        yield from (inner, *(os.path.join(inner, name) for name in names))


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0


def _taking(deletions: Sequence[Record], needed: Sequence[str]) -> list[int]:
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
