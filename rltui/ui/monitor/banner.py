"""The lines above the log: the run's state, its vital signs, and anything that needs saying."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cache

from textual.content import Content

from rltui.diagnosis.snapshot import Snapshot
from rltui.logs.metrics import Metrics
from rltui.report.run_text import duration
from rltui.runs.sample import Sample
from rltui.runs.watch.observation import Observation
from rltui.ui.drawing.bars import sparkline
from rltui.ui.drawing.charts import figure, trend
from rltui.ui.drawing.findings import mark, tally
from rltui.ui.drawing.gpus import size
from rltui.ui.drawing.run_state import state_label, steps
from rltui.ui.monitor.machine import cluster_line
from rltui.ui.monitor.metrics_view import main_metrics
from rltui.ui.text import BOLD, MUTED, SERIES, WARNING, at_most, clipped_left, fitting, joined, line, spread, wrapped


def title_line(name: str, snapshot: Snapshot, seen: Observation, width: int) -> Content:
    run = seen.run
    state = run.state if run else snapshot.state
    ending = run and (run.signal or (f"exit {run.exit_code}" if run.exit_code else None))
    out_of_date = seen.disconnected and state in ("pending", "running")
    label = state_label(state, snapshot.stalled_seconds) if run or snapshot.stalled or state != "unknown" else ""
    facts = [
        line((f"? last seen {state}", f"bold {WARNING}")) if out_of_date else label,
        steps(snapshot.steps, snapshot.total_steps or (run.total_steps if run else None)),
        f"ETA {duration(snapshot.eta_seconds)}" if snapshot.eta_seconds and state == "running" else "",
        duration((run.ended or time.time()) - run.started) if run and run.started and state != "unknown" else "",
        (run.host or "") if run else "",
        (ending if ending and state != "running" else "", MUTED),
        (snapshot.trainer or "", MUTED),
        (f"{snapshot.lines:,} line{'s' * (snapshot.lines > 1)}" if snapshot.lines else "", MUTED),
    ]
    counts = tally([finding for finding in snapshot.findings if finding.severity != "info"])
    title = clipped_left(line((run.name if run else name, BOLD)), max(width // 4, 24))
    return spread(fitting([title, *filter(None, facts)], width - counts.cell_length - 1), counts, width)


def _machine_signs(sample: Sample) -> list[Content]:
    gpus = [gpu for gpu in sample.gpus if gpu.index in sample.job_gpus] or sample.gpus
    signs = []
    if known := [gpu for gpu in gpus if gpu.used_bytes is not None and gpu.total_bytes]:
        shares = [(gpu.used_bytes or 0) / (gpu.total_bytes or 1) for gpu in known]
        fullest = known[shares.index(max(shares))]
        amount = f" {size(fullest.used_bytes)}/{size(fullest.total_bytes)}"
        signs.append(line(("GPU ", MUTED), sparkline(shares[:8], SERIES[2], (0, 1)), amount))
    if sample.ram_used_bytes is not None and sample.ram_total_bytes:
        signs.append(line(("RAM ", MUTED), f"{sample.ram_used_bytes / sample.ram_total_bytes:.0%}"))
    return signs


def metric_signs(metrics: Metrics) -> Callable[[int], Content]:
    """Sparklines for as many of the main metrics as fit a width."""

    @cache
    def draw(width: int) -> Content:
        signs: list[Content] = []
        for index, name in enumerate(main_metrics(metrics)):
            if joined("   ", signs).cell_length < width and (series := metrics.series(name)).values:
                shape = trend(series, 8 if width < 90 else 14, SERIES[index % len(SERIES)])
                signs.append(joined(" ", ((name, MUTED), shape, figure(series.values[-1]))))
        return fitting(signs, width)

    return draw


def vital_signs(metrics: Callable[[int], Content], sample: Sample | None, width: int) -> list[Content]:
    machine = joined("  ", _machine_signs(sample) if sample else ())
    trends = metrics(width - machine.cell_length - 2)
    return [spread(trends, machine, width)] if trends or machine else []


def notices(snapshot: Snapshot, seen: Observation, width: int) -> list[Content]:
    trouble = f"Connection lost, reconnecting. {seen.disconnected}" if seen.disconnected else snapshot.trouble
    rows = wrapped(trouble, width, mark("warning")) if trouble else []
    waiting = seen.cluster and (seen.cluster.reason or seen.state == "pending")
    queue = cluster_line(seen.cluster) if seen.cluster and waiting else ""
    for text in (queue, *(note for note in (seen.run.notes if seen.run else ()) if note not in queue)):
        rows += wrapped(text, width, mark("info")) if text else []
    return at_most(rows, 3, width)
