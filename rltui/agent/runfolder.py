"""The files of one run. Each has one writer, so none needs a lock."""

from __future__ import annotations

import os
import secrets
import time
from typing import Any, Mapping

from rltui.agent.dispatch import RefusalError
from rltui.agent.folders import runs_folder
from rltui.agent.records import Record, read_record, write_record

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
        return os.path.isdir(self.root) and write_record(self.path(name), record)

    def size(self, name: str) -> int:
        try:
            return os.path.getsize(self.path(name))
        except OSError:
            return 0

    @property
    def stop_requested(self) -> bool:
        return os.path.exists(self.path(STOP))
