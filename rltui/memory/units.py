"""Sizes of dtypes, and how numbers are written in formulas."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from rltui.workload.estimate import Part
from rltui.workload.hardware import GIB

BYTES = {"fp32": 4, "bf16": 2, "fp16": 2, "fp8": 1}
FP32 = 4

Parts = list[Part]


def part(name: str, size_bytes: float, formula: str) -> Parts:
    """A list, so that a term that comes to nothing drops out of a sum of terms."""
    return [Part(name, size_bytes / GIB, formula)] if size_bytes > 0 else []


def total_gib(parts: Iterable[Part]) -> float:
    return sum([each.gib for each in parts])


def fullest(*moments: Parts) -> Parts:
    """Of several instants in a phase, the one that holds the most."""
    return max(moments, key=total_gib)


@lru_cache(maxsize=256)
def params(count: float) -> str:
    return f"{count / 1e9:.2f}B params" if count >= 1e9 else f"{count / 1e6:.3g}M params"


def size(size_bytes: float) -> str:
    for unit, scale in (("GiB", GIB), ("MiB", 2**20)):
        if size_bytes >= scale:
            return f"{size_bytes / scale:,.1f} {unit}"
    return f"{size_bytes / 1024:,.1f} KiB"


def over(gpus: int) -> str:
    return f" / {gpus} GPUs" if gpus > 1 else ""
