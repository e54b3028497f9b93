"""Prepares a private copy of the script that still believes it is the original.

A shell names its script by the path it was given, and resolves that path anew on every use. So the copy is opened by
the original's relative path, from inside a folder of the run, and its first line changes to the real working folder.
From then on `$0` and `BASH_SOURCE` lead to the user's file, while the shell goes on reading the copy.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

STAGE = "stage"
SHELLS = ("bash", "sh", "dash", "zsh", "ksh")
SPARE_DEPTH = 8
_ENTER = b'cd -- "$RLTUI_START_FOLDER" || exit; unset RLTUI_START_FOLDER OLDPWD; '
_CHANGES_FOLDER = re.compile(rb"(?:^|[\s;&|])(?:cd|pushd)\s")
_NAMES_ITSELF = re.compile(rb"\$\{?0|BASH_SOURCE")


@dataclass(frozen=True)
class Staged:
    folder: str
    """Where the command starts, relative to the run's folder; so is `path`."""
    path: str
    data: bytes
    command: tuple[str, ...]


def stage_script(script: bytes, path: str, workdir: str, args: Sequence[str], *, folder_moves: bool) -> Staged:
    """`folder_moves` says that the job gets a copy of `workdir`, so that no absolute path leads to its files."""
    name = _name_for(script, path, workdir, folder_moves)
    climbs = PurePosixPath(name).parts.count("..")
    folder = posixpath.join(STAGE, *["_"] * climbs)
    # It shares the first line, shebang and all, so that the shell's messages keep their line numbers.
    data = _ENTER + script.removeprefix(b"\xef\xbb\xbf")
    command = (*_shell(script), f"./{name}" if name.startswith(("-", "+")) else name, *args)
    return Staged(folder, posixpath.normpath(posixpath.join(folder, name)), data, command)


def _name_for(script: bytes, path: str, workdir: str, folder_moves: bool) -> str:
    if PurePosixPath(path).is_relative_to(workdir) and (folder_moves or not _names_itself_after_moving(script)):
        return posixpath.relpath(path, workdir)
    # Above the root is the root, so from any folder this leads where the absolute path does.
    depth = len(PurePosixPath(workdir).parts) + (SPARE_DEPTH if _CHANGES_FOLDER.search(script) else 0)
    return "../" * depth + path[1:]


def _names_itself_after_moving(script: bytes) -> bool:
    moves = _CHANGES_FOLDER.search(script)
    line_end = script.find(b"\n", moves.end() - 1) if moves else -1
    return line_end >= 0 and _NAMES_ITSELF.search(script, line_end) is not None


def _shell(script: bytes) -> list[str]:
    first_line = script.partition(b"\n")[0].decode(errors="replace")
    words = [word for word in first_line[2:].partition(" #")[0].split() if word != "-S"]
    is_shell = first_line.startswith("#!") and any(posixpath.basename(word) in SHELLS for word in words[:2])
    return words if is_shell else ["bash"]
