"""Gathers a passage's incidents into the folds that the screen draws."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from rltui.diagnosis.scan.incidents import Incident
from rltui.logs.errors import Raised
from rltui.logs.marks import Fold
from rltui.logs.passage import Passage, PassageContents

PLUMBING = frozenset({"", "<module>", "func", "inner", "wrapper", "wrapped", "__call__", "run", "main", "get"})
MAX_NAMED = 3


def folds_in(
    passage: Passage, reading: PassageContents, incidents: Sequence[Incident], position_of: Callable[[int], int]
) -> Iterator[Fold]:
    shown = [i for i in incidents if not i.quoted and i.role != "warning" and (i.match or i.raised.exception)]
    own_lines = {incident.raised.entry.offset for incident in shown}
    others = sorted({entry.offset for entry in reading.other_lines} - own_lines)
    for cluster in _clusters(passage, shown, others):
        start, end = cluster[0].error.entries[0].offset, max(_end(passage, incident) for incident in cluster)
        causes = [incident for incident in cluster if not _follows(incident)]
        distinct = {incident.key: incident.raised.entry.offset for incident in reversed(causes or cluster[:1])}
        shift = position_of(start) - start
        if position_of(end - 1) != end - 1 + shift:
            continue  # Another file's lines arrived in the middle of it.
        bystanders = others[bisect_left(others, start) : bisect_left(others, end)]
        lines = passage.data.count(b"\n", start - passage.offset, end - passage.offset - 1) + 1 - len(bystanders)
        yield Fold(
            start + shift,
            end + shift,
            "" if lines < 2 else _summary(causes, lines) if causes else _follow_on_summary(cluster),
            tuple(sorted(offset + shift for offset in distinct.values())),
            tuple(offset + shift for offset in bystanders),
            follow_on=not causes,
        )


def _follows(incident: Incident) -> bool:
    return incident.role in ("follow-on", "summary")


def _end(passage: Passage, incident: Incident) -> int:
    return passage.end_of_line(incident.error.entries[-1].offset)


def _clusters(passage: Passage, incidents: Sequence[Incident], others: Sequence[int]) -> list[list[Incident]]:
    """Incidents fold together when their lines interleave, or when like follows straight after like."""
    clusters: list[list[Incident]] = []
    end = -1
    for incident in sorted(incidents, key=lambda incident: incident.error.entries[0].offset):
        start = incident.error.entries[0].offset
        last = clusters[-1][-1] if clusters else None
        alike = last and (last.key == incident.key or (_follows(last) and _follows(incident)))
        if start < end or (alike and bisect_left(others, end) == bisect_left(others, start)):
            clusters[-1].append(incident)
        else:
            clusters.append([incident])
        end = max(end, _end(passage, incident))
    return clusters


def _summary(incidents: Sequence[Incident], lines: int) -> str:
    raised = next((incident.raised for incident in incidents if incident.raised.frames), incidents[0].raised)
    text = f"Traceback, {lines:,} lines: {_route(raised)}" if raised.frames else f"Error, {lines:,} lines"
    more = sum(incident.raised.entry.line.repeats for incident in incidents) - 1
    rank = raised.entry.line.rank
    notes = ([f"rank {rank}"] if rank is not None else []) + ([f"+{more:,} more"] if more else [])
    return f"{text}  ({', '.join(notes)})" if notes else text


def _route(raised: Raised) -> str:
    """The last of the user's own functions, and where it ended."""
    frames = [frame for frame in raised.frames[:-1] if not frame.in_library and frame.function not in PLUMBING]
    names = [name for name, _ in groupby(frame.function or frame.place for frame in (*frames, raised.frames[-1]))]
    return " → ".join(names[-MAX_NAMED:])


def _follow_on_summary(incidents: Sequence[Incident]) -> str:
    names = list(dict.fromkeys(incident.key.replace("-", " ") for incident in incidents))
    count = sum(incident.raised.entry.line.repeats for incident in incidents)
    return f"{count:,} follow-on error{'s' * (count > 1)} ({', '.join(names[:MAX_NAMED])})"
