"""What holds for vLLM whichever trainer starts it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from rltui.trainers.source import Version, load_table, parse_version
from rltui.workload.model import ModelShape


def splits_heads(model: ModelShape, tensor_parallel: int) -> bool:
    """KV heads are divided among the GPUs, or copied when there are fewer, as vLLM's `Qwen2Attention` asserts."""
    copied_or_divided = not model.kv_heads % tensor_parallel or not tensor_parallel % model.kv_heads
    return not model.heads % tensor_parallel and (copied_or_divided or model.latent is not None)


def share_meaning(vllm: Version) -> Literal["total", "total-with-others", "total-must-be-free"]:
    """`Engine.share_of` for that release's default engine, which is V1 from 0.8."""
    if vllm >= (0, 9, 1):
        return "total-must-be-free"
    return "total-with-others" if vllm >= (0, 8, 0) else "total"


def vllm_version(installed: Mapping[str, str], table: Path, release: str) -> Version:
    """The installed one, or else the one that the release pins, which its table holds under `vllm`."""
    spans, index = load_table(table).spans["vllm"], load_table(table).releases.index(release)
    pinned = next(version for first, last, version in spans if first <= index <= last)
    return parse_version(installed.get("vllm")) or parse_version(pinned) or (0, 0, 0)
