"""A driver that NVML can't start."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.findings import Finding, Fix

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.workload.hardware import Hardware


def driver_findings(hardware: Hardware, launch: Launch, *, needs_gpus: bool = False) -> Iterator[Finding]:
    """Only warnings, unless the job is known to need a GPU."""
    if hardware.driver_fault == "other":
        yield Finding(
            "gpu-driver-unusable",
            "warning",
            "hardware",
            "NVIDIA's driver doesn't answer",
            f"{hardware.problem}. A job is unlikely to find a GPU on this machine.",
            fixes=(Fix("See whether nvidia-smi fails too", command="nvidia-smi"),),
        )
    elif hardware.driver_fault == "mismatch":
        yield Finding(
            "gpu-driver-mismatch",
            "error" if needs_gpus and not _may_load_other_libraries(launch) else "warning",
            "hardware",
            "NVIDIA's driver and its libraries are different versions",
            "NVML won't start, so neither will NCCL or vLLM. Usually an upgrade has left the old driver loaded.",
            fixes=(
                Fix("Reboot, or have the kernel module reloaded", command="cat /proc/driver/nvidia/version"),
                Fix("If nvidia-smi works, take the stray libnvidia-ml.so off LD_LIBRARY_PATH", command="nvidia-smi"),
            ),
        )


def _may_load_other_libraries(launch: Launch) -> bool:
    sets_the_path = "LD_LIBRARY_PATH" in {*launch.env, *launch.variables}
    return launch.in_container or sets_the_path or any("module " in command for command in launch.earlier)
