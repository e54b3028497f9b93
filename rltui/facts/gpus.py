"""The GPUs of a machine, and which of them CUDA_VISIBLE_DEVICES leaves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rltui.findings import InputError
from rltui.workload.hardware import Gpu, GpuProcess, Hardware

if TYPE_CHECKING:
    from rltui.hosts.host import Host

VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES"


def read_hardware(host: Host) -> Hardware:
    return hardware_from(host.call("gpus.read_gpus"))


def hardware_from(reading: Mapping[str, Any]) -> Hardware:
    """From what `agent.gpus.read_gpus` returns."""
    gpus = tuple(map(gpu_from, reading["gpus"]))
    return Hardware(gpus, source="NVML", driver=reading["driver"], problem=reading["problem"])


def gpu_from(reading: Mapping[str, Any]) -> Gpu:
    capability = reading.get("compute_capability")
    typed: dict[str, Any] = {
        "compute_capability": tuple(capability) if capability else None,
        "processes": tuple(GpuProcess(**process) for process in reading["processes"]),
    }
    return Gpu(**{**reading, **typed})


def device_id(gpu: Gpu) -> str:
    """How CUDA_VISIBLE_DEVICES names it."""
    return gpu.uuid if gpu.mig and gpu.uuid else str(gpu.index)


def device_ids(setting: str) -> list[str]:
    return [part.strip() for part in setting.split(",") if part.strip()]


def visible_gpus(gpus: Sequence[Gpu], setting: str | None) -> tuple[Gpu, ...]:
    """As CUDA reads the variable: it stops at the first entry that names no device, and a repeat voids the list."""
    if setting is None:
        return tuple(gpus)
    visible: list[Gpu] = []
    for name in device_ids(setting):
        gpu = _named(gpus, name)
        if gpu is None:
            break
        if gpu in visible:
            return ()
        visible.append(gpu)
    return tuple(visible)


def devices_setting(gpus: Sequence[Gpu], names: Iterable[str]) -> str:
    """The value of CUDA_VISIBLE_DEVICES for a choice of GPUs, each of which must exist."""
    chosen: dict[str, None] = {}
    for name in names:
        gpu = _named(gpus, name)
        if gpu is None:
            have = f"Choose from {', '.join(map(device_id, gpus))}." if gpus else "It has none: use --gpus to plan."
            raise InputError(f"The machine has no GPU {name}. {have}")
        # CUDA numbers unlike cards fastest first, and NVML by bus, so only a UUID is sure to mean the same card.
        unlike = len({other.name for other in gpus}) > 1
        chosen[gpu.uuid if unlike and gpu.uuid else device_id(gpu)] = None
    if not chosen:
        raise InputError("No GPU was chosen. Name some, as in --devices 2,3.")
    return ",".join(chosen)


def freest(gpus: Iterable[Gpu], count: int) -> list[Gpu]:
    most_free = sorted(gpus, key=lambda gpu: -(gpu.free_bytes or 0))[:count]
    return sorted(most_free, key=lambda gpu: gpu.index)


def _named(gpus: Sequence[Gpu], name: str) -> Gpu | None:
    if name.isdecimal():
        return next((gpu for gpu in gpus if str(gpu.index) == (name.lstrip("0") or "0")), None)
    matches = [gpu for gpu in gpus if name.startswith(("GPU-", "MIG-")) and (gpu.uuid or "").startswith(name)]
    return matches[0] if len(matches) == 1 else None
