"""The program that judges a run for its supervisor: the scan of `tail`, with no screen, findings or fixes.

It may run on a bare Python 3.8, and so may all that it imports. `packing` puts those into one file.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from rltui.diagnosis.cause.judgement import Judgement
from rltui.diagnosis.health.step_time import StepTimer
from rltui.diagnosis.matching.log_format import LogFormat
from rltui.diagnosis.matching.phases import Phases
from rltui.diagnosis.matching.rule import Rule
from rltui.diagnosis.matching.rulebook import Rulebook
from rltui.diagnosis.scan.scan import Scan
from rltui.diagnosis.snapshot import JobStatus
from rltui.findings import InputError
from rltui.logs.merged import MergedLog
from rltui.logs.source import FileSource

TURN_SECONDS = 2.0


class Knowledge(NamedTuple):
    rules: Sequence[Rule]
    log_formats: Sequence[LogFormat]
    trainer: str | None


def main(knowledge: Knowledge) -> None:
    """Answers each line of input, which says how the job stands, with a line on what its logs show."""
    least_silence, *paths = sys.argv[1:]
    reader = _Reader(knowledge, paths, float(least_silence))
    for line in sys.stdin:
        job = JobStatus.of(json.loads(line))
        try:
            answer = reader.answer(job)
        except InputError:  # The job's output is not text.
            answer = {"state": job.state_without_log, "step": None, "transient": False, "stalled_seconds": None}
        print(json.dumps(answer), flush=True)


class _Reader:
    def __init__(self, knowledge: Knowledge, paths: Sequence[str], least_silence: float) -> None:
        self._knowledge, self._paths, self._least_silence = knowledge, paths, least_silence
        self._rulebook = Rulebook(knowledge.rules, {}, Phases(knowledge.log_formats))
        self._log = MergedLog([FileSource(path) for path in paths])
        self._start_over()

    def _start_over(self) -> None:
        self._scan = Scan(self._log, self._rulebook, self._knowledge.log_formats, self._knowledge.trainer)
        written = [os.path.getmtime(path) for path in self._paths if os.path.isfile(path) and os.path.getsize(path)]
        age = max(0.0, time.time() - max(written, default=time.time()))
        self._timer = StepTimer(self._least_silence, time.monotonic() - age)

    def answer(self, job: JobStatus) -> dict[str, Any] | None:
        """None while there is more to read, so that a long log doesn't keep the supervisor from its other work."""
        self._log.refresh(final=job.ended)
        if self._scan.restarts != self._log.restarts:
            self._start_over()
        until = time.monotonic() + TURN_SECONDS
        while self._scan.advance():
            if time.monotonic() > until:
                return None
        if job.ended:
            self._scan.finish()
        judgement = Judgement(self._scan, self._timer, job, time.monotonic())
        return {
            "state": judgement.conclusion.state,
            "step": self._scan.gathered.steps.step,
            "total_steps": self._scan.gathered.steps.total,
            "transient": judgement.transient,
            "stalled_seconds": judgement.stalled_seconds,
        }
