"""Slurm appends a requeued or resubmitted job's output to the same file, and nothing marks where it begins."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from rltui.diagnosis.scan.error_groups import ErrorGroup, ErrorGroups

REACH_BYTES = 1 << 16
OPENING_LINES = 3

_VARYING = re.compile(rb"[\d\s]+")
_WORD = re.compile(rb"[A-Za-z]{3}")
_ENDED_BY_SLURM = b" CANCELLED AT "
_REQUEUED = b"DUE TO JOB REQUEUE"
_STEP_ENDS = re.compile(rb"\s*(?:$|srun: |slurmstepd|wandb: )")


def last_attempt(errors: ErrorGroups, read: Callable[[int, int], bytes]) -> ErrorGroups:
    """Errors from before the job began again count as survived. `read` takes an offset and a size in their source."""
    interruptions = filter(_is_an_interruption, errors.open.values())
    endings = {at for group in interruptions for at in (group.incident.raised.entry.offset, group.last_offset)}
    found = (_repeated_opening(read, ended) or _output_after_requeue(read, ended, errors) for ended in endings)
    if not (begins := max(filter(None, found), default=None)):
        return errors
    earlier = replace(errors.copy(), open={key: g for key, g in errors.open.items() if g.last_offset < begins})
    earlier.settle()
    return replace(
        earlier,
        open={key: group for key, group in errors.open.items() if group.last_offset >= begins},
        quoted=errors.quoted if errors.quoted and errors.quoted.last_offset >= begins else None,
    )


def _is_an_interruption(group: ErrorGroup) -> bool:
    match = group.incident.match
    return match is not None and match.rule.ends_job and match.rule.category == "interrupted"


def _repeated_opening(read: Callable[[int, int], bytes], ended: int) -> int | None:
    """Where a line comes again that the job prints once, as it starts."""
    first = (_shape(line) for line in read(0, min(ended, REACH_BYTES)).split(b"\n") if _WORD.search(line))
    opening = [shape for shape, _ in zip(first, range(OPENING_LINES))]
    start = max(0, ended - REACH_BYTES)
    attempts = read(start, ended - start).split(_ENDED_BY_SLURM)
    # An attempt may end in several of Slurm's lines, one for each step.
    before = [list(map(_shape, attempt.split(b"\n"))) for attempt in attempts]
    once = {shape for shape in opening if all(lines.count(shape) <= 1 for lines in before)}
    offset = ended
    for line in read(ended, REACH_BYTES).split(b"\n"):
        if _ENDED_BY_SLURM not in line and not _STEP_ENDS.match(line) and _shape(line) in once:
            return offset
        offset += len(line) + 1
    return None


def _output_after_requeue(read: Callable[[int, int], bytes], ended: int, errors: ErrorGroups) -> int | None:
    """A requeued job starts again, so ordinary output after the last error is taken for the next attempt's."""
    later = [group for group in errors.open.values() if group.last_offset > ended]
    if _REQUEUED not in read(ended, REACH_BYTES).partition(b"\n")[0] or not all(map(_is_set_off, later)):
        return None
    last = max(max(group.last_offset, group.incident.error.entries[-1].offset) for group in errors.open.values())
    rest = read(last, REACH_BYTES).split(b"\n")[1:]
    return last + 1 if any(not _STEP_ENDS.match(line) for line in rest) else None


def _is_set_off(group: ErrorGroup) -> bool:
    return group.incident.role in ("follow-on", "summary") or group.incident.is_stray


def _shape(line: bytes) -> bytes:
    return _VARYING.sub(b"", line)
