"""The files of one run. Each has one writer, so none needs a lock."""

from __future__ import annotations

import errno
import os
import secrets
import tempfile
import time
from contextlib import suppress
from typing import Any, Mapping

from rltui.agent.disk.folders import runs_folder
from rltui.agent.dispatch import RefusalError
from rltui.agent.storage.records import Record, encode_record, read_record, write_record

RUN = "run.json"
PLAN = "plan.json"
PROCESS = "process.json"
EXIT = "exit.json"
CLUSTER = "cluster.json"
STATE = "state.json"
STOP = "stop.json"
JUDGE = "judge.zip"

LOG = "log"
SUBMITTED_LOG = "submitted.log"
REDIRECTED_LOG = "redirected.log"
ERROR_LOG = "stderr.log"
AGENT_LOG = "supervisor.log"

RESERVED_BYTES = 4096
LEAST_ROOM_BYTES = 2**16


def new_run_id() -> str:
    return f"{time.strftime('%m%d-%H%M')}-{secrets.token_hex(2)}"


class RunFolder:
    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self.root = os.path.join(runs_folder(), run_id)

    @classmethod
    def existing(cls, run_id: str) -> RunFolder:
        folder = cls(run_id)
        if not os.path.isdir(folder.root):
            raise RefusalError(f"The folder of run {run_id} is gone: {folder.root}")
        return folder

    def path(self, *names: str) -> str:
        return os.path.join(self.root, *names)

    def read(self, name: str) -> Record:
        return read_record(self.path(name))

    def write(self, name: str, record: Mapping[str, Any]) -> bool:
        # A folder that the user deleted stays deleted.
        return os.path.isdir(self.root) and (write_record(self.path(name), record) or self._overwrite(name, record))

    def reserve(self, name: str, record: Mapping[str, Any]) -> None:
        """Sets space aside for a record that must be written even if the job fills the disk. Raises OSError."""
        with open(os.open(self.path(name), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            file.write(encode_record(record).ljust(RESERVED_BYTES))

    def _overwrite(self, name: str, record: Mapping[str, Any]) -> bool:
        """On a full disk there is no room for a new copy, but a file still has its own blocks."""
        with suppress(OSError), open(self.path(name), "r+b", buffering=0) as file:
            data, size = encode_record(record), os.fstat(file.fileno()).st_size
            if len(data) <= max(size, RESERVED_BYTES):
                return file.write(data.ljust(size)) >= len(data)
        return False

    def disk_is_full(self) -> bool:
        """By trying it, since free space says nothing of a quota."""
        try:
            with tempfile.TemporaryFile(dir=self.root) as file:
                file.write(os.urandom(LEAST_ROOM_BYTES))
        except OSError as error:
            return error.errno in (errno.ENOSPC, errno.EDQUOT)
        return False

    def size(self, name: str) -> int:
        try:
            return os.path.getsize(self.path(name))
        except OSError:
            return 0

    @property
    def stop_requested(self) -> bool:
        return os.path.exists(self.path(STOP))
