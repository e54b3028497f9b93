"""Charts: any metric beside the list of them all, and the main ones in a row."""

from __future__ import annotations

from functools import partial

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from rltui.diagnosis.snapshot import Snapshot
from rltui.logs.metrics import Metrics
from rltui.report.run_text import duration
from rltui.ui.drawing.charts import chart, figure, plottable, step_time
from rltui.ui.text import MUTED, SERIES, WARNING, clipped_left, joined, line, spread
from rltui.ui.widgets.field import matches
from rltui.ui.widgets.panel import Panel, set_titles
from rltui.ui.widgets.rows import ListRow, RowList

MAIN_METRICS = ("reward", "length", "entropy", "kl", "grad_norm", "loss", "validation", "step_time")


def main_metrics(metrics: Metrics) -> dict[str, str]:
    """Short names to the trainer's own. A log with none of the usual ones offers its first."""
    known = {name: metrics.canonical[name] for name in MAIN_METRICS if name in metrics.canonical}
    return known or {name: name for name in metrics.names[:4]}


def show_chart(panel: Panel, metrics: Metrics, name: str, style: str) -> None:
    series = metrics.series(name)
    left_out = len(series.values) - len(plottable(series))
    last = f"last {figure(series.values[-1])}" if series.values else ""
    set_titles(
        panel, name or "Chart", joined("  ", ((f"▲ {left_out:,} not finite" if left_out else "", WARNING), last))
    )
    panel.show(lambda width, height: chart(series, width, height, style))


def _metric_row(metrics: Metrics, name: str, width: int) -> Content:
    values = metrics.series(name, last=20).values or metrics.series(name).values
    value = line((figure(values[-1]) if values else "", MUTED))
    return spread(clipped_left(line(name), width - value.cell_length - 1), value, width)


class MetricsView(Horizontal):
    def __init__(self) -> None:
        super().__init__(id="metrics")
        self.names: RowList[str] = RowList("Metrics", empty="None has been logged.", id="metric-names", classes="box")
        self._chart = Panel("Chart", id="chart", classes="box")
        self._step_time = Panel("Step time", id="step-time", classes="box")
        self._metrics = Metrics()
        self._query = ""

    def compose(self) -> ComposeResult:
        yield self.names
        yield Vertical(self._chart, self._step_time)

    def show(self, snapshot: Snapshot) -> None:
        self._metrics = snapshot.metrics
        self.narrow(self._query)
        self.on_row_list_moved()
        pace = f"{figure(snapshot.step_seconds)} s a step" if snapshot.step_seconds else ""
        eta = f"ETA {duration(snapshot.eta_seconds)}" if snapshot.eta_seconds else ""
        self._step_time.display = bool(snapshot.breakdown or pace)
        set_titles(self._step_time, note=joined(", ", (pace, eta)))
        self._step_time.show(partial(step_time, snapshot.breakdown, snapshot.step_seconds))

    def narrow(self, query: str) -> None:
        self._query = query
        main = list(dict.fromkeys(main_metrics(self._metrics).values()))
        rows: list[ListRow[str] | str] = []
        for heading, names in (("Main", main), ("Others", sorted({*self._metrics.names} - {*main}))):
            found = [ListRow(name, partial(_metric_row, self._metrics, name)) for name in names if matches(query, name)]
            rows += [heading, *found] if found else []
        self.names.empty = "Nothing matches." if query else "None has been logged."
        set_titles(self.names, note=(f"/{query}" if query else "", MUTED))
        self.names.show(rows)

    def on_row_list_moved(self) -> None:
        show_chart(self._chart, self._metrics, self.names.current or "", SERIES[0])


class ChartRow(Horizontal):
    """As many of the main metrics as there is room for."""

    NARROWEST = 38

    def __init__(self) -> None:
        super().__init__(id="chart-row")
        self._panels = [Panel(classes="box") for _ in range(4)]
        self._metrics = Metrics()

    def compose(self) -> ComposeResult:
        yield from self._panels

    def on_resize(self) -> None:
        self.show(self._metrics)

    def show(self, metrics: Metrics) -> None:
        self._metrics = metrics
        names = list(main_metrics(metrics).values())[: max(self.size.width // self.NARROWEST, 1)]
        for index, panel in enumerate(self._panels):
            panel.display = index < len(names)
            if panel.display and self.size.width:
                show_chart(panel, metrics, names[index], SERIES[index])
