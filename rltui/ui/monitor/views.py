"""Everything between the monitor's header and footer: the log, the metrics or the machine, and what frames them."""

from __future__ import annotations

from functools import partial
from typing import Literal

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from rltui.diagnosis.snapshot import Snapshot
from rltui.findings import Finding
from rltui.logs.view import LineView
from rltui.runs.watch.observation import Observation
from rltui.ui.drawing.findings import card
from rltui.ui.drawing.runs import peak_against_estimate
from rltui.ui.monitor.banner import metric_signs, notices, vital_signs
from rltui.ui.monitor.log_pane import WIDEST_CARD, LogPane
from rltui.ui.monitor.machine import machine_in_full, machine_summary
from rltui.ui.monitor.metrics_view import ChartRow, MetricsView
from rltui.ui.text import MUTED
from rltui.ui.widgets.panel import Panel, set_titles
from rltui.ui.widgets.rows import Page

View = Literal["log", "metrics", "machine"]
ROOM_FOR_CHARTS = (100, 32)


class Views(Vertical):
    def __init__(self, lines: LineView) -> None:
        super().__init__()
        self.current: View = "log"
        self.pane, self.metrics = LogPane(lines), MetricsView()
        self.cause_position: int | None = None
        self._machine = Page(lambda width: (), id="machine")
        self._vitals, self._notices, self._cause = Panel(id="vitals"), Panel(id="notices"), Panel(id="cause")
        self._charts = ChartRow()
        self._gpus = Panel("GPUs and host", id="machine-summary", classes="box")
        self._dashboard = Horizontal(self._charts, self._gpus, id="dashboard")
        self._snapshot = Snapshot()
        self._seen = Observation("unknown")
        self._charted: object = None
        self._signs = metric_signs(self._snapshot.metrics)

    def compose(self) -> ComposeResult:
        set_titles(self.pane.add_class("box"), "Log")
        set_titles(self._machine.add_class("box"), "GPUs, host and cluster")
        yield from (self._vitals, self._notices, self._dashboard, self.pane, self.metrics, self._machine, self._cause)

    @property
    def finding(self) -> Finding | None:
        """The one whose numbered fixes are in view."""
        return (self.pane.finding if self.current == "log" else None) or self._unplaced_cause()

    def _unplaced_cause(self) -> Finding | None:
        """A cause that no line of the log shows, such as a kill or a time limit."""
        if self.cause_position is not None:
            return None
        return (self._seen.run and self._seen.run.root_cause) or self._snapshot.root_cause

    def switch(self, view: View) -> None:
        self.current = view
        self._draw()
        self.screen.set_focus({"log": self.pane, "metrics": self.metrics.names, "machine": self._machine}[view])

    def show(self, snapshot: Snapshot, seen: Observation) -> None:
        if snapshot.version != self._snapshot.version:
            self._find_cause(snapshot)
        self._snapshot, self._seen = snapshot, seen
        self._draw()

    def _find_cause(self, snapshot: Snapshot) -> None:
        """The cursor goes there once, and only if the user isn't reading elsewhere."""
        before, places = self.cause_position, snapshot.marks.findings.items()
        self.cause_position = next((position for position, finding in places if finding == snapshot.root_cause), None)
        if (
            self.cause_position is not None
            and self.cause_position != before
            and self.pane.place.cursor in (None, before)
        ):
            self.pane.jump(self.cause_position)

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        snapshot, seen, (columns, lines) = self._snapshot, self._seen, self.app.size
        self.pane.waiting_for = "Nothing has been logged yet." if snapshot.caught_up else ""
        self.pane.display, self.metrics.display = self.current == "log", self.current == "metrics"
        self._machine.display = self.current == "machine"
        self._charts.display, self._gpus.display = bool(snapshot.metrics.names), bool(seen.sample and seen.sample.gpus)
        roomy = self.current == "log" and columns >= ROOM_FOR_CHARTS[0] and lines >= ROOM_FOR_CHARTS[1]
        self._dashboard.display = roomy and (self._charts.display or self._gpus.display)
        self._gpus.set_class(not self._charts.display, "alone")
        self._draw_metrics()
        signs, cause = self._signs, self._unplaced_cause()
        self._vitals.show(lambda width, _: vital_signs(signs, seen.sample, width))
        self._notices.show(lambda width, _: notices(snapshot, seen, width))
        self._cause.show(lambda width, _: card(cause, min(width, WIDEST_CARD), lines // 2) if cause else ())
        if seen.sample and self._dashboard.display:
            set_titles(self._gpus, note=(peak_against_estimate(seen.run), MUTED))
            self._gpus.show(partial(machine_summary, seen.sample))
        if self._machine.display:
            self._machine.show(partial(machine_in_full, seen.sample, seen.cluster, seen.run))

    def _draw_metrics(self) -> None:
        """This reads whole series, so it waits for a new step, where the rest follows every line and sample."""
        snapshot, metrics = self._snapshot, self._snapshot.metrics
        charted = (
            metrics.store,
            metrics.count,
            metrics.canonical,
            snapshot.state,
            self.current,
            self._dashboard.display,
        )
        if charted != self._charted:
            self._charted, self._signs = charted, metric_signs(metrics)
            if self.metrics.display:
                self.metrics.show(snapshot)
            if self._dashboard.display:
                self._charts.show(metrics)
