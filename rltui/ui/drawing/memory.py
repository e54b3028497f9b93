"""The memory estimate: a bar per phase against the card's capacity."""

from __future__ import annotations

from textual.content import Content

from rltui.ui.drawing.bars import TRACK
from rltui.ui.text import (
    BLANK,
    BOLD,
    ERROR,
    GOOD,
    HEADING,
    MUTED,
    SERIES,
    WARNING,
    Piece,
    at_most,
    fitting,
    labelled,
    line,
    padded,
    paragraphs,
    wrapped,
)
from rltui.workload.estimate import MeasuredPeak, MemoryEstimate, Part, Phase

FURTHEST_OVER = 1.3
"""A bar is cut off at this many times the capacity, so that the others stay legible."""

_VERDICTS = {"fits": ("✓", GOOD), "tight": ("▲", WARNING), "oom": ("✗", ERROR), "unknown": (" ", MUTED)}


def gib(amount: float) -> str:
    return f"{amount:.1f}" if amount < 9.95 else f"{amount:,.0f}"


def _sign(memory: MemoryEstimate) -> tuple[str, str]:
    """A cross says that the job will fail, so it is kept for when even the low end is over."""
    is_certain = memory.is_surely_over or memory.engine_surely_fails
    may_fit = memory.verdict == "oom" and not is_certain
    return _VERDICTS["tight" if may_fit else memory.verdict]


def verdict(memory: MemoryEstimate) -> Content:
    if memory.peak_gib is None:
        return line(("unknown", MUTED))
    if memory.capacity_gib is None:
        return line((f"{gib(memory.peak_gib)} GiB on an unknown GPU", MUTED))
    sign, style = _sign(memory)
    if memory.only_the_engine_lacks_room:
        return line((f"{sign} engine has no room", style))
    word = "over" if memory.verdict == "oom" else memory.verdict
    return line((f"{sign} {word}: {gib(memory.peak_gib)} of {gib(memory.capacity_gib)} GiB".lstrip(), style))


def peak_phase(memory: MemoryEstimate) -> Phase | None:
    return max(memory.phases, key=lambda phase: (phase.name == memory.peak_phase, phase.gib), default=None)


def largest_first(phase: Phase) -> list[Part]:
    return sorted(phase.parts, key=lambda part: -part.gib)


def phase_label(memory: MemoryEstimate, phase: Phase) -> str:
    """The pool is named only where it tells two phases apart."""
    shared = any(other.name == phase.name and other.role != phase.role for other in memory.phases)
    return f"{phase.name} ({phase.role})" if shared else phase.name


def phase_bar(memory: MemoryEstimate, phase: Phase, width: int) -> Content:
    """A `│` marks the capacity, and the bar runs past it when the phase doesn't fit."""
    labels = max(len(phase_label(memory, other)) for other in memory.phases)
    cells = max(width - labels - 8, 4) - 1
    capacity = memory.capacity_gib
    largest = max(other.gib for other in memory.phases)
    scale = (max(capacity, min(largest, capacity * FURTHEST_OVER)) if capacity else largest) or 1
    limit = cells if capacity is None else round(capacity / scale * cells)
    filled = max(round(min(phase.gib / scale, 1) * cells), phase.gib > 0)
    beyond = "█" * (filled - limit) if phase.gib <= scale else "█" * (filled - limit - 1) + "▶"
    is_peak = phase == peak_phase(memory)
    over = capacity is not None and phase.gib > capacity
    marked = phase.name == "start-up" if memory.only_the_engine_lacks_room else is_peak or over
    sign, style = _sign(memory) if marked else (" ", SERIES[0])
    return line(
        padded(line((phase_label(memory, phase), BOLD if is_peak else "")), labels + 1),
        ("█" * min(filled, limit), style),
        ("░" * (limit - filled), TRACK),
        " " if capacity is None else "│",
        (beyond.ljust(cells - limit), style),
        (f" {gib(phase.gib):>4}", BOLD if is_peak else ""),
        (f" {sign}", style),
    )


def _measured(peak: MeasuredPeak) -> str:
    at_least = "at least " if peak.lower_bound else ""
    return f"{at_least}{gib(peak.gib)} GiB in {peak.run_id}, estimated at {gib(peak.estimated_gib)}"


def memory_facts(memory: MemoryEstimate, width: int) -> list[Content]:
    pairs: list[tuple[str, Piece]] = [("No verdict", memory.reason)] if memory.reason else []
    if memory.low_gib is not None and memory.high_gib is not None:
        pairs.append(("Range", f"{gib(memory.low_gib)} to {gib(memory.high_gib)} GiB"))
    pairs += (("" if index else "Measured", _measured(peak)) for index, peak in enumerate(memory.measured))
    if memory.lengths_basis:
        pairs.append(("Lengths", memory.lengths_basis))
    if memory.kv_cache_tokens is not None:
        at_once = "" if memory.sequences_in_cache is None else f", {memory.sequences_in_cache:,} full sequences"
        pairs.append(("KV cache", f"{memory.kv_cache_tokens:,} tokens{at_once}"))
    sizes = (("Host RAM", memory.host_gib), ("Checkpoint", memory.checkpoint_gib))
    pairs += ((label, f"{gib(size)} GiB") for label, size in sizes if size is not None)
    return labelled(pairs, width)


def memory_summary(memory: MemoryEstimate, width: int, height: int) -> list[Content]:
    """Short of room, the smallest phases are left out."""
    peak = peak_phase(memory)
    if peak is None:
        return at_most(
            paragraphs(memory.reason or "There is no estimate for this launch.", width, MUTED), height, width
        )
    notes = [fitting([(f"{part.name} {gib(part.gib)}", MUTED) for part in largest_first(peak)], width - 2, "  ")]
    if memory.measured:
        notes.append(line((f"measured {_measured(memory.measured[0])}", MUTED)))
    shown = sorted(memory.phases, key=lambda phase: (phase != peak, -phase.gib))[: max(height - len(notes), 1)]
    rows: list[Content] = []
    for phase in memory.phases:
        if phase in shown:
            rows += [phase_bar(memory, phase, width), *(note.pad_left(2) for note in notes if phase == peak)]
    if height - len(rows) > 1:
        rows += [BLANK, *at_most(memory_facts(memory, width), height - len(rows) - 1, width)]
    if height - len(rows) > 4:
        rows += [BLANK, line((f"Parts of {peak.name}", HEADING))]
        rows += at_most(_formulas(peak, width), height - len(rows), width)
    return rows


def _formulas(phase: Phase, width: int) -> list[Content]:
    parts = (line(part.name, (f"  {part.formula}", MUTED)) for part in largest_first(phase))
    sizes = (f"{gib(part.gib):>4}  " for part in largest_first(phase))
    return [row for text, size in zip(parts, sizes, strict=True) for row in wrapped(text, width, size)]
