"""Scans a merged log and keeps what it finds: steps, errors, folds and the launch."""

from __future__ import annotations

import re
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from functools import partial
from heapq import merge
from operator import itemgetter
from typing import Callable, Tuple

from rltui.diagnosis.matching.log_format import LogFormat
from rltui.diagnosis.matching.rulebook import Rulebook
from rltui.diagnosis.scan import launch_lines
from rltui.diagnosis.scan.error_groups import ErrorGroups
from rltui.diagnosis.scan.folding import folds_in
from rltui.diagnosis.scan.incidents import incidents_in
from rltui.diagnosis.scan.recognition import Recognizer
from rltui.logs import disclosures
from rltui.logs.line import after_progress_bar, as_shown
from rltui.logs.marks import Fold
from rltui.logs.merged import MergedLog
from rltui.logs.metrics import Metrics, Place
from rltui.logs.passage import Passage, read_passage
from rltui.logs.prefilter import Trigger
from rltui.logs.quoting import Quotations
from rltui.logs.scanner import Scanner, Triggers
from rltui.logs.step_lines import StepLines
from rltui.logs.steps import LineFormat, StepTracker
from rltui.logs.syntax import EXCEPTION

BLOCK_BYTES = 1 << 20
MAX_FOLDS = 200_000
MAX_ACTORS = 200
MAX_SUSPECT_BYTES = 1 << 14
MAX_SAME_COMPLAINT, MAX_COMPLAINT_SHAPES = 1000, 1000
ACTOR_SAMPLE_BYTES, ACTOR_SAMPLE_INTERVAL = 1 << 13, 8

_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_ACTOR_PREFIX = re.compile(rb"\((?<!\(\) \()(?:(?:[\w:]+ )*pid=\d+(?:, ip=[^\s()]+)?|raylet)\)")

_RAY_JOB = re.compile(r"Job '[\w.-]+' (?P<news>submitted successfully|succeeded)\s*$")
_RAY_JOB_TRIGGERS = (Trigger(b"' submitted successfully"), Trigger(b"' succeeded"))

Entry = Tuple[int, Callable[[ErrorGroups], None]]
"""Something for a logged, with its offset."""


class Scan:
    def __init__(
        self, log: MergedLog, rulebook: Rulebook, log_formats: Sequence[LogFormat], trainer: str | None
    ) -> None:
        self.log, self.rulebook = log, rulebook
        self.restarts = log.restarts
        self.position = 0
        self.recognizer = Recognizer(log_formats, trainer)
        self.steps = StepTracker()
        self.launch_lines = launch_lines.LaunchLines([sign for log_format in log_formats for sign in log_format.launch])
        self.folds: list[Fold] = []
        self.actors: dict[str, None] = {}
        self.progress_count = 0
        self.stepped_sources: set[int] = set()
        self.ray_job_succeeded = False
        """Whether `ray job submit` has said so of the last job in the log."""
        self._formats: dict[Trigger, list[tuple[LogFormat, LineFormat]]] = {}
        for log_format in log_formats:
            for form in log_format.formats:
                for trigger in form.triggers:
                    self._formats.setdefault(trigger, []).append((log_format, form))
        about_launch = (*launch_lines.TRIGGERS, *_RAY_JOB_TRIGGERS)
        self.watched = [*self._formats.values(), *([] for _ in about_launch)]
        """The formats that each trigger stands for; none for those about the launch."""
        self.triggers = Triggers([*self._formats, *about_launch, *disclosures.TRIGGERS], rulebook.triggers)
        self.sources: dict[int, SourceScan] = {}

    @property
    def lines(self) -> int:
        return sum(source.scanner.lines for source in self.sources.values())

    def metrics(self) -> Metrics:
        store, log_format = self.steps.store, self.recognizer.log_format
        names = tuple(store.columns)
        return Metrics(store, len(store.steps), names, log_format.canonical_names(names) if log_format else {})

    def advance(self) -> bool:
        """Scan one more block, if there is one."""
        stretch = self.log.stretch_at(self.position)
        data = self.log.read(self.position, BLOCK_BYTES)
        if stretch is None or not data:
            return False
        if stretch.source not in self.sources:
            self.sources[stretch.source] = SourceScan(self, stretch.source)
            if actor := self.log.sources[stretch.source].actor:
                self.actors[actor] = None
        if len(data) == BLOCK_BYTES:
            data = data[: data.rfind(b"\n") + 1 or None]  # Whole lines spare the scanner two copies.
        # Actors announce themselves early, so after the start a sample now and then is enough.
        if stretch.offset + self.position - stretch.start < BLOCK_BYTES // 2:
            self._note_actors(data)
        elif len(data) < BLOCK_BYTES // 2 or self.position // BLOCK_BYTES % ACTOR_SAMPLE_INTERVAL == 0:
            self._note_actors(data[:ACTOR_SAMPLE_BYTES])
        self.sources[stretch.source].scanner.feed(data)
        self.position += len(data)
        return True

    def _note_actors(self, data: bytes) -> None:
        if len(self.actors) < MAX_ACTORS:
            lines = map(as_shown, dict.fromkeys(_ACTOR_PREFIX.findall(data)))
            self.actors.update((line.actor, None) for line in lines if line.actor)

    def finish(self) -> None:
        for source in self.sources.values():
            source.finish()

    def so_far(self) -> tuple[list[ErrorGroups], list[Fold]]:
        """The by_source and the last folds as they would be if the log ended here."""
        views = [source.so_far() for source in self.sources.values()]
        self.steps.save()
        return [logged for logged, _ in views], sorted(fold for _, folds in views for fold in folds)


