"""Logs, runs and events as plain text."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rltui.diagnosis.events import FindingEvent, StepEvent
from rltui.planning.values import format_value
from rltui.report.finding_text import finding_lines, paragraph
from rltui.report.masking import mask_setting

if TYPE_CHECKING:
    from rltui.diagnosis.events import Event
    from rltui.diagnosis.snapshot import Snapshot
    from rltui.runs.run import Run

HEADLINE_METRICS = ("reward", "length", "entropy", "kl", "grad_norm", "loss", "validation", "step_time")
MOST_CHANGES = 3


def tail_lines(snapshot: Snapshot, state: str, notes: Sequence[str] = ()) -> Iterator[str]:
    progress = [_step_of(snapshot.steps, snapshot.total_steps)] if snapshot.steps is not None else []
    if snapshot.eta_seconds and state == "running":
        progress.append(f"{duration(snapshot.eta_seconds)} to go")
    yield "   ".join(
        (
            f"State: {stall_text(snapshot.stalled_seconds) or state}",
            *progress,
            f"{snapshot.lines:,} line{'s' * (snapshot.lines != 1)}",
            *filter(None, [snapshot.trainer]),
        )
    )
    yield from map(paragraph, notes)
    if table := list(metric_lines(snapshot)):
        yield from ("", *table)
    if snapshot.breakdown:
        yield "\n" + paragraph(
            ", ".join(f"{name} {seconds:.3g} s" for name, seconds in snapshot.breakdown.items()), "A step: "
        )
    for finding in snapshot.findings:
        yield "\nRoot cause" if finding == snapshot.root_cause else ""
        yield from finding_lines(finding)
    if not snapshot.findings:
        yield "\nNo error found."


def metric_lines(snapshot: Snapshot) -> Iterator[str]:
    names = _headline_names(snapshot.metrics.canonical).values()
    rows = [(name, summary) for name in names if (summary := snapshot.metrics.summary(name))]
    if rows:
        width = max(len(name) for name, _ in rows)
        yield f"  {'':<{width}} {'last':>10} {'min':>10} {'max':>10}"
        for name, summary in rows:
            yield f"  {name:<{width}} " + " ".join(
                f"{_number(value):>10}" for value in (summary.last, summary.min, summary.max)
            )


def event_lines(event: Event) -> Iterator[str]:
    if isinstance(event, StepEvent):
        named = _headline_names(event.canonical).items()
        values = [f"{label} {_number(event.metrics[name])}" for label, name in named if name in event.metrics]
        yield "   ".join((_step_of(event.step, event.total_steps), *values))
    elif isinstance(event, FindingEvent):
        yield from finding_lines(event.finding)
    else:
        yield f"state: {event.state}"


def run_lines(run: Run) -> Iterator[str]:
    ending = f", {run.signal}" if run.signal else f", exit code {run.exit_code}" if run.exit_code is not None else ""
    yield f"Run {run.id}: {stall_text(run.stalled_seconds) or run.state}{ending}"
    if run.log:
        yield f"  log: {run.host + ':' if run.host else ''}{run.log}"
    if run.measured_gib:
        estimated = f", estimated {run.estimated_gib:.0f}" if run.estimated_gib else ""
        yield f"  peak: measured {run.measured_gib:.0f} GiB{estimated}"
    yield from map(paragraph, run.notes)
    if run.is_active:
        yield f"  watch: rltui tail {run.id}\n  stop:  rltui stop {run.id}"


def runs_lines(runs: Sequence[Run]) -> Iterator[str]:
    if not runs:
        yield "No runs yet. Start one with: rltui run train.sh"
        return
    table = [("RUN", "STATE", "STARTED", "STEP", "WHERE", "SCRIPT"), *map(_row, runs)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row, run in zip(table, (None, *runs), strict=True):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        if run and run.root_cause:
            yield f"    cause: {run.root_cause.title}"
        for note in run.notes if run else ():
            yield paragraph(note, "    note: ")
        if run and run.changes:
            yield f"    changed: {_changes(run)}"


def stall_text(seconds: float | None) -> str:
    return "" if seconds is None else f"stalled for {duration(seconds)}"


def duration(seconds: float) -> str:
    minutes, hours = int(seconds // 60), int(seconds // 3600)
    return f"{hours} h {minutes % 60} m" if hours else f"{minutes} m" if minutes else f"{seconds:.0f} s"


def _row(run: Run) -> tuple[str, ...]:
    started = time.strftime("%m-%d %H:%M", time.localtime(run.started)) if run.started else "-"
    place = " ".join(filter(None, (run.host, run.target if run.target != "process" else None))) or "here"
    step = "-" if run.steps is None else f"{run.steps:,}"
    return (
        run.id,
        stall_text(run.stalled_seconds) or run.state,
        started,
        step,
        place,
        (run.script or "-").rpartition("/")[2],
    )


def _changes(run: Run) -> str:
    shown = [
        f"{change.name} "
        + " → ".join(format_value(mask_setting(change.name, side)) for side in (change.before, change.after))
        for change in run.changes[:MOST_CHANGES]
    ]
    return ", ".join(shown) + (f", and {len(run.changes) - MOST_CHANGES} more" if run.changes[MOST_CHANGES:] else "")


def _headline_names(canonical: Mapping[str, str]) -> dict[str, str]:
    return {label: canonical[label] for label in HEADLINE_METRICS if label in canonical}


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e8 else f"{value:.4g}"


def _step_of(step: int, total: int | None) -> str:
    return f"step {step:,}" + (f" of {total:,}" if total else "")
