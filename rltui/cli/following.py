"""Prints a line, or a JSON object, for each thing that happens in a job."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from rltui.cli.output import note, show, show_json
from rltui.diagnosis.events import events_between
from rltui.diagnosis.snapshot import Snapshot
from rltui.report.as_json import dumps, event_json
from rltui.report.finding_text import where
from rltui.report.run_text import event_lines
from rltui.runs.watch.wait import POLL_SECONDS, wait_for

if TYPE_CHECKING:
    from rltui.runs.run import Run
    from rltui.runs.watch.targets import Observation, Watch

UNDECIDED_SECONDS = 5.0
"""Most jobs that an error ends have exited by then."""


class _Printer:
    def __init__(self, *, as_json: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self._as_json, self._clock = as_json, clock
        self._mention_at: dict[str, float] = {}
        self._watch: Watch | None = None
        self._before = Snapshot()
        self._disconnected: str | None = None

    def __call__(self, watch: Watch, observation: Observation) -> None:
        if watch is not self._watch:  # A retry is a new run with a new log.
            self._watch, self._before = watch, Snapshot()
            self._mention_at = {}
            if observation.run and not self._as_json:
                show([f"Run {observation.run.id}; Ctrl-C detaches and leaves it running."])
        if observation.disconnected != self._disconnected:
            self._disconnected = observation.disconnected
            note(f"{self._disconnected} Reconnecting." if self._disconnected else "Reconnected.")
        now = watch.investigation.snapshot()
        if now.planning:  # A finding is printed once, so it waits for its fixes.
            return
        if not (self._as_json or observation.is_final):
            now = self._without_undecided(now)
        for event in events_between(self._before, now):
            if self._as_json:
                show_json(dumps(event_json(event), one_line=True))
            else:
                show(event_lines(event))
        self._before = now

    def _without_undecided(self, now: Snapshot) -> Snapshot:
        """An error's card waits until the run shows what it meant. If that takes long, it gets a line meanwhile."""
        time_now = self._clock()
        self._mention_at = {
            each.title: self._mention_at.get(each.title, time_now + UNDECIDED_SECONDS) for each in now.undecided
        }
        for finding in now.undecided:
            if time_now >= self._mention_at[finding.title]:
                self._mention_at[finding.title] = inf
                show([f"{finding.title} ({where(finding)})"])
        return replace(now, findings=tuple(each for each in now.findings if each not in now.undecided))


def print_until_it_ends(run: Run) -> Run:
    return wait_for(run, _Printer(as_json=False))


def print_events(watch: Watch, *, as_json: bool) -> Observation:
    printer = _Printer(as_json=as_json)
    while True:
        observation = watch.poll()
        printer(watch, observation)
        if observation.is_final:
            return observation
        time.sleep(POLL_SECONDS)
