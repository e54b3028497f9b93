"""GPUs by name, for planning a machine that isn't this one."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from rltui.findings import InputError
from rltui.workload.hardware import GIB, Gpu, Hardware

MOST_GPUS_PER_NODE = 128
_SPEC = re.compile(r"(?:(\d{1,6})\s*[x×*]\s*)?(.+)", re.IGNORECASE)
_SIZE = re.compile(r"(?<![a-z\d.])(\d{1,4}(?:\.\d+)?)\s*g(?:i?b)?(?![a-z\d])|(?<=[a-z]\d00)(\d\d)gb?$")
_BARE_SIZE = re.compile(r"(?<=[ -])\d{2,3}(?![a-z\d])")
_MIG_PROFILE = re.compile(r"(?<![a-z\d])(?<!\d\.)(?P<share>[1-7])g(?:[.-]?(?P<gb>\d{1,3})(?:gb?)?)?(?![a-z\d])")


@dataclass(frozen=True)
class GpuModel:
    name: str
    sold_gb: int
    usable_gib: float
    """The total that CUDA reports, as in an out-of-memory message."""
    capability: tuple[int, int]
    also_gb: tuple[int, ...] = ()
    """Other sizes that the same card goes by. A GH200's 120 and 480 are the RAM of the CPU beside it."""

    @property
    def label(self) -> str:
        return f"{self.name}-{self.sold_gb}GB"


