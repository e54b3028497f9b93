"""The file and command operations behind `Host`, the same here and on a remote."""

from __future__ import annotations

import os
import stat
import subprocess
import tempfile
from contextlib import suppress
from typing import Sequence

COMMAND_NOT_FOUND = 127


def describe(path: str) -> tuple[int, bool, int, int] | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return status.st_size, stat.S_ISDIR(status.st_mode), status.st_mtime_ns, status.st_ino


def read(path: str, offset: int = 0, size: int = -1) -> bytes:
    with open(path, "rb") as file:
        if offset:
            file.seek(offset)
        return file.read(size)


def list_dir(path: str) -> list[str]:
    try:
        return sorted(os.listdir(path))
    except (OSError, ValueError):
        return []


def write_atomically(path: str, data: bytes) -> None:
    """A new file is private; an old one keeps its mode, and its owner where that is allowed."""
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".rltui-")
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            with suppress(FileNotFoundError, PermissionError):
                old = os.stat(path)
                os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
                os.fchown(descriptor, old.st_uid, old.st_gid)
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def replace(path: str, data: bytes, expected: bytes | None) -> bool:
    """False, with nothing written, unless the file holds `expected`. None expects no file."""
    path = os.path.realpath(path)
    exists = os.path.exists(path)
    if (read(path) if exists else None) != expected:
        return False
    if exists:
        # Renaming over a read-only file would succeed, so ask for the right to write first.
        os.close(os.open(path, os.O_WRONLY))
    write_atomically(path, data)
    return True


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def environment() -> dict[str, str]:
    return dict(os.environ)


def run(argv: Sequence[str], cwd: str | None = None, stdin: bytes = b"") -> tuple[int, bytes, bytes]:
    try:
        done = subprocess.run(argv, cwd=cwd, input=stdin, capture_output=True, check=False)
    except OSError as error:
        return COMMAND_NOT_FOUND, b"", os.fsencode(f"{error.filename}: {error.strerror}\n")
    return done.returncode, done.stdout, done.stderr
