"""The GPUs of a machine, and which of them CUDA_VISIBLE_DEVICES leaves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rltui.findings import InputError
from rltui.workload.hardware import GIB, Gpu, GpuProcess, Hardware

if TYPE_CHECKING:
    from rltui.hosts.host import Host

VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES"
DEVICE_ORDER, BY_BUS = "CUDA_DEVICE_ORDER", "PCI_BUS_ID"
FIRST_DRIVER_WITH_MANY_SLICES = 570


def read_hardware(host: Host) -> Hardware:
    return hardware_from(host.call("machine.gpus.read_gpus"))


def hardware_from(reading: Mapping[str, Any]) -> Hardware:
    """From what `agent.machine.gpus.read_gpus` returns."""
    gpus = tuple(map(gpu_from, reading["gpus"]))
    fault = reading.get("fault")
    return Hardware(gpus, source="NVML", driver=reading["driver"], problem=reading["problem"], driver_fault=fault)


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


def as_cuda_lists(machine: Hardware, environment: Mapping[str, str]) -> Hardware:
    """The GPUs that a process with this environment sees, in its order."""
    setting, gpus = environment.get(VISIBLE_DEVICES), machine.gpus
    by_index = setting is None or any(name.isdecimal() for name in device_ids(setting))
    if not (by_index and are_unlike(gpus) and environment.get(DEVICE_ORDER) != BY_BUS):
        return replace(machine, gpus=_within_mig_limits(visible_gpus(gpus, setting), machine.driver))
    # CUDA puts the fastest first, by a rule that it doesn't publish. NVML and nvidia-smi go by the bus.
    guess = sorted(gpus, key=_presumed_speed, reverse=True)
    cards = list(dict.fromkeys(gpu.index for gpu in guess))
    if setting is not None:
        indices = {str(place): str(index) for place, index in enumerate(cards)}
        setting = ",".join(indices.get(name.lstrip("0") or "0", "-1") for name in device_ids(setting))
    return replace(machine, gpus=_within_mig_limits(visible_gpus(guess, setting), machine.driver), guessed_among=gpus)


def are_unlike(gpus: Iterable[Gpu]) -> bool:
    return len({(gpu.name.partition(" MIG")[0], gpu.mig) for gpu in gpus if gpu.total_bytes}) > 1


def _presumed_speed(gpu: Gpu) -> tuple[bool, int, tuple[int, int]]:
    # In whole GiB, since cards of one kind differ a little in what the driver reserves.
    return not gpu.mig, round((gpu.total_bytes or 0) / GIB), gpu.compute_capability or (0, 0)


def _within_mig_limits(gpus: tuple[Gpu, ...], driver: str | None) -> tuple[Gpu, ...]:
    """Before driver 570, a process that can see any slice gets the first one, and no whole card."""
    branch = (driver or "").partition(".")[0]
    is_old = branch.isdecimal() and int(branch) < FIRST_DRIVER_WITH_MANY_SLICES
    return next(((gpu,) for gpu in gpus if gpu.mig), gpus) if is_old else gpus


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


def device_variables(gpus: Sequence[Gpu], names: Iterable[str]) -> dict[str, str]:
    """The variables that give a job these GPUs, each of which must exist. Indices are nvidia-smi's."""
    chosen: dict[Gpu, None] = {}
    for name in names:
        gpu = _named(gpus, name)
        if gpu is None:
            have = f"Choose from {', '.join(map(device_id, gpus))}." if gpus else "It has none: use --gpus to plan."
            raise InputError(f"The machine has no GPU {name}. {have}")
        chosen[gpu] = None
    if not chosen:
        raise InputError("No GPU was chosen. Name some, as in --devices 2,3.")
    # vLLM takes only indices. A slice has only a UUID, and CUDA takes no mixture of the two.
    by_uuid = any(gpu.mig for gpu in chosen)
    setting = ",".join(gpu.uuid if by_uuid and gpu.uuid else str(gpu.index) for gpu in chosen)
    return {VISIBLE_DEVICES: setting, DEVICE_ORDER: BY_BUS}


def freest(gpus: Iterable[Gpu], count: int) -> list[Gpu]:
    """Working ones, and fewer than `count` if there are no more. Several are whole cards, as NCCL needs."""
    usable = [gpu for gpu in gpus if not gpu.lost and (count == 1 or not gpu.mig)]
    most_free = sorted(usable, key=lambda gpu: -(gpu.free_bytes or 0))[:count]
    return sorted(most_free, key=lambda gpu: gpu.index)


def _named(gpus: Sequence[Gpu], name: str) -> Gpu | None:
    """A card in MIG mode stands for its first slice."""
    if name.isdecimal():
        return next((gpu for gpu in gpus if str(gpu.index) == (name.lstrip("0") or "0")), None)
    if name.startswith("GPU-"):
        matches = [gpu for gpu in gpus if (gpu.card_uuid or gpu.uuid or "").startswith(name)]
        return matches[0] if len({gpu.index for gpu in matches}) == 1 else None
    matches = [gpu for gpu in gpus if name.startswith("MIG-") and (gpu.uuid or "").startswith(name)]
    return matches[0] if len(matches) == 1 else None
