"""Picks the one root cause among a log's open errors, and says what state the run is in."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from rltui.diagnosis.scan.error_groups import ErrorGroup, ErrorGroups
from rltui.diagnosis.scan.incidents import Incident
from rltui.diagnosis.snapshot import JobStatus, State


@dataclass(frozen=True)
class Circumstances:
    job: JobStatus
    finished: bool
    """The trainer logged the end of training."""
    steps_left: bool
    """The trainer is one that logs its end, and its last step is well short of its total."""
    growing: bool
    """The log has grown lately."""
    stepped_sources: frozenset[int]
    last_lines: Mapping[int, int]
    """By source, the number of its last line."""
    uses_ray: bool


@dataclass(frozen=True)
class Conclusion:
    state: State
    root: ErrorGroup | None
    others: Sequence[ErrorGroup]
    """Open errors besides the root cause."""
    survived: Sequence[ErrorGroup]
    is_final: bool
    """Whether the log itself shows that the job is over."""


LINES_FROM_END = 5
LINES_OF_CLEANING_UP = 20
"""What a script or wandb may still print after the trainer has died."""
_TRAINING_LIBRARY = re.compile(r"-packages/(?:torch|transformers|accelerate|deepspeed|ray|huggingface_hub|wandb)/")


def judge(by_source: Sequence[ErrorGroups], circumstances: Circumstances) -> Conclusion:
    job = circumstances.job
    logged = _merged([group for errors in by_source for group in errors.open.values()])
    quoted = [errors.quoted for errors in by_source if errors.quoted]
    logged += [group for group in quoted if _is_the_job_itself(group, circumstances)]
    outlived = [group for group in logged if _is_outweighed_by_the_end(group, circumstances)]
    open_groups = [group for group in logged if not _is_outweighed_by_the_end(group, circumstances)]
    survived = _merged([*(group for errors in by_source for group in errors.survived.values()), *_named(outlived)])
    fatal = any(group.incident.is_fatal for group in open_groups)
    if job.stopped and not job.running:
        # Stopping a job makes errors of its own, but a crash from before still counts.
        crashes = [g for g in open_groups if g.incident.error.ending == "certain" and g.incident.role == "cause"]
        return Conclusion("stopped", crashes[0] if crashes else None, (), survived, True)
    failed = fatal or job.exited_badly or _log_ends_in_failure(open_groups, circumstances)
    if job.announced == "failed" or (failed and job.announced != "finished"):
        root = _root_cause(open_groups or quoted)
        others = [group for group in open_groups if group is not root]
        return Conclusion("running" if job.running else "failed", root, others, survived, fatal)
    # A trainer that is killed in front of a `tee` leaves no word, and its script exits with 0.
    exited_well = job.exit_code == 0 and not (job.may_hide_failure and circumstances.steps_left)
    if circumstances.finished or exited_well or job.announced == "finished":
        survived = _merged([*survived, *_named(open_groups)])
        return Conclusion(
            "running" if job.running else "finished", None, (), survived, circumstances.finished or job.ended
        )
    alive = job.running or (circumstances.growing and not job.ended)
    return Conclusion(
        "pending" if job.pending else "running" if alive else "unknown", None, open_groups, survived, False
    )


def _named(groups: Sequence[ErrorGroup]) -> list[ErrorGroup]:
    return [group for group in groups if not (group.incident.is_stray or group.incident.quoted)]


def _merged(groups: Sequence[ErrorGroup]) -> list[ErrorGroup]:
    by_key: dict[str, ErrorGroup] = {}
    for group in sorted(groups, key=lambda group: group.first_position):
        key = group.incident.key
        by_key[key] = by_key[key].with_later(group) if key in by_key else group
    return list(by_key.values())


def _is_the_job_itself(quoted: ErrorGroup, circumstances: Circumstances) -> bool:
    """`python -c` and `python - <<EOF` have a sandbox's paths, but the log ends soon after their traceback."""
    incident, job = quoted.incident, circumstances.job
    if incident.error.ending != "likely" or job.running:
        return False
    lines_after = _lines_after(quoted, circumstances)
    if not circumstances.stepped_sources and lines_after == 0 and job.exit_code != 0:
        return True
    if incident.marked_as_quoted or (quoted.recurring and lines_after):
        return False
    if quoted.recurring and circumstances.stepped_sources:  # The run went on after the like.
        return False
    if job.ended or incident.script == "<stdin>":
        return lines_after <= LINES_OF_CLEANING_UP
    # The log may be a live one, caught just after a sandbox's output. Jobs that use Ray are seldom typed inline.
    return incident.script == "<string>" and lines_after <= LINES_FROM_END and not circumstances.uses_ray


def _is_outweighed_by_the_end(group: ErrorGroup, circumstances: Circumstances) -> bool:
    """Once training has ended well, what merely looks like a crash is a model's or a tool's text."""
    incident, job = group.incident, circumstances.job
    if not circumstances.finished or job.exited_badly or not incident.is_fatal:
        return False
    if job.exit_code == 0:
        if _is_of_an_optional_step(incident, job):
            return True
        if group.before_end or incident.is_certain:
            return group.before_end
        # Python gives a script's whole path, where a model tends to write a bare name.
        looks_real = incident.script.startswith(("/", "<")) or _is_the_trainers(incident)
        return job.may_hide_failure is False or not looks_real
    # A redirected stdout is flushed as Python exits, so its last line can come after a real crash.
    return group.before_end and not (incident.is_certain or _is_the_trainers(incident))


