"""The lines above the log: the run's state, its vital signs, and anything that needs saying."""

from __future__ import annotations

import time
from collections.abc import Sequence

from textual.content import Content

from rltui.diagnosis.snapshot import Snapshot
from rltui.report.run_text import duration
from rltui.runs.sample import Sample
from rltui.runs.watch import Observation
from rltui.ui.drawing.bars import sparkline
from rltui.ui.drawing.charts import figure, trend
from rltui.ui.drawing.findings import mark, tally
from rltui.ui.drawing.gpus import size
from rltui.ui.drawing.run_state import state_label, steps
from rltui.ui.monitor.machine import cluster_line
from rltui.ui.monitor.metrics_view import main_metrics
from rltui.ui.text import BLANK, BOLD, MUTED, SERIES, at_most, clipped_left, fitting, joined, line, spread, wrapped


def title_line(name: str, snapshot: Snapshot, seen: Observation | None, width: int) -> Content:
    run = seen.run if seen else None
    state = run.state if run else snapshot.state
    ending = run and (run.signal or (f"exit {run.exit_code}" if run.exit_code else None))
    facts = [
        state_label(state) if run or state != "unknown" else "",
        steps(snapshot.steps, snapshot.total_steps or (run.total_steps if run else None)),
        f"ETA {duration(snapshot.eta_seconds)}" if snapshot.eta_seconds and state == "running" else "",
        duration((run.ended or time.time()) - run.started) if run and run.started and state != "unknown" else "",
        (run.host or "") if run else "",
        (ending or "", MUTED),
        (snapshot.trainer or "", MUTED),
        (f"{snapshot.lines:,} lines" if snapshot.lines else "", MUTED),
    ]
    counts = tally([finding for finding in snapshot.findings if finding.severity != "info"])
    label = clipped_left(line((run.name if run else name, BOLD)), max(width // 4, 24))
    return spread(fitting([label, *filter(None, facts)], width - counts.cell_length - 1), counts, width)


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


def vital_signs(snapshot: Snapshot, sample: Sample | None, width: int) -> list[Content]:
    machine = joined("  ", _machine_signs(sample) if sample else ())
    room = width - machine.cell_length - 2
    signs: list[Content] = []
    for index, name in enumerate(main_metrics(snapshot.metrics)):
        if joined("   ", signs).cell_length > room:
            break
        if (series := snapshot.metrics.series(name)).values:
            shape = trend(series, 8 if width < 110 else 14, SERIES[index % len(SERIES)])
            signs.append(joined(" ", ((name, MUTED), shape, figure(series.values[-1]))))
    return [spread(fitting(signs, room) if signs else BLANK, machine, width)] if signs or machine else []


def notices(snapshot: Snapshot, seen: Observation | None, width: int) -> list[Content]:
    warnings: Sequence[str | None] = [snapshot.trouble]
    notes: list[str] = []
    if seen:
        if seen.disconnected:
            warnings = [f"Connection lost, reconnecting; the job goes on. {seen.disconnected}"]
        if seen.cluster and (seen.cluster.reason or seen.state == "pending"):
            notes.append(cluster_line(seen.cluster))
        notes += (note for note in (seen.run.notes if seen.run else ()) if not any(note in other for other in notes))
    rows = [row for text in warnings if text for row in wrapped(text, width, mark("warning"))]
    return at_most(rows + [row for text in notes for row in wrapped(text, width, mark("info"))], 3, width)
