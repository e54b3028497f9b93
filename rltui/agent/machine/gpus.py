"""The machine's GPUs from NVML, as plain JSON values. Any query can fail on some card or driver: it is then None."""

from __future__ import annotations

import pwd
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rltui.agent.machine.host_memory import physical_memory

PATIENCE_SECONDS = 20
"""Without persistence mode, starting NVML wakes each card in turn, which takes a second or two."""
_stuck: list[threading.Thread] = []


def read_gpus() -> dict[str, Any]:
    """`{driver, problem, gpus}`, and perhaps `fault`. A card in MIG mode is listed as its slices, with its index."""
    # A wedged driver blocks its caller for good, so the caller is a thread that can be left behind.
    readings: list[dict[str, Any]] = []
    if not any(thread.is_alive() for thread in _stuck):
        thread = threading.Thread(target=lambda: readings.append(_read()), daemon=True)
        thread.start()
        thread.join(PATIENCE_SECONDS)
        if thread.is_alive():
            _stuck[:] = [thread]
    silent: dict[str, Any] = {"driver": None, "problem": "NVML gave no answer", "fault": "other", "gpus": []}
    return readings[0] if readings else silent


def _read() -> dict[str, Any]:
    try:
        import pynvml
    except ImportError:
        return {"driver": None, "problem": "pynvml is not installed", "gpus": []}
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND:
            return {"driver": None, "problem": "no NVIDIA driver was found", "gpus": []}
        fault = "mismatch" if error.value == pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH else "other"
        return {"driver": None, "problem": f"NVML: {error}", "fault": fault, "gpus": []}
    try:
        return _Nvml(pynvml).read()
    finally:
        pynvml.nvmlShutdown()


class _Nvml:
    def __init__(self, library: Any) -> None:
        self.library = library
        self.errors: dict[str, int | None] = {}
        """The code that each query last failed with."""

    def ask(self, query: str, *arguments: Any) -> Any:
        function: Callable[..., Any] | None = getattr(self.library, f"nvml{query}", None)
        self.errors.pop(query, None)
        try:
            answer = function(*arguments) if function else None
        except Exception as error:  # Besides NVMLError: an old driver's structs, and names that aren't text under WSL.
            self.errors[query] = getattr(error, "value", None)
            return None
        return answer.decode(errors="replace") if isinstance(answer, bytes) else answer

    def read(self) -> dict[str, Any]:
        count = self.ask("DeviceGetCount")
        gpus = [gpu for index in range(count or 0) for gpu in self.card(index)]
        problem = None if gpus else "NVML lists no GPU"
        return {"driver": self.ask("SystemGetDriverVersion"), "problem": problem, "gpus": gpus}

    def card(self, index: int) -> list[dict[str, Any]]:
        handle = self.ask("DeviceGetHandleByIndex", index)
        if handle is None:
            # Recent drivers answer "Unknown Error" for a card that has fallen off the bus.
            gone = (self.library.NVML_ERROR_GPU_IS_LOST, self.library.NVML_ERROR_UNKNOWN)
            lost = self.errors.get("DeviceGetHandleByIndex") in gone
            return [{"index": index, "name": "unreadable GPU", "total_bytes": None, "processes": [], "lost": lost}]
        capability = self.ask("DeviceGetCudaComputeCapability", handle)
        utilization = self.ask("DeviceGetUtilizationRates", handle)
        milliwatts = self.ask("DeviceGetPowerUsage", handle)
        shared = {
            "index": index,
            "compute_capability": list(capability) if capability else None,
            "utilization_percent": utilization.gpu if utilization else None,
            "temperature_celsius": self.ask("DeviceGetTemperature", handle, self.library.NVML_TEMPERATURE_GPU),
            "power_watts": None if milliwatts is None else milliwatts / 1000,
        }
        slices = self.slices(handle)
        shared["card_uuid"] = self.ask("DeviceGetUUID", handle) if slices else None
        return [{**shared, **self.device(device), "mig": bool(slices)} for device in slices or [handle]]

    def slices(self, handle: Any) -> list[Any]:
        mode = self.ask("DeviceGetMigMode", handle)
        if not mode or mode[0] != self.library.NVML_DEVICE_MIG_ENABLE:
            return []
        slots = range(self.ask("DeviceGetMaxMigDeviceCount", handle) or 0)
        found = (self.ask("DeviceGetMigDeviceHandleByIndex", handle, slot) for slot in slots)
        return [device for device in found if device is not None]

    def memory(self, handle: Any) -> dict[str, Any]:
        # Only the second version tells the driver's reservation, which no process can have, from what is in use.
        memory = self.ask("DeviceGetMemoryInfo", handle, self.library.nvmlMemory_v2)
        reserved = memory.reserved if memory else 0
        memory = memory or self.ask("DeviceGetMemoryInfo", handle)
        if memory and memory.total:
            return {"total_bytes": memory.total - reserved, "used_bytes": memory.used}
        error = self.errors.get("DeviceGetMemoryInfo")
        if memory or error == self.library.NVML_ERROR_NOT_SUPPORTED:  # It has none of its own.
            used, total = physical_memory()
            return {"total_bytes": total, "used_bytes": used, "unified": True}
        return {"total_bytes": None, "used_bytes": None, "lost": error == self.library.NVML_ERROR_GPU_IS_LOST}

    def device(self, handle: Any) -> dict[str, Any]:
        processes = self.ask("DeviceGetComputeRunningProcesses", handle)
        if processes is None:
            processes = self.ask("DeviceGetComputeRunningProcesses_v2", handle)
        return {
            "name": self.ask("DeviceGetName", handle) or "unnamed GPU",
            "uuid": self.ask("DeviceGetUUID", handle),
            **self.memory(handle),
            "processes": [
                {"pid": process.pid, "used_bytes": process.usedGpuMemory, **_identity(process.pid)}
                for process in processes or []
            ],
        }


def _identity(pid: int) -> dict[str, str | None]:
    folder = Path("/proc", str(pid))
    try:
        name = (folder / "comm").read_text(errors="replace").strip()
        uid = folder.stat().st_uid
    except OSError:  # It has ended, or lives in another container.
        return {"name": None, "user": None}
    try:
        return {"name": name, "user": pwd.getpwuid(uid).pw_name}
    except KeyError:
        return {"name": name, "user": str(uid)}
