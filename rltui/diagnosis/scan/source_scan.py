"""Takes each line and passage that the scanner finds in one source to whatever reads it."""

from __future__ import annotations

import re
from bisect import insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from heapq import merge
from operator import itemgetter
from typing import Callable, Tuple

from rltui.diagnosis.matching.log_format import LogFormat
from rltui.diagnosis.matching.rulebook import Rulebook
from rltui.diagnosis.scan.error_groups import ErrorGroups
from rltui.diagnosis.scan.folding import folds_in
from rltui.diagnosis.scan.gathered import MAX_ACTORS, MAX_FOLDS, Gathered
from rltui.diagnosis.scan.incidents import incidents_in
from rltui.logs import disclosures
from rltui.logs.line import as_shown
from rltui.logs.marks import Fold
from rltui.logs.merged import MergedLog
from rltui.logs.metrics import Place
from rltui.logs.outlines import LONGEST_OUTLINE_BYTES, outline_as_json
from rltui.logs.passage import Passage, read_passage
from rltui.logs.prefilter import Trigger
from rltui.logs.quoting import Quotations
from rltui.logs.scanner import Scanner, Triggers, WatchedLine
from rltui.logs.step_lines import StepLines
from rltui.logs.steps import LineFormat

_RAY_JOB = re.compile(r"Job '[\w.-]+' (?P<news>submitted successfully|succeeded)\s*$")
_RAY_JOB_TRIGGERS = (Trigger(b"' submitted successfully"), Trigger(b"' succeeded"))
_STEP_WITH_PAIRS = re.compile(r"(?P<step>.*?) (?P<pairs>\{.*)")

Update = Tuple[int, Callable[[ErrorGroups], None]]
"""A change to a source's errors, with the offset that brings it."""


class Watchlist:
    """What to scan for. It is compiled once for all sources."""

    def __init__(
        self, log_formats: Sequence[LogFormat], launch_triggers: Sequence[Trigger], rulebook: Rulebook
    ) -> None:
        by_trigger: dict[Trigger, list[tuple[LogFormat, LineFormat]]] = {}
        for log_format in log_formats:
            for form in log_format.formats:
                for trigger in form.triggers:
                    by_trigger.setdefault(trigger, []).append((log_format, form))
        about_launch = (*launch_triggers, *_RAY_JOB_TRIGGERS)
        self.formats = [*by_trigger.values(), *([] for _ in about_launch)]
        """By tag, the formats that a line may be in; none if it is about the launch. Later tags are of secrets."""
        self.triggers = Triggers([*by_trigger, *about_launch, *disclosures.TRIGGERS], rulebook.triggers)


