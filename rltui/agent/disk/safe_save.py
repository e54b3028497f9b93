"""Saves a user's files: all of them or none, each with its owner, group, mode, links and attributes.

A file is replaced by a finished copy where the copy can be made its equal. That is atomic, and a shell that is running
the script reads on in the old one. Any other file, such as a teammate's or one with hard links, is written in place.
"""

from __future__ import annotations

import errno
import os
import stat
import tempfile
from contextlib import ExitStack, suppress
from typing import NamedTuple, Sequence

from rltui.agent.disk.files import read
from rltui.agent.dispatch import RefusalError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Save(NamedTuple):
    path: str
    before: bytes
    after: bytes
    copy: str | None
    """The finished replacement; None for a file that is written in place."""


def save(files: Sequence[tuple[str, bytes, bytes]]) -> str | None:
    """Each is a path, the bytes that it should hold now, and its new bytes.

    Returns the first path that holds something else, with nothing written. An OSError names the file that failed.
    """
    changed = next((path for path, before, after in files if _content(path) not in (before, after)), None)
    if changed is None:
        _refuse_two_texts_for_one_file(files)
        with ExitStack() as copies:
            saves = [_prepared(path, before, after, copies) for path, before, after in files]
            # Writing in place can run out of room and renaming hardly can, so the renames wait.
            _commit(sorted(saves, key=lambda each: each.copy is not None))
    return changed


def create(path: str, data: bytes) -> None:
    """A new private file, whole or not at all. FileExistsError if the name is taken."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        _write_at(descriptor, data, 0)
    except BaseException:
        os.unlink(path)
        raise
    finally:
        os.close(descriptor)


def _content(path: str) -> bytes | None:
    try:
        return read(path)
    except FileNotFoundError:
        return None


def _refuse_two_texts_for_one_file(files: Sequence[tuple[str, bytes, bytes]]) -> None:
    for path, _, after in files:
        for other, _, others_after in files:
            if after != others_after and os.path.samefile(path, other):
                raise RefusalError(f"{path} and {other} are one file, edited in two ways. Undo one; nothing was saved.")


def _prepared(path: str, before: bytes, after: bytes, copies: ExitStack) -> _Save:
    path = os.path.realpath(path)
    # Renaming over a read-only file would succeed, so ask for the right to write first.
    os.close(os.open(path, os.O_WRONLY))
    try:
        return _Save(path, before, after, _equal_copy(path, after, copies))
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise OSError(error.errno, error.strerror, path) from None
        return _Save(path, before, after, None)


def _equal_copy(path: str, data: bytes, copies: ExitStack) -> str | None:
    """A file beside it that differs only in what it holds. None or an OSError where there can be no such file."""
    old, folder = os.stat(path), os.path.dirname(path)
    # Only Linux shows Python a file's attributes, and only then can they be copied.
    if old.st_nlink > 1 or old.st_dev != os.stat(folder).st_dev or not hasattr(os, "listxattr"):
        return None
    descriptor, copy = tempfile.mkstemp(dir=folder, prefix=".rltui-")
    copies.callback(_remove, copy)
    try:
        os.fchown(descriptor, old.st_uid, old.st_gid)
        _write_at(descriptor, data, 0)
    finally:
        os.close(descriptor)
    wanted, inherited = _attributes(path), _attributes(copy)
    for name in inherited.keys() - wanted.keys():  # The folder's default ACL.
        os.removexattr(copy, name)
    for name, value in wanted.items() - inherited.items():
        os.setxattr(copy, name, value)
    os.chmod(copy, stat.S_IMODE(old.st_mode))
    return copy if _all_but_content(copy) == _all_but_content(path) else None


def _attributes(path: str) -> dict[str, bytes]:
    """ACLs and security labels are among them."""
    try:
        return {name: os.getxattr(path, name) for name in os.listxattr(path)}
    except OSError as error:
        if error.errno == errno.ENOTSUP:
            return {}
        raise


def _all_but_content(path: str) -> tuple[int, int, int, dict[str, bytes]]:
    status = os.stat(path)
    return status.st_uid, status.st_gid, status.st_mode, _attributes(path)


def _remove(copy: str) -> None:
    with suppress(OSError):
        os.unlink(copy)


def _commit(saves: Sequence[_Save]) -> None:
    for count, each in enumerate(saves, 1):
        try:
            _put_in_place(each)
        except OSError as error:
            _put_back(saves[:count], error.strerror or str(error))
            raise OSError(error.errno, error.strerror, each.path) from None
        except KeyboardInterrupt:
            _put_back(saves[:count], "it was interrupted")
            raise


def _put_in_place(save: _Save) -> None:
    if save.copy is not None:
        with suppress(OSError):  # A file that is mounted into a container can't be renamed over.
            os.replace(save.copy, save.path)
            return
    _overwrite(save.path, save.after)


def _put_back(saves: Sequence[_Save], cause: str) -> None:
    left = []
    for each in reversed(saves):
        try:
            if read(each.path) != each.before:
                _overwrite(each.path, each.before)
        except OSError:
            left.append(each.path)
    if left:
        raise RefusalError(f"Saving failed ({cause}), and {', '.join(left)} could not be put back. Check before use.")


def _overwrite(path: str, data: bytes) -> None:
    """What lies past the old end goes first, so a full disk is met before any old byte is touched."""
    descriptor = os.open(path, os.O_WRONLY)
    try:
        old = os.fstat(descriptor)
        try:
            _write_at(descriptor, data[old.st_size :], old.st_size)
        except OSError:
            os.ftruncate(descriptor, old.st_size)
            raise
        _write_at(descriptor, data[: old.st_size], 0)
        os.ftruncate(descriptor, len(data))
    finally:
        os.close(descriptor)


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    while data:
        written = os.pwrite(descriptor, data, offset)
        data, offset = data[written:], offset + written
    os.fsync(descriptor)  # NFS tells of a full disk only now.
