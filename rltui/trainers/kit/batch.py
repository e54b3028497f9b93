"""Draws the batch tree from a step's sizes, and marks where the findings break it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from rltui.findings import Finding, worst_first
from rltui.workload.batch import BatchSplit, SplitLevel

STEP, UPDATE, RANK, MICRO_BATCH = range(4)


@dataclass(frozen=True)
class StepSizes:
    """What isn't known is None."""

    world: int | None
    ranks: int | None
    prompts: int | None
    group: int | None
    update: int | None
    """Samples in one optimizer step, over all GPUs."""
    epochs: int | None
    micro_batch: int | None
    token_budget: int | None
    """Set instead of `micro_batch`."""
    keys: tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...], tuple[str, ...]]
    """Those behind each line: the step, an update, a rank and a pass."""
    whole_updates: bool = False
    """Whether samples that don't fill an update are dropped, rather than carried over."""


class Splitting(Protocol):
    def split(self) -> BatchSplit: ...
    def broken_level(self, finding: Finding, tree: Sequence[SplitLevel]) -> int | None: ...
    def break_note(self, finding: Finding) -> str: ...


def marked(layout: Splitting, findings: Sequence[Finding]) -> BatchSplit:
    """Each line tells of the worst finding that is about it."""
    split = layout.split()
    tree = list(split.tree)
    for finding in reversed(worst_first(findings)):
        if (at := layout.broken_level(finding, split.tree)) is not None and at < len(tree):
            tree[at] = replace(tree[at], broken=finding.severity == "error", note=layout.break_note(finding))
    return replace(split, tree=tuple(tree))


def with_valid_values(finding: Finding) -> str:
    """A fuller `Layout.break_note`, for keys with short names."""
    valid = f" Valid: {'; '.join(fix.text for fix in finding.fixes[:3])}" if finding.fixes else ""
    return f"{finding.title}.{valid}"


def split_of(sizes: StepSizes) -> BatchSplit:
    samples = None if sizes.prompts is None or sizes.group is None else sizes.prompts * sizes.group
    updates = _quotient(samples, sizes.update)
    if updates is not None and sizes.whole_updates:
        updates = int(updates)
    per_rank = _quotient(sizes.update, sizes.ranks)
    passes = _quotient(per_rank, sizes.micro_batch)
    repeats = f" x {sizes.epochs}" if sizes.epochs and sizes.epochs > 1 else ""
    texts = (
        f"{_shown(sizes.prompts)} prompts x {_shown(sizes.group)} = {_shown(samples)} samples",
        f"{_counted(updates, 'update', 'updates')} of {_shown(sizes.update)}{repeats}",
        f"{_counted(sizes.ranks, *(('GPU', 'GPUs') if sizes.ranks == sizes.world else ('group', 'groups')))}"
        f" x {_shown(per_rank)}",
        f"up to {sizes.token_budget:,} tokens a pass"
        if sizes.token_budget
        else f"{_counted(passes, 'micro-batch', 'micro-batches')} of {_shown(sizes.micro_batch)}",
    )
    tree = [SplitLevel(text, depth, sizes.keys[depth]) for depth, text in enumerate(texts)]
    if sizes.ranks and sizes.world and sizes.ranks != sizes.world:
        tree[RANK] = replace(tree[RANK], note=f"{sizes.world // sizes.ranks} GPUs share each group's samples")
    return BatchSplit(
        sizes.world,
        sizes.ranks,
        sizes.prompts,
        samples,
        None if updates is None or sizes.epochs is None else updates * sizes.epochs,
        sizes.micro_batch,
        passes if isinstance(passes, int) else None,
        tuple(tree),
    )


def _quotient(total: float | None, parts: int | None) -> float | None:
    if total is None or not parts:
        return None
    return total / parts if total % parts else int(total // parts)


def _shown(number: float | None) -> str:
    return "?" if number is None else f"{number:,}" if isinstance(number, int) else f"{number:,.2f}".rstrip("0")


def _counted(number: float | None, one: str, many: str) -> str:
    return f"{_shown(number)} {one if number == 1 else many}"
