"""The two rules behind every kind of parallelism: groups divide the GPUs, and heads divide among a group.

A trainer gives a back end's problems its own ids with `problems.restated`. `gpus` is always the pool to divide.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

from rltui.trainers.checks import divisors
from rltui.trainers.kit.problems import Problem, Proposal, nearest, setting

if TYPE_CHECKING:
    from rltui.trainers.kit.layout import Layout
    from rltui.workload.model import ModelShape


def splits_heads(model: ModelShape, size: int) -> bool:
    """KV heads are divided among the GPUs, or copied when there are fewer, as vLLM's `Qwen2Attention` asserts."""
    copied_or_divided = not model.kv_heads % size or not size % model.kv_heads
    return not model.heads % size and (copied_or_divided or model.latent is not None)


def gpus_form_groups(layout: Layout[Any], name: str, grid: Sequence[str], gpus: int, source: str) -> Iterator[Problem]:
    """`grid` has the keys whose product is one group's size. Only those above 1 are named."""
    sizes = {key: size for key in grid if (size := layout.config.size(key, 1)) > 1}
    if not gpus % (together := prod(sizes.values())):
        return
    shown = " x ".join(f"{key.rpartition('.')[2]} {size}" for key, size in sizes.items())
    defaulted = " (the default)" * all(key not in layout.config.origins for key in sizes)
    proposals = [each for key in sizes for each in other_sizes(layout, key, gpus)]
    yield Problem(
        "parallel-grid",
        "",
        f"{gpus} GPU{'s' * (gpus > 1)} can't form {name} groups of {together}",
        f"{shown}{defaulted} must divide the number of GPUs.",
        tuple(sizes),
        [*proposals, setting(dict.fromkeys(sizes, 1))] if len(sizes) > 1 else proposals,
        category="config",
        sources=(source,),
    )


def heads_split(layout: Layout[Any], model: ModelShape, key: str, gpus: int, source: str) -> Iterator[Problem]:
    size = layout.config.size(key, 1)
    if not splits_heads(model, size):
        heads = f"{model.heads} attention heads" if model.heads % size else f"{model.kv_heads} KV heads"
        yield Problem(
            "heads-split",
            "",
            f"The model's {heads} don't split {size} ways",
            f"{layout.short(key)} must divide the heads, and divide or be a multiple of the KV heads.",
            (key,),
            nearest(key, size, (each for each in divisors(gpus) if splits_heads(model, each))),
            category="model",
            sources=(source,),
        )


def other_sizes(layout: Layout[Any], key: str, gpus: int) -> list[Proposal]:
    return nearest(key, layout.config.size(key, 1), divisors(gpus))
