"""GPUs, and who holds their memory."""

from __future__ import annotations

from collections.abc import Collection

from textual.content import Content

from rltui.ui.drawing.bars import bar
from rltui.ui.drawing.memory import gib
from rltui.ui.text import MUTED, SERIES, WARNING, joined, line, padded
from rltui.workload.hardware import GIB, Gpu, GpuProcess

NEARLY_FULL = 0.95


def size(count: int | None) -> str:
    return "?" if count is None else gib(count / GIB)


def short_name(gpu: Gpu) -> str:
    return gpu.name.removeprefix("NVIDIA ").removeprefix("GeForce ").removeprefix("Tesla ")


def usage_bar(used: int | None, total: int | None, width: int) -> Content:
    if used is None or not total:
        return padded(line(("unknown", MUTED)), width)
    return bar(used / total, width, WARNING if used / total > NEARLY_FULL else SERIES[0])


def process_label(process: GpuProcess) -> str:
    return " ".join(filter(None, (process.user, process.name or f"pid {process.pid}", size(process.used_bytes))))


def holders(gpu: Gpu, ours: Collection[int] = ()) -> Content:
    """Largest first. Those of the job being watched are named as such."""
    processes = sorted(gpu.processes, key=lambda process: -(process.used_bytes or 0))
    labels = (
        f"this job {size(process.used_bytes)}" if process.pid in ours else (process_label(process), MUTED)
        for process in processes
    )
    return joined((", ", MUTED), labels)
