"""Placement strings such as `sglang:d4t2` and `megatron:(attn:d2p2t2|ffn:d1p2e4)`, by areal/api/alloc_mode.py."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache
from math import prod

ENGINES = ("sglang", "vllm")
LEARNERS = ("fsdp", "megatron", "archon")

_SIZE = r"[1-9]\d{0,5}"
_PART = re.compile(
    rf"(?:(?P<backend>{'|'.join(ENGINES + LEARNERS)})?(?P<name>\[[A-Za-z_]\w*\])?(?<=.):)?"
    rf"(?:(?P<sizes>(?:[dtpce]{_SIZE})+)|\(?attn:(?P<attn>(?:[dtpc]{_SIZE})+)\|ffn:(?P<ffn>(?:[dtpe]{_SIZE})+)\)?)"
)


class AllocationError(ValueError):
    """Its text says why AReaL refuses the string."""


@dataclass(frozen=True)
class Allocation:
    backend: str
    data: int = 1
    tensor: int = 1
    pipeline: int = 1
    context: int = 1
    experts: int = 1
    is_hybrid: bool = False
    """Whether attention and experts have a grid each."""
    shares_gpus: bool = False
    """Whether it follows a `|`."""

    @property
    def gpus(self) -> int:
        return self.data * self.tensor * self.pipeline * self.context

    def __str__(self) -> str:
        others = zip("ptce", (self.pipeline, self.tensor, self.context, self.experts), strict=True)
        return f"{self.backend}:d{self.data}" + "".join(f"{letter}{size}" for letter, size in others if size > 1)


@lru_cache(maxsize=256)
def parse_role(text: str) -> Allocation:
    """One role's `backend`."""
    if "+" in text:
        raise AllocationError("It places one role, so it can't hold a +. Give each role its own backend.")
    return _part("".join(text.split()), needs_backend=True)


@lru_cache(maxsize=256)
def parse_mode(text: str) -> tuple[Allocation, ...]:
    """`allocation_mode`, in which + separates pools and | shares one."""
    parts: list[Allocation] = []
    for pool in "".join(text.split()).split("+"):
        if pool in ("cpu", "eval") and parts:
            continue
        first, *others = re.split(r"\|(?!ffn:)", pool)
        parts.append(anchor := _part(first))
        for other in others:
            parts.append(_part(other, shares_gpus=True))
            if "[" not in other or parts[-1].gpus != anchor.gpus:
                raise AllocationError("What follows a | needs a [name], and as many GPUs as what comes before it.")
    return tuple(parts)


def _sizes(text: str) -> dict[str, int]:
    return {letter: int(size) for letter, size in re.findall(r"([a-z])(\d+)", text)}


def _part(text: str, *, needs_backend: bool = False, shares_gpus: bool = False) -> Allocation:
    if (match := _PART.fullmatch(text)) is None:
        raise AllocationError(
            f"Write one of {', '.join(ENGINES + LEARNERS)}, a colon, and sizes: d for data, t for tensor, "
            "p for pipeline, c for context and e for experts, as in fsdp:d4t2."
        )
    if needs_backend and not match["backend"]:
        raise AllocationError("It must start with its back end, as in fsdp:d4.")
    sizes, ffn = _sizes(match["sizes"] or match["attn"]), _sizes(match["ffn"] or "")
    data, tensor, pipeline, context, experts = (
        (ffn if each == "e" and ffn else sizes).get(each, 1) for each in "dtpce"
    )
    needs_megatron = pipeline > 1 or experts > 1
    backend = match["backend"] or ("megatron" if needs_megatron else "fsdp")
    found = Allocation(backend, data, tensor, pipeline, context, experts, bool(ffn), shares_gpus)
    if backend in ENGINES and (ffn or sizes.keys() & {"c", "e"}):
        raise AllocationError("An engine takes only the sizes d, t and p.")
    if backend == "fsdp" and needs_megatron:
        raise AllocationError("FSDP has no pipeline or expert parallelism. Use megatron or archon for those.")
    if ffn.get("p", pipeline) != pipeline:
        raise AllocationError("attn and ffn must have the same pipeline size.")
    group = prod((pipeline, experts, ffn.get("t", 1)))
    if found.gpus % group or ffn.get("d", found.gpus // group) * group != found.gpus:
        raise AllocationError(f"The experts' sizes don't cover its {found.gpus} GPUs exactly.")
    return found
