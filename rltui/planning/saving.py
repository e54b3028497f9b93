"""Writes a launch's edited files to the machines that hold them, all or none, and sees what others wrote there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rltui.findings import InputError
from rltui.hosts.host import Host, HostUnreachableError
from rltui.hosts.local import LocalHost
from rltui.launchfile.disk import decode
from rltui.launchfile.launch import Launch
from rltui.launchfile.saving import FileChange
from rltui.planning.opening import LaunchFiles


class ChangedMeanwhileError(InputError):
    """Someone else wrote to a file since it was opened. Nothing was saved, and the edits are still held."""


@dataclass(frozen=True)
class ChangedFile:
    path: str
    planned: str | None
    """As it was opened or last saved, without unsaved edits. None if it was looked for and missing."""
    now: str | None
    """None if it is gone, or can't be read."""


def changed_on_disk(launch: Launch, files: LaunchFiles) -> list[ChangedFile]:
    changed = []
    for path, planned in list(launch.opening.disk.known.items()):
        is_a_file = launch.opening.is_file if path == launch.path else path not in launch.generated
        if is_a_file and (now := files.read(path, at_least=len(planned or b"") + 1)) != planned:
            changed.append(ChangedFile(path, *(None if data is None else decode(data) for data in (planned, now))))
    return changed


def save(changes: Sequence[FileChange], files: LaunchFiles) -> list[str]:
    """The paths written, as the machines that hold them know them."""
    here: list[FileChange] = []
    there: list[FileChange] = []
    for change in changes:
        host, path = files.locate(change.path)
        (there if host.name else here).append(FileChange(path, change.before, change.after))
    # The files here go first, since they can be put back even when the connection is lost.
    _save_on(LocalHost(), here)
    try:
        _save_on(files.host, there)
    except BaseException:
        _put_back(here)
        raise
    return [change.path for change in (*here, *there)]


def create(path: str, data: bytes) -> None:
    try:
        LocalHost().call("disk.safe_save.create", path=path, data=data)
    except FileExistsError:
        raise InputError(f"{path} exists already. Choose another name.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} was not saved: {getattr(error, 'strerror', None) or error}.") from None


def _save_on(host: Host, changes: Sequence[FileChange]) -> None:
    try:
        changed = host.save([(each.path, each.before, each.after) for each in changes]) if changes else None
    except HostUnreachableError as error:
        raise InputError(f"{error} Either all of the files there were saved or none was. Save again.") from None
    except OSError as error:
        raise InputError(f"{error.filename} can't be written: {error.strerror}. Nothing was saved.") from None
    if changed:
        raise ChangedMeanwhileError(f"{changed} changed since it was opened, so nothing was saved.")


def _put_back(changes: Sequence[FileChange]) -> None:
    try:
        _save_on(LocalHost(), [FileChange(each.path, each.after, each.before) for each in changes])
    except InputError:
        saved = ", ".join(each.path for each in changes)
        raise InputError(f"Only {saved} was saved: the other machine's files were not. Save again.") from None
