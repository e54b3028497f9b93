"""The file operations behind `Host`, the same here and on a remote."""

from __future__ import annotations

import errno
import os
import stat
import tempfile
from contextlib import suppress


def describe(path: str) -> tuple[int, bool, int, int] | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    return status.st_size, stat.S_ISDIR(status.st_mode), status.st_mtime_ns, status.st_ino


def read(path: str, offset: int = 0, size: int = -1) -> bytes:
    """A pipe or a device is never opened: that could wait for ever, or take what another reader expects."""
    mode = os.stat(path).st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode) or os.path.realpath(path) == os.devnull):
        raise OSError(errno.EINVAL, "It is a pipe or a device, not a file", path)
    with open(path, "rb", opener=open_without_waiting) as file:
        if offset:
            file.seek(offset)
        return file.read(size) or b""


def open_without_waiting(path: str, flags: int) -> int:
    """An `opener` for `open`. Even some regular files wait for data, such as /proc/kmsg."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOCTTY)


def list_dir(path: str) -> list[str]:
    try:
        return sorted(os.listdir(path))
    except (OSError, ValueError):
        return []


def write_atomically(path: str, data: bytes) -> None:
    """For rltui's own files. A new one is private; an old one keeps its mode, and its owner where that is allowed."""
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


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def environment() -> dict[str, str]:
    return dict(os.environ)
