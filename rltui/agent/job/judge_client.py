"""Asks a run's judge what its logs show. The judge is the scan of `tail`, kept in the run's folder as a program."""

from __future__ import annotations

import json
import os
import select
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from rltui.agent.storage.records import Record
from rltui.agent.storage.run_folder import JUDGE, RunFolder

ANSWER_SECONDS = 60
MOST_STARTS = 3


class Postmortem(NamedTuple):
    step: int | None
    """The last one logged."""
    transient: bool
    """Whether the root cause is one that passes by itself."""
    state: str | None = None
    """None when the logs weren't read."""


class Judge:
    """A process of its own, so that nothing in a log can take the supervisor down."""

    def __init__(self, folder: RunFolder, run: Record) -> None:
        program = folder.path(JUDGE)
        self._command = [sys.executable, program, str(run["stall_seconds"]), *map(folder.path, run["logs"])]
        self._starts_left = MOST_STARTS if os.path.exists(program) else 0
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def is_reading(self) -> bool:
        return self._process is not None

    @property
    def can_answer(self) -> bool:
        return self.is_reading or self._starts_left > 0

    def ask(self, standing: Record) -> Record | None:
        """None when it has more to read, or has died. Ask again while it `can_answer`."""
        with suppress(OSError, ValueError):
            process = self._process or self._start()
            if process and process.stdin and process.stdout:
                os.write(process.stdin.fileno(), json.dumps(standing).encode() + b"\n")
                if select.select([process.stdout], [], [], ANSWER_SECONDS)[0]:
                    answer: Record | None = json.loads(process.stdout.readline())
                    return answer
        self.close()
        return None

    def _start(self) -> subprocess.Popen[bytes] | None:
        if self._starts_left:
            self._starts_left -= 1
            self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self._process

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()
            self._process = None
