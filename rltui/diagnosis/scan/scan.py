"""Scans a merged log and keeps what it finds: steps, errors, folds and the launch."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rltui.diagnosis.matching.log_format import LogFormat
from rltui.diagnosis.matching.rulebook import Rulebook
from rltui.diagnosis.scan.attempts import last_attempt
from rltui.diagnosis.scan.error_groups import ErrorGroups
from rltui.diagnosis.scan.gathered import MAX_ACTORS, Gathered
from rltui.diagnosis.scan.launch_lines import LaunchLines
from rltui.diagnosis.scan.recognition import Recognizer
from rltui.diagnosis.scan.source_scan import SourceScan, Watchlist
from rltui.logs.line import as_shown
from rltui.logs.marks import Fold
from rltui.logs.merged import MergedLog

BLOCK_BYTES = 1 << 20
ACTOR_SAMPLE_BYTES, ACTOR_SAMPLE_INTERVAL = 1 << 13, 8

_ACTOR_PREFIX = re.compile(rb"\((?<!\(\) \()(?:(?:[\w:]+ )*pid=\d+(?:, ip=[^\s()]+)?|raylet)\)")


class Scan:
    def __init__(
        self, log: MergedLog, rulebook: Rulebook, log_formats: Sequence[LogFormat], trainer: str | None
    ) -> None:
        self.log, self.rulebook = log, rulebook
        self.restarts = log.restarts
        self.position = 0
        self.gathered = Gathered(Recognizer(log_formats, trainer), LaunchLines(log_formats))
        self._watchlist = Watchlist(log_formats, self.gathered.launch_lines.triggers, rulebook)
        self.sources: dict[int, SourceScan] = {}

    @property
    def lines(self) -> int:
        return sum(source.lines for source in self.sources.values())

    def advance(self) -> bool:
        """Scan one more block, if there is one."""
        stretch = self.log.stretch_at(self.position)
        data = self.log.read(self.position, BLOCK_BYTES)
        if stretch is None or not data:
            return False
        if stretch.source not in self.sources:
            self.sources[stretch.source] = SourceScan(
                self.log, stretch.source, self.rulebook, self._watchlist, self.gathered
            )
            if actor := self.log.sources[stretch.source].actor:
                self.gathered.actors[actor] = None
        if len(data) == BLOCK_BYTES:
            data = data[: data.rfind(b"\n") + 1 or None]  # Whole lines spare the scanner two copies.
        # Actors announce themselves early, so after the start a sample now and then is enough.
        if stretch.offset + self.position - stretch.start < BLOCK_BYTES // 2:
            self._note_actors(data)
        elif len(data) < BLOCK_BYTES // 2 or self.position // BLOCK_BYTES % ACTOR_SAMPLE_INTERVAL == 0:
            self._note_actors(data[:ACTOR_SAMPLE_BYTES])
        self.sources[stretch.source].feed(data)
        self.position += len(data)
        return True

    def _note_actors(self, data: bytes) -> None:
        if len(self.gathered.actors) < MAX_ACTORS:
            lines = map(as_shown, dict.fromkeys(_ACTOR_PREFIX.findall(data)))
            self.gathered.actors.update((line.actor, None) for line in lines if line.actor)

    def finish(self) -> None:
        for source in self.sources.values():
            source.finish()

    def so_far(self) -> tuple[list[ErrorGroups], list[Fold]]:
        """Each source's errors and the last folds as they would be if the log ended here."""
        views = [source.so_far() for source in self.sources.values()]
        self.gathered.steps.save()
        reads = [self.log.sources[index].read for index in self.sources]
        by_source = [last_attempt(errors, read) for (errors, _), read in zip(views, reads)]
        return by_source, sorted(fold for _, folds in views for fold in folds)
