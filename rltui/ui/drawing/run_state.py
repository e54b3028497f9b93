"""A run's state in words, with a sign so that colour is never needed."""

from __future__ import annotations

from textual.content import Content

from rltui.report.run_text import stall_text
from rltui.runs.run import State
from rltui.ui.text import ACCENT, ERROR, GOOD, MUTED, WARNING, line

_STATES: dict[State, tuple[str, str]] = {
    "pending": ("○", WARNING),
    "running": ("●", ACCENT),
    "finished": ("✓", GOOD),
    "failed": ("✗", ERROR),
    "stopped": ("■", WARNING),
    "refused": ("✗", ERROR),
    "unknown": ("?", MUTED),
}


def state_label(state: State, stalled_seconds: float | None = None) -> Content:
    if stalled_seconds is not None:
        return line((f"! {stall_text(stalled_seconds)}", f"bold {WARNING}"))
    sign, style = _STATES[state]
    return line((f"{sign} {state}", f"bold {style}"))


def steps(done: int | None, total: int | None) -> str:
    return "" if done is None else f"step {done:,}" + (f" of {total:,}" if total else "")