class SourceScan:
    def __init__(self, scan: Scan, source: int) -> None:
        self._scan, self._source = scan, source
        self._position_of = partial(scan.log.position_of, source)
        self.scanner = Scanner(scan.triggers, self)
        self._errors = ErrorGroups()
        self._step_lines = StepLines()
        self._waiting: list[Entry] = []
        """Steps and launches within the open passage, which the logged must get in order with its errors."""
        self._complaints: Counter[str] = Counter()
        self._line_offset = -1
        self._tried: set[int] = set()
        self._held: dict[int, tuple[LogFormat, LineFormat, bytes, int, Place]] = {}
        """The last line of each format that was met before its trainer was recognized."""
        self._view: tuple[int, ErrorGroups, list[Fold]] | None = None

    def on_line(self, tag: int, data: bytes, offset: int) -> None:
        scan = self._scan
        if tag >= len(scan.watched):
            disclosures.note(data)
            return
        if offset != self._line_offset:
            self._line_offset, self._tried = offset, set()
        if not scan.watched[tag]:
            self._note_launch(data, offset)
        for log_format, form in scan.watched[tag]:
            if id(form) not in self._tried and scan.steps.has_use_for(form, self._source):
                self._tried.add(id(form))
                self._try_format(log_format, form, data, offset)

    def _note_launch(self, data: bytes, offset: int) -> None:
        scan = self._scan
        ray_job = _RAY_JOB.search(as_shown(data).text) if b"Job '" in data else None
        if ray_job and ray_job["news"] == "succeeded":
            scan.ray_job_succeeded = True
        elif ray_job or scan.launch_lines.note(data, self._position_of(offset)):
            scan.recognizer.look_at(data)
            scan.steps.finished = scan.ray_job_succeeded = False
            self._enter(offset, ErrorGroups.settle)

    def _try_format(self, log_format: LogFormat, form: LineFormat, data: bytes, offset: int) -> None:
        recognizer = self._scan.recognizer
        matches = self._step_lines.matches(form, data)
        if not matches:
            return
        place = Place(self._position_of(offset), self._source, self.scanner.number_at(offset))
        if recognizer.log_format is not log_format:
            recognizer.look_at(self.scanner.before(offset) + data)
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
        scan = self._scan
        moved_on = [scan.steps.read(form, match, place) for match in matches]
        if any(moved_on):
            scan.stepped_sources.add(self._source)
            scan.progress_count += 1
            scan.ray_job_succeeded = False
            self._enter(offset, partial(ErrorGroups.progressed, step=scan.steps.step))
        if (any(moved_on) or form.kind == "finished") and scan.steps.is_over:
            self._enter(offset, ErrorGroups.training_ended)

    def _enter(self, offset: int, entry: Callable[[ErrorGroups], None]) -> None:
        if self.scanner.in_passage:
            self._waiting.append((offset, entry))
        else:
            entry(self._errors)

    def is_suspect(self, data: bytes) -> bool:
        line = as_shown(data[-MAX_SUSPECT_BYTES:])
        text = (after_progress_bar(line.text) or line.text).strip()
        # Some reward functions log the same complaint for every sample, and its thousandth tells nothing new.
        shape = text[:40].translate(_WITHOUT_DIGITS)
        if self._complaints[shape] >= MAX_SAME_COMPLAINT:
            return False
        if not (EXCEPTION.match(text) or self._scan.rulebook.knows_line(text)):
            return False
        if len(self._complaints) < MAX_COMPLAINT_SHAPES or shape in self._complaints:
            self._complaints[shape] += not self.scanner.in_passage
        return True

    def on_passage(self, passage: Passage) -> None:
        scan = self._scan
        scan.recognizer.look_at(passage.data)
        for fold in self._read_closely(passage, self._errors):
            if len(scan.folds) < MAX_FOLDS:
                insort(scan.folds, fold)
        self._waiting = []

    def finish(self) -> None:
        if self.scanner.unfinished_line[0]:
            self.scanner.finish()
            self._view = None

    def so_far(self) -> tuple[ErrorGroups, list[Fold]]:
        unfinished, offset = self.scanner.unfinished_line
        if self._view is None or self._view[0] != offset + len(unfinished):
            logged, folds = self._errors, []
            if passage := self.scanner.open_passage:
                self._scan.recognizer.look_at(passage.data, budgeted=False)
                self._read_unfinished_bar(unfinished, offset)
                logged = logged.copy()
                folds = self._read_closely(passage, logged)
            self._view = offset + len(unfinished), logged, folds
        return self._view[1:]

    def _read_unfinished_bar(self, data: bytes, offset: int) -> None:
        """A progress bar's line stays unfinished for as long as the bar runs."""
        log_format = self._scan.recognizer.log_format
        for form in log_format.formats if log_format and data else ():
            if form.kind == "bar" and (matches := self._step_lines.matches(form, data)):
                self._read(
                    form, matches[-1:], offset, Place(self._position_of(offset), self._source, self.scanner.lines)
                )

    def _read_closely(self, passage: Passage, logged: ErrorGroups) -> list[Fold]:
        scan = self._scan
        reading = read_passage(passage)
        quotations = Quotations(passage, scan.log.sources[self._source].read)
        incidents = incidents_in(passage, reading, quotations, scan.rulebook, scan.recognizer.trainer)
        errors: list[Entry] = []
        for incident in incidents:
            offset, number, line = incident.raised.entry
            place = Place(self._position_of(offset), self._source, number)
            errors.append((offset, partial(ErrorGroups.add, incident=incident, place=place)))
            if line.actor and len(scan.actors) < MAX_ACTORS:
                scan.actors[line.actor] = None
        for _, entry in merge(self._waiting, errors, key=itemgetter(0)):
            entry(logged)
        return list(folds_in(passage, reading, incidents, self._position_of))
