"""A run as one line of a list, and in detail."""

from __future__ import annotations

import time

from textual.content import Content

from rltui.planning.values import format_value
from rltui.report.masking import mask_setting
from rltui.report.run_text import duration, stall_text
from rltui.runs.run import Change, Run
from rltui.ui.drawing.findings import mark
from rltui.ui.drawing.memory import gib
from rltui.ui.drawing.run_state import state_label, steps
from rltui.ui.text import ACCENT, BOLD, MUTED, WARNING, Piece, at_most, clipped_left, joined, labelled, line, padded


def peak_against_estimate(run: Run | None) -> str:
    figures = (("measured peak", run.measured_gib), ("estimated", run.estimated_gib)) if run else ()
    known = ", ".join(f"{name} {gib(amount)}" for name, amount in figures if amount)
    return known and f"{known} GiB"


def run_row(run: Run, width: int) -> Content:
    age = f"{duration(time.time() - run.started)} ago" if run.started else ""
    progress = steps(run.steps, run.total_steps)
    stall = stall_text(run.stalled_seconds)
    names = min(width // 5, 32)
    return line(
        padded(line(("! stalled", f"bold {WARNING}")) if stall else state_label(run.state), 11),
        padded(clipped_left(line(f"{run.host}:" if run.host else "", run.name), names), names + 1),
        (f"{age:>12}  ", MUTED),
        # Short of room, the cause matters more than a column of its own.
        f"{progress:<20} " if width >= 100 else "" if run.root_cause else progress and f"{progress}  ",
        (stall and f"{stall}  ", WARNING),
        run.root_cause.title if run.root_cause else (run.notes[0] if run.notes else "", MUTED),
    )


def _change(change: Change) -> Content:
    before, after = (
        "not set" if value is None else format_value(mask_setting(change.name, value))
        for value in (change.before, change.after)
    )
    return line(f"{change.name} ", (before, MUTED), " → ", (after, ACCENT))


def run_details(run: Run, width: int, height: int) -> list[Content]:
    took = duration((run.ended or time.time()) - run.started) if run.started and (run.ended or run.is_active) else ""
    ending = run.signal or (f"exit code {run.exit_code}" if run.exit_code is not None else "")
    facts: list[tuple[str, Piece]] = [
        (
            "State",
            joined(
                ", ", (state_label(run.state, run.stalled_seconds), steps(run.steps, run.total_steps), took, ending)
            ),
        ),
        ("Cause", line(mark(run.root_cause.severity), (run.root_cause.title, BOLD)) if run.root_cause else ""),
        *(("" if index else "Notes", note) for index, note in enumerate(run.notes)),
        *(("" if index else "Changed", _change(change)) for index, change in enumerate(run.changes)),
        ("Relaunches", run.relaunch_of or ""),
        ("Retried as", run.retried_as or ""),
        ("Memory", peak_against_estimate(run)),
        ("Script", run.script or ""),
        ("Log", f"{run.host}:{run.log}" if run.host and run.log else run.log or ""),
    ]
    return at_most(labelled([(label, value) for label, value in facts if value], width), height, width)
