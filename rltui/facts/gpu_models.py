"""GPUs by name, for planning a machine that isn't this one."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rltui.findings import InputError
from rltui.workload.hardware import GIB, Gpu, Hardware

MOST_GPUS_PER_NODE = 128
_SPEC = re.compile(r"(?:(\d{1,6})\s*[x×*]\s*)?(.+)", re.IGNORECASE)
_SIZE = re.compile(r"(?<![a-z\d.])(\d{1,4}(?:\.\d+)?)\s*g(?:i?b)?(?![a-z\d])|(?<=[a-z]\d00)(\d\d)gb?$")


@dataclass(frozen=True)
class GpuModel:
    name: str
    sold_gb: int
    usable_gib: float
    """The total that CUDA reports, as in an out-of-memory message."""
    capability: tuple[int, int]

    @property
    def label(self) -> str:
        return f"{self.name}-{self.sold_gb}GB"


# Where a name comes in two sizes, the first is what the bare name means.
GPU_MODELS = (
    GpuModel("H100", 80, 79.1, (9, 0)),
    GpuModel("H100", 94, 93.0, (9, 0)),
    GpuModel("H800", 80, 79.1, (9, 0)),
    GpuModel("H200", 141, 139.7, (9, 0)),
    GpuModel("GH200", 96, 94.5, (9, 0)),
    GpuModel("H20", 96, 95.0, (9, 0)),
    GpuModel("H20", 141, 139.7, (9, 0)),
    GpuModel("B200", 180, 178.3, (10, 0)),
    GpuModel("GB200", 186, 184.0, (10, 0)),
    GpuModel("A100", 80, 79.1, (8, 0)),
    GpuModel("A100", 40, 39.4, (8, 0)),
    GpuModel("A800", 80, 79.1, (8, 0)),
    GpuModel("A800", 40, 39.4, (8, 0)),
    GpuModel("A40", 48, 44.4, (8, 6)),
    GpuModel("A30", 24, 23.5, (8, 0)),
    GpuModel("A10G", 24, 22.0, (8, 6)),
    GpuModel("A10", 24, 22.0, (8, 6)),
    GpuModel("L40S", 48, 44.4, (8, 9)),
    GpuModel("L40", 48, 44.4, (8, 9)),
    GpuModel("L20", 48, 44.4, (8, 9)),
    GpuModel("L4", 24, 22.0, (8, 9)),
    GpuModel("PRO6000", 96, 95.0, (12, 0)),
    GpuModel("6000Ada", 48, 47.4, (8, 9)),
    GpuModel("A6000", 48, 47.5, (8, 6)),
    GpuModel("A5000", 24, 23.7, (8, 6)),
    GpuModel("5090", 32, 31.4, (12, 0)),
    GpuModel("4090", 24, 23.6, (8, 9)),
    GpuModel("3090", 24, 23.7, (8, 6)),
    GpuModel("V100", 32, 31.7, (7, 0)),
    GpuModel("V100", 16, 15.8, (7, 0)),
    GpuModel("T4", 16, 14.6, (7, 5)),
)
_USABLE_BY_SIZE = {16: 15.8, 24: 23.7, 32: 31.7, 40: 39.4, 48: 47.5, 80: 79.1, 96: 95.0, 141: 139.7}
_USABLE_SHARE = 0.985


def hardware_named(spec: str, source: str = "--gpus") -> Hardware:
    """From `8xH100`, `4xA100-40GB` or `2x24GB`. A bare `H100` leaves the count to the script."""
    match = _SPEC.fullmatch(spec.strip())
    kind = gpu_named(match[2]) if match else None
    if match is None or kind is None:
        raise InputError(f"{spec!r} names no GPU that rltui knows. Write it as 8xH100, 4xA100-40GB or 2x24GB.")
    count = int(match[1] or 1)
    if not 1 <= count <= MOST_GPUS_PER_NODE:
        raise InputError(f"{spec!r}: give the GPUs of one node, from 1 to {MOST_GPUS_PER_NODE}.")
    return Hardware.of(kind, count, source=source, count_known=match[1] is not None)


def gpu_named(text: str) -> Gpu | None:
    """From a short name, a size, or both; also NVML's and Slurm's spellings, such as `a100_80gb`."""
    text = text.lower().replace("_", "-")
    size = _SIZE.search(text)
    sold = float(size[1] or size[2]) if size else 94 if "h100" in text and "nvl" in text else None
    rest = _SIZE.sub(" ", text)
    named = [model for model in GPU_MODELS if _spelling(model.name).search(rest)]
    model = next((model for model in named if sold in (None, model.sold_gb) and model.name == named[0].name), None)
    if model:
        return Gpu(0, f"{model.name} {model.sold_gb} GB", int(model.usable_gib * GIB), None, None, model.capability)
    if not sold:
        return None
    usable = int(_USABLE_BY_SIZE.get(int(sold), sold * _USABLE_SHARE) * GIB)
    if named:
        return Gpu(0, f"{named[0].name} {sold:g} GB", usable, compute_capability=named[0].capability)
    return Gpu(0, f"{rest.strip(' -').upper()} {sold:g} GB".strip(), usable)


def _spelling(name: str) -> re.Pattern[str]:
    parts = re.findall(r"[a-z]+|\d+", name.lower())
    return re.compile(r"(?:^|[^a-z\d]|rtx|nvidia|tesla)" + r"[ -]?".join(parts) + r"(?:$|[^a-z\d]|sxm|pcie|nvl|d$)")