def _is_of_an_optional_step(incident: Incident, job: JobStatus) -> bool:
    paths = (frame.path for raised in reversed(incident.error.chain) for frame in raised.frames)
    return next((path for path in paths if "runpy" not in path), "").endswith(job.optional_programs)


def _is_the_trainers(incident: Incident) -> bool:
    in_library = any(_TRAINING_LIBRARY.search(frame.path) for frame in incident.raised.frames)
    return in_library or bool(incident.error.tasks) or incident.raised.entry.line.rank is not None


def _log_ends_in_failure(groups: Sequence[ErrorGroup], circumstances: Circumstances) -> bool:
    """Without a fatal error or an exit code, all there is to go by is that nothing came of the run afterwards."""
    job = circumstances.job
    if circumstances.finished or job.running or job.pending or (circumstances.growing and not job.ended):
        return False
    return any(_seems_fatal(group, circumstances) for group in groups)


def _seems_fatal(group: ErrorGroup, circumstances: Circumstances) -> bool:
    incident = group.incident
    if group.recurring or incident.role == "warning":
        return False
    if circumstances.job.exit_code == 0:
        is_known = incident.match is not None and not incident.match.rule.fallback
        return is_known and incident.raised.entry.line.level not in ("W", "I", "D")
    if incident.is_stray:
        return _is_last_word(group, circumstances)
    return incident.match is not None or not _steps_may_have_followed(group, circumstances)


def _lines_after(group: ErrorGroup, circumstances: Circumstances) -> int:
    return circumstances.last_lines[group.place.source] - group.incident.error.entries[-1].number


def _ends_its_file(group: ErrorGroup, circumstances: Circumstances) -> bool:
    return _lines_after(group, circumstances) <= LINES_FROM_END


def _is_last_word(group: ErrorGroup, circumstances: Circumstances) -> bool:
    """Whether the driver's output ends in this exception, as a paste that lost its traceback does."""
    raised = group.incident.raised
    return (
        _ends_its_file(group, circumstances) and raised.exception not in ("", "Error") and not raised.entry.line.actor
    )


def _steps_may_have_followed(group: ErrorGroup, circumstances: Circumstances) -> bool:
    """Files have no common clock: only their order, oldest first, hints at which came last."""
    stepped = circumstances.stepped_sources
    if not stepped or group.place.source in stepped:
        return False
    return group.place.source < max(stepped) or not _ends_its_file(group, circumstances)


def _root_cause(groups: Sequence[ErrorGroup]) -> ErrorGroup | None:
    last_words = " ".join(group.incident.raised.text for group in groups if group.incident.role == "follow-on")

    def likelihood(group: ErrorGroup) -> tuple[int, bool, int, bool]:
        process = group.incident.raised.entry.line.process
        named = process.startswith("pid=") and process.split()[0].partition("=")[2] in last_words
        # Of several stray lines the last is nearest to the end; of real errors the first set off the rest.
        order = -group.first_position if group.incident.is_stray else group.first_position
        return _tier(group), not named, order, bool(group.incident.match and group.incident.match.rule.fallback)

    return min(groups, key=likelihood, default=None)


class _Tier(IntEnum):
    """Kinds of error, from the likeliest root cause down."""

    FATAL = auto()
    VAGUE_FATAL_LINE = auto()
    KNOWN = auto()
    INTERRUPTION = auto()
    """A time limit also ends a job that had hung after an error."""
    UNKNOWN_TRACEBACK = auto()
    WARNING = auto()
    LONE_EXCEPTION = auto()
    """Most often the end of a traceback whose start was lost."""
    FOLLOW_ON = auto()
    SURVIVED_BEFORE = auto()
    CUT_OFF = auto()
    STRAY_LINE = auto()
    SUMMARY = auto()


def _tier(group: ErrorGroup) -> _Tier:
    incident = group.incident
    rule = incident.match.rule if incident.match else None
    if incident.role in ("follow-on", "summary"):
        return _Tier.FOLLOW_ON if incident.role == "follow-on" else _Tier.SUMMARY
    if incident.error.cut_off and not rule:
        return _Tier.CUT_OFF
    if incident.is_stray:
        return _Tier.LONE_EXCEPTION if incident.raised.exception else _Tier.STRAY_LINE
    if rule and rule.category == "interrupted":
        return _Tier.INTERRUPTION
    if incident.is_fatal:
        return _Tier.VAGUE_FATAL_LINE if rule and rule.fallback and not incident.raised.exception else _Tier.FATAL
    if group.recurring:
        return _Tier.SURVIVED_BEFORE
    return _Tier.WARNING if incident.role == "warning" else _Tier.KNOWN if rule else _Tier.UNKNOWN_TRACEBACK
