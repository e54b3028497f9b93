"""How one step's samples are divided among updates, GPUs and micro-batches."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class SplitLevel:
    """One line of the batch-split tree, such as `4 updates of 512`. At most 32 columns of text."""

    text: str
    depth: int = 0
    keys: tuple[str, ...] = ()
    broken: bool = False
    note: str = ""
    """Shown where there is room: why it breaks and the nearest valid values, or what the keys mean."""


@dataclass(frozen=True)
class BatchSplit:
    """A step is one round of generation and the training on it. What isn't known is None."""

    world_size: int | None = None
    data_parallel: int | None = None
    prompts_per_step: int | None = None
    samples_per_step: int | None = None
    updates_per_step: float | None = None
    micro_batch_per_gpu: int | None = None
    grad_accumulation: int | None = None
    tree: tuple[SplitLevel, ...] = ()
