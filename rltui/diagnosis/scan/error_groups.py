"""One source's errors, grouped, and parted into those that the run survived and those still open."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from rltui.diagnosis.scan.incidents import Incident
from rltui.logs.metrics import Place

MAX_GROUPS = 100
MAX_RANKS = 4096
# Ray forwards a worker's output late and ranks aren't in lockstep, so a step or two may be logged after a crash.
STEPS_TO_OUTLIVE_FATAL, STEPS_TO_OUTLIVE_CERTAIN = 2, 5


@dataclass(frozen=True)
class ErrorGroup:
    """The same error from any number of ranks."""

    incident: Incident
    """Its fullest occurrence."""
    place: Place
    first_position: int
    step: int | None
    """The last step logged before it."""
    count: int
    ranks: frozenset[int]
    recurring: bool = False
    """The run has survived this error before."""
    before_end: bool = False
    """The trainer logged its end after it."""
    last_offset: int = 0
    """In its source, of its latest occurrence."""

    @classmethod
    def of(cls, incident: Incident, place: Place, step: int | None) -> ErrorGroup:
        line = incident.raised.entry.line
        ranks = frozenset(() if line.rank is None else (line.rank,))
        last_offset = incident.raised.entry.offset
        return cls(incident, place, place.position, step, line.repeats, ranks, last_offset=last_offset)

    def with_later(self, later: ErrorGroup) -> ErrorGroup:
        fullest = later if _fullness(later.incident) > _fullness(self.incident) else self
        ranks = self.ranks | later.ranks if len(self.ranks) < MAX_RANKS else self.ranks
        first = min(self.first_position, later.first_position)
        count, before_end = self.count + later.count, self.before_end and later.before_end
        last = max(self.last_offset, later.last_offset)
        return ErrorGroup(
            fullest.incident, fullest.place, first, fullest.step, count, ranks, self.recurring, before_end, last
        )


@dataclass
class ErrorGroups:
    open: dict[str, ErrorGroup] = field(default_factory=dict)
    survived: dict[str, ErrorGroup] = field(default_factory=dict)
    quoted: ErrorGroup | None = None
    """The last traceback since the last step that seemed to be only quoted."""
    step: int | None = None
    _steps_since_fatal: int = 0
    _quoted_scripts: frozenset[str] = frozenset()

    def copy(self) -> ErrorGroups:
        return replace(self, open=dict(self.open), survived=dict(self.survived))

    def add(self, incident: Incident, place: Place) -> None:
        group = ErrorGroup.of(incident, place, self.step)
        if incident.quoted:
            self._quote(group)
            return
        if self._begins_another_attempt(incident):
            self.settle()
        if self.step is not None and incident.is_caught_by_grader:
            _file_under(self.survived, group)
            return
        if incident.is_fatal:
            self._steps_since_fatal = 0
        _file_under(self.open, replace(group, recurring=True) if incident.key in self.survived else group)

    def _quote(self, group: ErrorGroup) -> None:
        if group.incident.raised.frames:
            script = group.incident.script
            self.quoted = replace(group, recurring=script in self._quoted_scripts)
            if len(self._quoted_scripts) < MAX_GROUPS:
                self._quoted_scripts |= {script}

    def _begins_another_attempt(self, incident: Incident) -> bool:
        """A rank that died, and whose launcher then gave up, writes again only if the job was started again."""
        rank = incident.raised.entry.line.rank
        if rank is None or not any(
            g.incident.role == "summary" and g.incident.raised.frames for g in self.open.values()
        ):
            return False
        gave_up = min(g.first_position for g in self.open.values() if g.incident.role == "summary")
        return any(rank in g.ranks and g.incident.is_fatal and g.first_position < gave_up for g in self.open.values())

    def training_ended(self) -> None:
        self.open = {key: replace(group, before_end=True) for key, group in self.open.items()}
        self.quoted = self.quoted and replace(self.quoted, before_end=True)

    def progressed(self, step: int | None) -> None:
        went_back = step is not None and self.step is not None and step < self.step
        self._steps_since_fatal += step != self.step
        self.step, self.quoted = step, None
        if not self.open:
            return
        incidents = [group.incident for group in self.open.values()]
        certain, fatal = any(i.is_certain for i in incidents), any(i.is_fatal for i in incidents)
        needed = STEPS_TO_OUTLIVE_CERTAIN if certain else STEPS_TO_OUTLIVE_FATAL
        if self._steps_since_fatal >= needed or not fatal or (certain and went_back):
            self.settle()

    def settle(self) -> None:
        """Nothing logged so far ended the run that the log now shows."""
        for group in self.open.values():
            if not group.incident.is_stray:
                _file_under(self.survived, group)
        self.open = {}


def _file_under(groups: dict[str, ErrorGroup], group: ErrorGroup) -> None:
    key = group.incident.key
    if key in groups:
        groups[key] = groups[key].with_later(group)
        return
    if len(groups) >= MAX_GROUPS:
        # Room is made at the expense of the latest of those that matter least.
        least = min(reversed(groups), key=lambda key: _importance(groups[key].incident))
        if _importance(groups[least].incident) > _importance(group.incident):
            return
        del groups[least]
    groups[key] = group


def _fullness(incident: Incident) -> tuple[bool, bool]:
    return incident.is_fatal, bool(incident.raised.frames)


def _importance(incident: Incident) -> tuple[bool, bool, bool]:
    return incident.is_fatal, incident.match is not None, not incident.is_stray
