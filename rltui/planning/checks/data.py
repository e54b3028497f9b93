"""The data is there, has what the trainer reads, and its prompts fit their limit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix, Severity
from rltui.trainers.checks import change, if_known

if TYPE_CHECKING:
    from rltui.planning.checks.subject import Subject
    from rltui.workload.needs import DataNeed

ROOM_TO_ANSWER = 256
NOTABLE_SHARE = 0.05
_FATE = {
    "crash": ("are too long", "The trainer raises an error when it meets one."),
    "cut": ("will be cut", "The model sees only part of each."),
    "dropped": ("will be dropped", "They are never trained on."),
    "no-room": ("leave no room to generate", "Such a sample has no tokens to learn from, and can crash the step."),
}


def _certain(subject: Subject) -> Severity:
    """Files here may be another machine's namesakes, or be remade by the script."""
    return "warning" if subject.may_make_files else "error"


def files_are_readable(subject: Subject) -> Iterator[Finding]:
    for need, report in subject.data:
        if report.missing:
            more = f" and {len(report.missing) - 1} more" if len(report.missing) > 1 else ""
            yield Finding(
                "data-missing",
                _certain(subject),
                "data",
                f"{need.key} names a file that does not exist",
                f"Nothing is at {report.missing[0]}{more}.",
                keys=(need.key,),
                fixes=(Fix("Prepare the data or correct the path; or, to plan for another machine, pass --gpus"),),
            )
        elif report.unreadable:
            title = f"{need.key} can't be read"
            yield Finding("data-unreadable", _certain(subject), "data", title, report.unreadable, keys=(need.key,))


def columns_are_there(subject: Subject) -> Iterator[Finding]:
    for need, report in subject.data:
        absent = [column for column in need.columns if report.columns is not None and column not in report.columns]
        if absent:
            yield Finding(
                "data-column-missing",
                _certain(subject),
                "data",
                f"{need.key} has no column {', '.join(map(repr, absent))}",
                f"The trainer reads it from every row. The columns are: {', '.join((report.columns or ())[:20])}.",
                keys=(need.key,),
                fixes=(Fix("Add or rename the column, or set the key that names it"),),
            )


def rows_fill_a_batch(subject: Subject) -> Iterator[Finding]:
    for need, report in subject.data:
        if report.rows is None or not report.rows_exact or not need.minimum_rows or report.missing:
            continue
        all_measured = len(report.prompt_lengths) == report.rows
        filters = need.overlong == "dropped" and need.length_limit and all_measured
        dropped = report.count_over(need.length_limit or 0) if filters else 0
        rows = report.rows - dropped
        if rows < need.minimum_rows:
            key = need.minimum_rows_key
            yield Finding(
                "data-too-few-rows",
                _certain(subject),
                "data",
                f"{need.key} has {rows:,} usable rows; one batch takes {need.minimum_rows:,}",
                (f"{dropped:,} of {report.rows:,} are dropped as too long. " if dropped else "")
                + "A partial batch is left out, so there is nothing to train on.",
                keys=(need.key, key) if key else (need.key,),
                fixes=(Fix(f"Add rows, or lower {key or 'the batch size'} to at most {rows:,}", effect="experiment"),),
            )


def prompts_fit_their_limit(subject: Subject) -> Iterator[Finding]:
    for need, report in subject.data:
        if need.length_limit is None or need.overlong not in _FATE:
            continue
        over = report.count_over(need.length_limit - 1 if need.overlong == "no-room" else need.length_limit)
        if not over:
            continue
        measured, longest = len(report.prompt_lengths), report.prompt_lengths[-1]
        fate, consequence = _FATE[need.overlong]
        sampled = " sampled" if measured != report.rows else ""
        yield Finding(
            f"prompts-{'too-long' if need.overlong == 'crash' else need.overlong}",
            _overlong_severity(subject, need, over / measured),
            "sequence-length",
            f"{over:,} of {measured:,}{sampled} prompts {fate}"
            + (f" ({need.key})" if need is not subject.needs.data[0] else ""),
            f"In {need.key} the longest has {longest:,} tokens, and {need.length_key or 'the limit'} is "
            f"{need.length_limit:,}. {consequence}",
            keys=(need.length_key, need.key) if need.length_key else (need.key,),
            fixes=tuple(_overlong_fixes(subject, need, longest)),
        )


def _overlong_severity(subject: Subject, need: DataNeed, share: float) -> Severity:
    if need.overlong == "crash" or (need.overlong == "no-room" and share == 1):
        return _certain(subject)
    return "warning" if need.overlong == "no-room" or share >= NOTABLE_SHARE else "info"


def _overlong_fixes(subject: Subject, need: DataNeed, longest: int) -> Iterator[Fix]:
    key = need.length_key
    if key:
        enough = longest + (ROOM_TO_ANSWER if need.overlong == "no-room" else 0)
        current = if_known(lambda: subject.job.config.integer(key))
        yield change(key, current, -(-enough // 64) * 64, "none" if need.overlong == "crash" else "experiment")
    if need.overlong_remedy:
        settings = ", ".join(f"{name}={value}" for name, value in need.overlong_remedy.items())
        yield Fix(f"Drop those prompts: {settings}", set=need.overlong_remedy, effect="experiment")


CHECKS = (files_are_readable, columns_are_there, rows_fill_a_batch, prompts_fit_their_limit)
