"""Findings and fixes as plain text."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.report.edit_text import shown

if TYPE_CHECKING:
    from rltui.findings import Finding, Fix

WIDTH = 100
LONGEST_MESSAGE = 700


def paragraph(text: str, first: str = "  ", rest: str | None = None) -> str:
    rest = " " * len(first) if rest is None else rest
    return textwrap.fill(
        text, WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )


def finding_lines(finding: Finding) -> Iterator[str]:
    yield paragraph(finding.title, f"{finding.severity}: ", "  ")
    if place := where(finding):
        yield f"  at {place}"
    if finding.message:
        cut = "..." if len(finding.message) > LONGEST_MESSAGE else ""
        yield paragraph(finding.message[:LONGEST_MESSAGE] + cut, "  > ", "  > ")
    if finding.cause:
        yield paragraph(finding.cause)
    for number, fix in enumerate(finding.fixes, 1):
        yield from fix_lines(number, fix)
    if finding.severity == "error":
        yield from (f"  see {source}" for source in finding.sources[:2] if finding.recognized)


def fix_lines(number: int, fix: Fix, *more_notes: str) -> Iterator[str]:
    notes = "; ".join((*fix_notes(fix), *more_notes))
    yield paragraph(f"{fix.text} ({notes})" if notes else fix.text, f"  {number}. ")
    if fix.command:
        yield f"     $ {fix.command}"


def fix_notes(fix: Fix) -> Iterator[str]:
    if fix.peak_gib is not None and "peak" not in fix.text:
        yield f"peak {fix.peak_gib:.0f} GiB"
    if fix.effect != "none":
        yield "changes the experiment" if fix.effect == "experiment" else "changes loss weighting"
    if fix.computed:
        yield "also sets " + ", ".join(f"{key}={shown(key, value)}" for key, value in fix.computed.items())
    if not fix.confirmed:
        yield "unconfirmed"


def where(finding: Finding) -> str:
    file = (finding.file or "").removeprefix(os.getcwd() + os.sep)
    if finding.line is None:
        return file
    return f"{file}:{finding.line}" if file else f"line {finding.line}"
