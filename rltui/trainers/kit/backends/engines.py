"""What vLLM and SGLang both ask of their settings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rltui.trainers.kit.backends.parallel import gpus_form_groups, heads_split
from rltui.trainers.kit.problems import Problem, setting

if TYPE_CHECKING:
    from rltui.trainers.kit.layout import Layout
    from rltui.workload.model import ModelShape


def engines_divide_gpus(layout: Layout[Any], grid: Sequence[str], gpus: int) -> Iterator[Problem]:
    """`grid` has the keys of an engine's tensor, pipeline and data-parallel sizes."""
    return gpus_form_groups(layout, "rollout", grid, gpus, "vLLM's and SGLang's initialize_model_parallel")


def engine_splits_heads(layout: Layout[Any], model: ModelShape, key: str, gpus: int) -> Iterator[Problem]:
    return heads_split(layout, model, key, gpus, "vLLM's and SGLang's attention layers")


def share_is_a_fraction(layout: Layout[Any], key: str) -> Iterator[Problem]:
    if not 0 < (share := layout.config.number(key)) <= 1:
        title, cause = f"{key.rpartition('.')[2]} is {share}", "It is a share of the GPU, between 0 and 1."
        proposals = [setting({key: share / 100 if 10 <= share < 100 else 0.5})]
        yield Problem("engine-share", "", title, cause, (key,), proposals, "error", "config", ("vLLM's CacheConfig",))


def length_is_within_the_model(
    layout: Layout[Any], model: ModelShape, key: str, length: int, cause: str
) -> Iterator[Problem]:
    """`length` is the engine's `max_model_len`, and `key` is that or a part of it. `cause` says who refuses it."""
    if (context := model.max_positions) and length > context:
        lower = layout.config.size(key) - (length - context)
        yield Problem(
            "engine-length",
            "",
            f"The engine's max_model_len {length:,} exceeds the model's {context:,}",
            cause,
            (key,),
            [setting({key: lower}, "experiment")] if lower > 0 else [],
            # A shape found by name may not be the user's edited config.json.
            "warning" if "by name" in model.source else "error",
            "sequence-length",
        )
