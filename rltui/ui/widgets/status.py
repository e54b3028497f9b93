"""The line above the footer: what just happened, else what is being waited for, else a standing hint."""

from __future__ import annotations

from textual.content import Content
from textual.timer import Timer

from rltui.findings import Severity
from rltui.ui.drawing.bars import bar
from rltui.ui.drawing.findings import SEVERITY_MARKS
from rltui.ui.text import ACCENT, GOOD, MUTED, at_most, line, spread, wrapped
from rltui.ui.widgets.panel import Panel


class StatusLine(Panel):
    def __init__(self, hint: str = "") -> None:
        super().__init__()
        self._hint = hint
        self._message: tuple[str, Severity] | None = None
        self._waits: dict[str, tuple[str, float | None]] = {}
        self._expiry: Timer | None = None

    def on_mount(self) -> None:
        self.show(self._status)

    def suggest(self, hint: str) -> None:
        if hint != self._hint:
            self._hint = hint
            self.show(self._status)

    def say(self, text: str, severity: Severity = "info") -> None:
        self._message = (text, severity)
        if self._expiry:
            self._expiry.stop()
        self._expiry = self.set_timer(5 if severity == "info" else 12, self.forget)
        self.show(self._status)

    def forget(self) -> None:
        if self._message:
            self._message = None
            self.show(self._status)

    def progress(self, task: str, text: str | None, fraction: float | None = None) -> None:
        """`text` is None once the task is over."""
        before = self._waits.pop(task, None)
        if text is not None:
            self._waits[task] = (text, fraction)
        if before != self._waits.get(task):
            self.show(self._status)

    def _status(self, width: int, height: int) -> list[Content]:
        if self._message:
            text, severity = self._message
            mark, style = ("✓", GOOD) if severity == "info" else SEVERITY_MARKS[severity]
            return at_most(wrapped(text, width, (f"{mark} ", style)), 3, width)
        if self._waits:
            text, fraction = list(self._waits.values())[-1]
            done = line() if fraction is None else line(bar(fraction, 20, ACCENT), f" {fraction:4.0%}")
            return [spread(line((f"{text}…", MUTED)), done, width)]
        return wrapped((self._hint, ACCENT), width) if self._hint else []
