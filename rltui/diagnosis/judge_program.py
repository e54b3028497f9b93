"""The program that judges a run for its supervisor: the scan of `tail`, with no screen, cards or fixes.

It may run on a bare Python 3.8, and so may all that it imports. `packing` puts those into one file.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from rltui.diagnosis.hearing import Hearing
from rltui.diagnosis.matching import Rulebook
from rltui.diagnosis.pace import Pace
from rltui.diagnosis.recognition import Dialect
from rltui.diagnosis.rule import Rule
from rltui.diagnosis.snapshot import JobStatus
from rltui.diagnosis.survey import Survey
from rltui.findings import InputError
from rltui.logs.merged import MergedLog
from rltui.logs.source import FileSource

TURN_SECONDS = 2.0


class Knowledge(NamedTuple):
    rules: Sequence[Rule]
    dialects: Sequence[Dialect]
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
        self._rulebook = Rulebook(knowledge.rules, {})
        self._log = MergedLog([FileSource(path) for path in paths])
        self._start_over()

    def _start_over(self) -> None:
        self._survey = Survey(self._log, self._rulebook, self._knowledge.dialects, self._knowledge.trainer)
        written = [os.path.getmtime(path) for path in self._paths if os.path.isfile(path) and os.path.getsize(path)]
        age = max(0.0, time.time() - max(written, default=time.time()))
        self._pace = Pace(self._least_silence, time.monotonic() - age)

    def answer(self, job: JobStatus) -> dict[str, Any] | None:
        """None while there is more to read, so that a long log doesn't keep the supervisor from its other work."""
        self._log.refresh(final=job.ended)
        if self._survey.restarts != self._log.restarts:
            self._start_over()
        until = time.monotonic() + TURN_SECONDS
        while self._survey.advance():
            if time.monotonic() > until:
                return None
        if job.ended:
            self._survey.finish()
        hearing = Hearing(self._survey, self._pace, job, time.monotonic())
        return {
            "state": hearing.verdict.state,
            "step": self._survey.steps.step,
            "total_steps": self._survey.steps.total,
            "transient": hearing.transient,
            "stalled_seconds": hearing.stalled_seconds,
        }