# Where a name comes in two sizes, the first is what the bare name means.
GPU_MODELS = (
    GpuModel("H100", 80, 79.1, (9, 0)),
    GpuModel("H100", 94, 93.0, (9, 0)),
    GpuModel("H100", 96, 94.5, (9, 0)),
    GpuModel("H800", 80, 79.1, (9, 0)),
    GpuModel("H800", 94, 93.0, (9, 0)),
    GpuModel("H200", 141, 139.7, (9, 0), (140, 144)),
    GpuModel("GH200", 96, 94.5, (9, 0), (120, 480, 576)),
    GpuModel("GH200", 144, 142.5, (9, 0), (141, 624)),
    GpuModel("H20", 96, 95.0, (9, 0)),
    GpuModel("H20", 141, 139.7, (9, 0)),
    GpuModel("B200", 180, 178.3, (10, 0), (192,)),
    GpuModel("GB200", 186, 184.0, (10, 0), (189, 192)),
    GpuModel("B300", 270, 267.7, (10, 3), (269, 288)),
    GpuModel("GB300", 279, 276.5, (10, 3), (278, 288)),
    GpuModel("GB10", 128, 119.7, (12, 1), (120,)),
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
_SOLD_IN_TWO_SIZES = ("A100", "A800", "V100", "GH200")
"""An H100's or H20's other size has a name of its own, so these alone are ambiguous."""
_UNIFIED = ("GB10",)
_OTHER_NAMES = {
    r"\b(h[18]00)[ -]?nvl\b": r"\1 94gb",
    r"\bh20[ -]?3e\b": "h20 141gb",
    r"\bgh200\b.*hbm3e": "gh200 144gb",
    r"\bv100s\b": "v100 32gb",
    r"\b(dgx[ -]?)?spark\b": "gb10",
}
# A MIG profile's name rounds its memory up, by as much as 2.5 GB. Each is the least that nvidia-smi lists on any card.
_SLICE_GIB = {
    5: 4.75,
    10: 9.5,
    20: 19.5,
    40: 39.25,
    80: 78.75,
    12: 10.6,
    18: 16.0,
    35: 32.5,
    141: 140.0,
    23: 21.75,
    45: 44.25,
    90: 89.5,
    180: 178.5,
}
# The least and the most of its stated size that a card or slice turns out to offer.
_LEAST_OF_A_CARD, _LEAST_OF_A_SLICE, _MOST = 0.92, 0.89, 0.99


def hardware_named(spec: str, source: str = "--gpus") -> Hardware:
    """From `8xH100`, `4xA100-40GB` or `2x24GB`. A bare `H100` leaves the count to the script."""
    match = _SPEC.fullmatch(spec.strip())
    kind = gpu_named(match[2]) if match else None
    if match is None or kind is None:
        raise InputError(f"{spec!r} names no GPU that rltui knows. Write it as 8xH100, 4xA100-40GB or 2x24GB.")
    if kind.total_bytes is None:
        raise InputError(f"{spec!r} doesn't give the MIG slice's size. Write it as A100-3g.40gb.")
    count = int(match[1] or 1)
    if not 1 <= count <= MOST_GPUS_PER_NODE:
        raise InputError(f"{spec!r}: give the GPUs of one node, from 1 to {MOST_GPUS_PER_NODE}.")
    return Hardware.of(kind, count, source=source, count_known=match[1] is not None)


def gpu_named(text: str) -> Gpu | None:
    """From a short name, a size, or both; also NVML's and Slurm's spellings, such as `a100_80gb` and `a100_3g.20gb`."""
    text = re.sub(r"(?<=[a-z]\d00)[.]|_", "-", text.lower())
    if profile := _MIG_PROFILE.search(text) or re.search(r"\bmig\b", text):
        return _slice(profile, _models_named(text[: profile.start()] + " " + text[profile.end() :]))
    for spelling, meant in _OTHER_NAMES.items():
        text = re.sub(spelling, meant, text)
    size = _SIZE.search(text)
    rest = _SIZE.sub(" ", text)
    named = _models_named(rest)
    numbers = [float(size[1] or size[2])] if size else [float(number) for number in _BARE_SIZE.findall(rest)]
    if model := next((model for model in named if {model.sold_gb, *model.also_gb} & {*numbers}), None):
        return _card(model)
    if size:
        return _of_size(numbers[0], named, rest.strip(" -").upper()) if numbers[0] else None
    return _first_of(named) if named else None


def _models_named(text: str) -> list[GpuModel]:
    named = [model for model in GPU_MODELS if _spelling(model.name).search(text)]
    return [model for model in named if model.name == named[0].name]


def _card(model: GpuModel) -> Gpu:
    name, usable = f"{model.name} {model.sold_gb} GB", int(model.usable_gib * GIB)
    return Gpu(0, name, usable, compute_capability=model.capability, unified=model.name in _UNIFIED)


def _first_of(sizes: list[GpuModel]) -> Gpu:
    model = sizes[0]
    if model.name not in _SOLD_IN_TWO_SIZES:
        return _card(model)
    assumption = f"The {model.name} is the one with {model.sold_gb} GB. If not, pass --gpus {sizes[1].label}."
    return replace(_card(model), assumption=assumption, most_bytes=int(max(each.usable_gib for each in sizes) * GIB))


def _of_size(sold: float, named: list[GpuModel], other_name: str) -> Gpu:
    """Cards that are sold with one size differ by up to 8% in what they offer."""
    alike = [model.usable_gib for model in GPU_MODELS if model.sold_gb == sold]
    least, most = (min(alike), max(alike)) if alike else (sold * _LEAST_OF_A_CARD, sold * _MOST)
    card = Gpu(0, f"{named[0].name if named else other_name} {sold:g} GB".strip(), None)
    return _sized(replace(card, compute_capability=named[0].capability if named else None), least, most)


def _slice(profile: re.Match[str], cards: list[GpuModel]) -> Gpu:
    name, capability = (f"{cards[0].name} MIG", cards[0].capability) if cards else ("MIG", None)
    unsized = Gpu(0, name, None, compute_capability=capability, mig=True)
    if not (sold := int(profile.groupdict().get("gb") or 0)):
        return unsized
    named = replace(unsized, name=f"{name} {profile['share']}g.{sold}gb")
    if sold in _SLICE_GIB:
        return replace(named, total_bytes=int(_SLICE_GIB[sold] * GIB))
    return _sized(named, sold * _LEAST_OF_A_SLICE, sold * _MOST)


def _sized(gpu: Gpu, least_gib: float, most_gib: float) -> Gpu:
    """The least, so that what is said to fit does."""
    others = f", though it may offer {most_gib:.1f}" if most_gib > least_gib else ""
    assumption = f"The {gpu.name} GPU offers {least_gib:.1f} GiB{others}. Name its model, or plan on its machine."
    return replace(gpu, total_bytes=int(least_gib * GIB), most_bytes=int(most_gib * GIB), assumption=assumption)


def _spelling(name: str) -> re.Pattern[str]:
    parts = re.findall(r"[a-z]+|\d+", name.lower())
    return re.compile(r"(?:^|[^a-z\d]|rtx|nvidia|tesla)" + r"[ -]?".join(parts) + r"(?:$|[^a-z\d]|sxm|pcie|nvl|d$)")
