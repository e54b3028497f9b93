"""What saving a launch would write. `Host.replace` does the writing."""

from __future__ import annotations

import difflib
import posixpath
import re
from dataclasses import dataclass, replace

from rltui.launchfile.disk import decode, encode
from rltui.launchfile.launch import Launch
from rltui.launchfile.repair.as_meant import read_as_meant


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes
    after: bytes


def encoded(launch: Launch, path: str) -> bytes:
    """The present text of one of `launch.files`, in the encoding that it was opened in."""
    before = launch.opening.disk.known.get(path) or b""
    return before if decode(before) == launch.files[path] else encode(launch.files[path], like=before)


def runnable(launch: Launch) -> bytes:
    """What to hand to bash: a script as it stands, and pasted text as it was meant."""
    if launch.kind == "script":
        return encoded(launch, launch.path)
    meant = read_as_meant(
        launch.path, launch.files[launch.path], launch.kind == "pasted", 1, frozenset(), launch.opening.commands
    )
    return encode(meant.script.body.site.source.text, like=b"")


def changed_files(launch: Launch) -> tuple[FileChange, ...]:
    """Never a log or pasted text, which have no file to go back to."""
    return tuple(change for change in _changes(launch) if change.path != launch.path or launch.opening.is_file)


def _changes(launch: Launch) -> list[FileChange]:
    known = launch.opening.disk.known
    paths = (path for path in launch.files if path not in launch.generated or path == launch.path)
    changes = (FileChange(path, known.get(path) or b"", encoded(launch, path)) for path in paths)
    return [change for change in changes if change.before != change.after]


def diff(launch: Launch) -> str:
    """A unified diff of every unsaved edit."""
    lines: list[str] = []
    for change in _changes(launch):
        is_near = change.path.startswith(launch.opening.cwd.rstrip("/") + "/")
        name = posixpath.relpath(change.path, launch.opening.cwd) if is_near else change.path
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", decode(data)) for data in (change.before, change.after))
        lines += difflib.unified_diff(before, after, name, name, n=2)
    return "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)


def as_saved(launch: Launch) -> Launch:
    disk = launch.opening.disk.holding({change.path: change.after for change in _changes(launch)})
    return replace(launch, opening=replace(launch.opening, disk=disk))


def rebased(launch: Launch, saved: Launch) -> Launch:
    """`launch`, with what `saved` takes to be on disk. Undo uses it to step back across a save."""
    return replace(launch, opening=replace(launch.opening, disk=saved.opening.disk))
