"""What the data check found, with a histogram of prompt lengths."""

from __future__ import annotations

from pathlib import PurePosixPath

from textual.content import Content

from rltui.planning.plan import Plan
from rltui.ui.drawing.bars import bar
from rltui.ui.text import BLANK, BOLD, MUTED, SERIES, WARNING, line, paragraphs, spread
from rltui.workload.prompts import DataReport

BINS = 10


def histogram(report: DataReport, limit: int | None, width: int, bins: int) -> list[Content]:
    counts = report.histogram(bins)
    most = max(count for _, count in counts)
    edges, figures = len(f"{counts[-1][0]:,}"), len(f"{most:,}")
    rows = []
    for edge, count in counts:
        over = limit is not None and count > 0 and report.count_over(limit) > report.count_over(edge)
        cells = bar(count / most, width - edges - figures - 7, WARNING if over else SERIES[1], track=" ")
        rows.append(line((f"to {edge:>{edges},} ", MUTED), cells, f" {count:>{figures},}", (" ▲" * over, WARNING)))
    return rows


def _lengths(report: DataReport, limit: int | None) -> str:
    lengths = report.prompt_lengths
    sample = f" in a sample of {len(lengths):,}" if report.rows and len(lengths) < report.rows else ""
    over = "" if limit is None else f"; {report.count_over(limit):,} over {limit:,}"
    return f"Prompt tokens{sample}: median {lengths[len(lengths) // 2]:,}, longest {lengths[-1]:,}{over}"


def _report(report: DataReport, limit: int | None, width: int, bins: int) -> list[Content]:
    rows = "" if report.rows is None else f"{'' if report.rows_exact else 'about '}{report.rows:,} rows"
    names = ", ".join(PurePosixPath(path).name for path in report.paths)
    lines = [spread(line((names or report.key, BOLD)), line(rows), width)]
    # Whether a missing file matters is for the findings to say: the plan may be for another machine.
    notes = (*(f"Not found: {path}" for path in report.missing), report.unreadable, report.unchecked)
    lines += (row for note in notes for row in paragraphs(note or "", width, MUTED))
    if report.prompt_lengths:
        lines += paragraphs(_lengths(report, limit), width, MUTED)
        lines += histogram(report, limit, width, bins) if bins > 1 and report.prompt_lengths[-1] else []
    return lines


def data_lines(plan: Plan, checking: bool, width: int, height: int) -> list[Content]:
    """Only the first report, the training set's, gets a histogram where room is short."""
    reports, needs = plan.data, plan.needs.data
    if not reports:
        why = "Still being read." if checking else "Not checked."
        return paragraphs(why if needs else "This launch names no data that rltui can check.", width, MUTED)
    limits = {need.key: need.length_limit for need in needs}
    spare = height - sum(len(_report(report, limits.get(report.key), width, 0)) + 1 for report in reports) + 1
    lines: list[Content] = []
    for report in reports:
        bins = min(BINS, spare) if report.prompt_lengths else 0
        lines += [*_report(report, limits.get(report.key), width, bins), BLANK]
        spare -= bins
    return lines[:-1]
