"""Findings, their causes and their numbered fixes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePosixPath

from textual.content import Content
from textual.style import Style

from rltui.findings import Finding, Fix, Severity
from rltui.report.finding_text import fix_notes, where
from rltui.ui.text import (
    ACCENT,
    BLANK,
    BOLD,
    ERROR,
    KEY,
    MUTED,
    WARNING,
    Piece,
    at_most,
    clipped,
    joined,
    labelled,
    line,
    paragraphs,
    pressing,
    spread,
    wrapped,
)

SEVERITY_MARKS: dict[Severity, tuple[str, str]] = {
    "error": ("✗", ERROR),
    "warning": ("▲", WARNING),
    "info": ("i", ACCENT),
}
FIX_KEYS = "123456789"


def mark(severity: Severity) -> Content:
    glyph, style = SEVERITY_MARKS[severity]
    return line((f"{glyph} ", f"bold {style}"))


def tally(findings: Sequence[Finding]) -> Content:
    counts = {severity: sum(finding.severity == severity for finding in findings) for severity in SEVERITY_MARKS}
    return joined("  ", (line(mark(severity), str(count)) for severity, count in counts.items() if count))


def headline(finding: Finding, width: int) -> Content:
    place = f"{PurePosixPath(finding.file).name}:{finding.line}" if finding.file and finding.line else ""
    title = line(mark(finding.severity), (finding.title, BOLD))
    return spread(title, line((place if title.cell_length + len(place) + 2 <= width else "", MUTED)), width)


def _briefly(fix: Fix) -> str:
    """`actor_rollout_ref.actor.lr` as `actor.lr`; the diff has the whole key."""
    text = fix.text
    for key in fix.set:
        if key.count(".") > 1:
            text = text.replace(key, key.partition(".")[2])
    return text


def _with_notes(text: str, lead: Piece, notes: Content, width: int) -> list[Content]:
    *rows, last = wrapped(text, width, lead)
    if not notes:
        return [*rows, last]
    if last.cell_length + notes.cell_length + 2 <= width:
        return [*rows, spread(last, notes, width)]
    return [*rows, last, *wrapped(notes, width, "   ")]


def fix_lines(index: int, fix: Fix, width: int) -> list[Content]:
    """Pressing or clicking its number applies it, or copies its command; plain advice gets no number."""
    lead = line(("·  ", MUTED))
    if (fix.changes_launch or fix.command) and index < len(FIX_KEYS):
        lead = line((FIX_KEYS[index], KEY)).stylize(pressing(FIX_KEYS[index])) + "  "
    notes = line((", ".join(fix_notes(fix)), WARNING if fix.effect == "experiment" else MUTED))
    rows = min((_with_notes(text, lead, notes, width) for text in (fix.text, _briefly(fix))), key=len)
    return rows + (wrapped((fix.command, ACCENT), width, ("   $ ", MUTED)) if fix.command else [])


def explanation(finding: Finding, width: int, height: int) -> list[Content]:
    """The cause and the fixes. Short of room, both give way, but the first fix stays in view."""
    cause = paragraphs(finding.cause, width)
    fixes = [fix_lines(index, fix, width) for index, fix in enumerate(finding.fixes)]
    room = height - min(len(cause), max(height // 2, 1))
    rows: list[Content] = []
    for fix in fixes:
        if rows and len(rows) + len(fix) > room:
            break
        rows += fix
    rows = at_most(rows, max(room, 1), width)
    return at_most(cause, height - len(rows), width) + rows


def in_full(finding: Finding, width: int) -> list[Content]:
    rows = [*wrapped((finding.title, BOLD), width, mark(finding.severity)), BLANK, *paragraphs(finding.cause, width)]
    if finding.message:
        rows += [BLANK, *paragraphs(finding.message, width, MUTED, indent=2)]
    if finding.fixes:
        rows += [BLANK, *(row for index, fix in enumerate(finding.fixes) for row in fix_lines(index, fix, width))]
    place = where(finding)
    facts = [
        ("Kind", f"{finding.severity}, {finding.category}"),
        *([("Where", place)] if place else []),
        *(("" if index else "Keys", key) for index, key in enumerate(finding.keys)),
        *(("" if index else "Sources", source) for index, source in enumerate(finding.sources)),
    ]
    return [*rows, BLANK, *labelled(facts, width)]


def overview(findings: Sequence[Finding], selected: int, width: int, height: int) -> list[Content]:
    """The selected finding explained, among as many of the others' titles as fit."""
    body = [row.pad_left(2) for row in explanation(findings[selected], width - 2, height - 1)]
    spare = height - 1 - len(body)
    first = max(0, min(selected - spare // 2, len(findings) - 1 - spare))
    rows: list[Content] = []
    for index, finding in enumerate(findings[first : first + spare + 1], first):
        if index == selected:
            rows += [headline(finding, width), *body]
        else:
            select = Style.from_meta({"@click": f"select({index})"})
            rows.append(clipped(line(mark(finding.severity), (finding.title, MUTED)), width).stylize(select))
    return rows


def card(finding: Finding, width: int, height: int) -> list[Content]:
    style = SEVERITY_MARKS[finding.severity][1]
    title = clipped(line(mark(finding.severity), (finding.title, BOLD)), width - 6)
    body = explanation(finding, width - 4, height - 2)
    return [
        line(("╭─ ", style), title, (f" {'─' * (width - title.cell_length - 5)}╮", style)),
        *(line(("│ ", style), row.truncate(width - 4, pad=True), (" │", style)) for row in body),
        line((f"╰{'─' * (width - 2)}╯", style)),
    ]


def fix_answers(fixes: Sequence[Fix]) -> dict[str, str]:
    """The number keys that do something, for a Sheet."""
    usable = {key: fix for key, fix in zip(FIX_KEYS, fixes, strict=False) if fix.changes_launch or fix.command}
    return {key: "apply" if fix.changes_launch else "copy" for key, fix in usable.items()}
