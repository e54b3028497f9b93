"""Reads PyTorch's out-of-memory message, and tells a full GPU from a fragmented or a shared one."""

from __future__ import annotations

import re
from dataclasses import dataclass

_SIZE = r"(\d{1,12}(?:\.\d+)?)\s*(bytes|[KMG]iB)"
_GIB_IN = {"bytes": 2.0**-30, "KiB": 2.0**-20, "MiB": 2.0**-10, "GiB": 1.0}
NOTABLE_SHARE = 0.1
OUTSIDE_PYTORCH_GIB = 6.0
"""The most that a worker was seen to hold beyond its allocator: the context, NCCL and an engine's graphs."""


@dataclass(frozen=True)
class FailedAllocation:
    """In GiB."""

    asked: float
    capacity: float
    free: float | None
    own: float | None
    """All that this process held."""
    stranded: float | None
    """Reserved by PyTorch, but in pieces that held no tensor."""

    @property
    def others(self) -> float:
        return 0.0 if self.free is None or self.own is None else max(0.0, self.capacity - self.free - self.own)

    @property
    def shortfall(self) -> float:
        return max(0.0, self.asked - (self.free or 0.0))

    @property
    def is_crowded(self) -> bool:
        """It would have fitted but for other processes."""
        return self.others >= max(self.shortfall, self.capacity * NOTABLE_SHARE)

    @property
    def is_fragmented(self) -> bool:
        """It would have fitted in the stranded pieces, were they one."""
        stranded = self.stranded or 0.0
        # A sleeping vLLM's pool still counts as reserved, though its pages are gone.
        return max(self.asked, self.capacity * NOTABLE_SHARE) <= stranded <= self.capacity


def read_allocation(message: str) -> FailedAllocation | None:
    """In the wording of torch 1.x to 2.0, or of 2.1 on. None unless it gives the request and the capacity."""
    text = " ".join(message.split())

    def size(pattern: str) -> float | None:
        return next(iter(_sizes(pattern, text)), None)

    asked = size("Tried to allocate {}")
    capacity = size("total capac(?:it)?t?y of {}") or size("{} total capacity")
    if asked is None or not capacity:
        return None
    allocated = size("{} is allocated by PyTorch") or size("{} already allocated")
    reserved, stranded = size("{} reserved in total"), size("{} is reserved by PyTorch but unallocated")
    if stranded is None and reserved and allocated:
        stranded = reserved - allocated
    own = size("this process has {}")
    if own is None and allocated is not None:
        # In a container NVML knows this process by another pid, so it is listed among the others.
        held = allocated + (stranded or 0.0)
        listed = [gib for gib in _sizes(r"Process \d+ has {}", text) if gib >= held]
        own = min(listed, default=held + OUTSIDE_PYTORCH_GIB)
    return FailedAllocation(asked, capacity, size("{} (?:is )?free"), own, stranded)


def _sizes(pattern: str, text: str) -> list[float]:
    return [float(number) * _GIB_IN[unit] for number, unit in re.findall(pattern.replace("{}", _SIZE), text)]
