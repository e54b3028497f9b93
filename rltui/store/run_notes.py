"""What this machine remembers of each run: where it is, and what its log showed.

A run's own folder is on the host that ran it. These notes let finished runs be listed without reaching that host.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from rltui.agent.storage.records import Record, read_record, write_record
from rltui.agent.storage.run_folder import RunFolder
from rltui.store.folders import state_folder


def noted_run_ids() -> list[str]:
    return [path.stem for path in _folder().glob("*.json")]


def read_note(run_id: str) -> Record:
    return read_record(str(_path(run_id)))


def write_note(run_id: str, note: Record) -> None:
    write_record(str(_path(run_id)), note)


def forget_run(run_id: str) -> None:
    """Along with what it measured."""
    for path in (_path(run_id), state_folder() / "peaks" / f"{run_id}.json"):
        with suppress(OSError):
            path.unlink()


def forget_deleted_runs() -> None:
    """Those that have neither a folder here nor a note of another host."""
    measured = (path.stem for path in (state_folder() / "peaks").glob("*.json"))
    for run_id in {*noted_run_ids(), *measured}:
        if not os.path.isdir(RunFolder(run_id).root) and not read_note(run_id).get("host"):
            forget_run(run_id)


def _folder() -> Path:
    return state_folder() / "notes"


def _path(run_id: str) -> Path:
    return _folder() / f"{run_id}.json"
