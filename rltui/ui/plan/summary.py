"""What is being planned, and what the plan takes for granted."""

from __future__ import annotations

import shlex
from pathlib import PurePosixPath

from textual.content import Content

from rltui.planning.plan import Plan
from rltui.report.masking import mask_command
from rltui.report.plan_text import describe_hardware
from rltui.ui.text import (
    BLANK,
    BOLD,
    HEADING,
    MUTED,
    WARNING,
    Piece,
    clipped,
    clipped_left,
    joined,
    labelled,
    line,
    paragraphs,
    wrapped,
)


def _trainer(plan: Plan) -> Content:
    if plan.trainer is None or plan.release is None:
        return line(("no known trainer", MUTED))
    return joined(" ", (plan.trainer.title, plan.release.version or "", (f"({plan.release.source})", MUTED)))


def _gpus(plan: Plan, unread: bool = False) -> Content:
    if plan.hardware.gpus:
        return line(describe_hardware(plan.hardware))
    return line(("GPUs…", MUTED) if unread else ("no GPU", MUTED if plan.needs.gpus_per_node == 0 else WARNING))


def title_line(plan: Plan, dirty: bool, host: str | None, gpus_unread: bool, width: int) -> Content:
    """Short of room, the file's and the model's names are cut; the dirty mark and the GPUs never are."""
    name = line((PurePosixPath(plan.launch.path).name, BOLD), ("*" * dirty, f"bold {WARNING}"))
    model = line(PurePosixPath(plan.model.name).name if plan.model else ("model unknown", MUTED))
    trainer, gpus = _trainer(plan), line(_gpus(plan, gpus_unread), f" on {host}" if host else "")
    room = width - trainer.cell_length - gpus.cell_length - 6
    name = clipped_left(name, max(room - model.cell_length, room // 2, 8))
    pieces = (name, trainer, clipped(model, room - name.cell_length), gpus)
    return joined("   " if room - name.cell_length - model.cell_length >= 3 else "  ", pieces)


def assumptions(plan: Plan, width: int) -> list[Content]:
    return [row for text in plan.assumptions for row in wrapped(text, width, ("· ", MUTED))]


def basis(plan: Plan, width: int) -> list[Content]:
    facts: list[tuple[str, Piece]] = [("File", plan.launch.path), ("Trainer", _trainer(plan))]
    if plan.release and plan.release.root:
        facts.append(("Read from", plan.release.root))
    if plan.model:
        facts.append(("Model", line(plan.model.name, (f" ({plan.model.source})", MUTED))))
    facts.append(("GPUs", line(_gpus(plan), (f" ({plan.hardware.problem or plan.hardware.source})", MUTED))))
    if plan.launch.unknowns:
        facts.append(("Unknown", ", ".join(plan.launch.unknowns)))
    rows = [*labelled(facts, width), BLANK, line(("Assumptions", HEADING))]
    rows += assumptions(plan, width) or [line(("None.", MUTED))]
    if plan.launch.argv:
        rows += [
            BLANK,
            line(("Command", HEADING)),
            *paragraphs(shlex.join(mask_command(plan.launch.argv)), width, MUTED),
        ]
    return rows
