"""The other runs of this machine, and the lock under which launches look at each other."""

from __future__ import annotations

import fcntl
import os
from contextlib import ExitStack, contextmanager, suppress
from typing import Iterator

from rltui.agent.disk.files import list_dir
from rltui.agent.disk.folders import runs_folder
from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import RUN, STATE, RunFolder

LOCK = "launch.lock"


@contextmanager
def alone() -> Iterator[None]:
    with ExitStack() as held:
        with suppress(OSError):  # Some cluster file systems have no locks, and a full disk takes no file.
            lock = held.enter_context(open(os.path.join(os.path.dirname(runs_folder()), LOCK), "ab"))
            fcntl.flock(lock, fcntl.LOCK_EX)
            held.callback(fcntl.flock, lock, fcntl.LOCK_UN)
        yield


def unfinished_runs() -> Iterator[tuple[RunFolder, Record]]:
    for folder in map(RunFolder, list_dir(runs_folder())):
        if "ending" not in folder.read(STATE) and (run := folder.read(RUN)) and not run.get("refused"):
            yield folder, run