class SourceScan:
    def __init__(
        self, log: MergedLog, source: int, rulebook: Rulebook, watchlist: Watchlist, gathered: Gathered
    ) -> None:
        self._source, self._rulebook, self._gathered = source, rulebook, gathered
        self._formats = watchlist.formats
        self._read_bytes = log.sources[source].read
        self._position_of = partial(log.position_of, source)
        self._scanner = Scanner(watchlist.triggers, rulebook.knows_line)
        self._errors = ErrorGroups()
        self._step_lines = StepLines()
        self._waiting: list[Update] = []
        """Steps and launches within the open passage, which must be entered in order with its errors."""
        self._line_offset = -1
        self._tried: set[int] = set()
        self._held: dict[int, tuple[LogFormat, LineFormat, bytes, int, Place]] = {}
        """The last line of each format that was met before its trainer was recognized."""
        self._outline: tuple[LineFormat, str, int, Place] | None = None
        """A step whose metrics are on the lines after its number, which haven't all come."""
        self._view: tuple[int, ErrorGroups, list[Fold]] | None = None

    @property
    def lines(self) -> int:
        return self._scanner.lines

    def feed(self, data: bytes) -> None:
        self._read_outline()
        self._take(self._scanner.feed(data))

    def _take(self, found: Iterable[WatchedLine | Passage]) -> None:
        for each in found:
            if isinstance(each, Passage):
                self._take_passage(each)
            else:
                self._take_line(*each)

    def _take_line(self, tag: int, data: bytes, offset: int) -> None:
        gathered = self._gathered
        if tag >= len(self._formats):
            disclosures.note(data)
            return
        if offset != self._line_offset:
            self._line_offset, self._tried = offset, set()
        if not self._formats[tag]:
            self._note_launch(data, offset)
        for log_format, form in self._formats[tag]:
            if id(form) not in self._tried and gathered.steps.has_use_for(form, self._source):
                self._tried.add(id(form))
                self._try_format(log_format, form, data, offset)

    def _note_launch(self, data: bytes, offset: int) -> None:
        gathered = self._gathered
        ray_job = _RAY_JOB.search(as_shown(data).text) if b"Job '" in data else None
        if ray_job and ray_job["news"] == "succeeded":
            gathered.ray_job_succeeded = True
        elif ray_job or gathered.launch_lines.note(data, self._position_of(offset)):
            gathered.recognizer.look_at(data)
            gathered.steps.finished = gathered.ray_job_succeeded = False
            self._enter(offset, ErrorGroups.settle)

    def _try_format(self, log_format: LogFormat, form: LineFormat, data: bytes, offset: int) -> None:
        recognizer = self._gathered.recognizer
        matches = self._step_lines.matches(form, data)
        if not matches:
            return
        place = Place(self._position_of(offset), self._source, self._scanner.number_at(offset))
        if recognizer.log_format is not log_format:
            recognizer.look_at(self._scanner.before(offset) + data)
            if form.recognizes:
                recognizer.heard(log_format)
        if recognizer.log_format is not log_format:
            self._held[id(form)] = log_format, form, data, offset, place
            return
        if form.recognizes:
            recognizer.heard(log_format)
        while self._held:
            owner, held_form, held, at, held_place = self._held.pop(next(iter(self._held)))
            if owner is log_format:
                self._read(held_form, self._step_lines.matches(held_form, held), at, held_place)
        self._read(form, matches, offset, place)

    def _read(self, form: LineFormat, matches: list[re.Match[str]], offset: int, place: Place) -> None:
        gathered = self._gathered
        if form.pairs == "outline" and matches:
            self._outline = replace(form, pairs="json"), matches[-1]["step"], offset, place
            self._read_outline()
            return
        moved_on = [gathered.steps.read(form, match, place) for match in matches]
        if any(moved_on):
            gathered.stepped_sources.add(self._source)
            gathered.progress_count += 1
            gathered.ray_job_succeeded = False
            self._enter(offset, partial(ErrorGroups.progressed, step=gathered.steps.step))
        if (any(moved_on) or form.kind == "finished") and gathered.steps.is_over:
            self._enter(offset, ErrorGroups.training_ended)

    def _read_outline(self, *, is_all: bool = False) -> None:
        if self._outline:
            form, step, offset, place = self._outline
            pairs = outline_as_json(self._read_bytes(offset, LONGEST_OUTLINE_BYTES), is_all=is_all)
            if match := pairs and _STEP_WITH_PAIRS.match(f"{step} {pairs}"):
                self._outline = None
                self._read(form, [match], offset, place)

    def _enter(self, offset: int, update: Callable[[ErrorGroups], None]) -> None:
        if self._scanner.in_passage:
            self._waiting.append((offset, update))
        else:
            update(self._errors)

    def _take_passage(self, passage: Passage) -> None:
        gathered = self._gathered
        gathered.recognizer.look_at(passage.data)
        for fold in self._read_closely(passage, self._errors):
            if len(gathered.folds) < MAX_FOLDS:
                insort(gathered.folds, fold)
        self._waiting = []

    def finish(self) -> None:
        if self._outline:
            self._read_outline(is_all=True)
            self._view = None
        if self._scanner.unfinished_line[0]:
            self._take(self._scanner.finish())
            self._view = None

    def so_far(self) -> tuple[ErrorGroups, list[Fold]]:
        unfinished, offset = self._scanner.unfinished_line
        if self._view is None or self._view[0] != offset + len(unfinished):
            errors, folds = self._errors, []
            if passage := self._scanner.open_passage:
                self._gathered.recognizer.look_at(passage.data, budgeted=False)
                self._read_unfinished_bar(unfinished, offset)
                errors = errors.copy()
                folds = self._read_closely(passage, errors)
            self._view = offset + len(unfinished), errors, folds
        return self._view[1:]

    def _read_unfinished_bar(self, data: bytes, offset: int) -> None:
        """A progress bar's line stays unfinished for as long as the bar runs."""
        log_format = self._gathered.recognizer.log_format
        for form in log_format.formats if log_format and data else ():
            if form.kind == "bar" and (matches := self._step_lines.matches(form, data)):
                self._read(
                    form, matches[-1:], offset, Place(self._position_of(offset), self._source, self._scanner.lines)
                )

    def _read_closely(self, passage: Passage, errors: ErrorGroups) -> list[Fold]:
        gathered = self._gathered
        reading = read_passage(passage)
        quotations = Quotations(passage, self._read_bytes)
        incidents = incidents_in(passage, reading, quotations, self._rulebook, gathered.recognizer.trainer)
        updates: list[Update] = []
        for incident in incidents:
            offset, number, line = incident.raised.entry
            place = Place(self._position_of(offset), self._source, number)
            updates.append((offset, partial(ErrorGroups.add, incident=incident, place=place)))
            if line.actor and len(gathered.actors) < MAX_ACTORS:
                gathered.actors[line.actor] = None
        for _, update in merge(self._waiting, updates, key=itemgetter(0)):
            update(errors)
        return list(folds_in(passage, reading, incidents, self._position_of))
