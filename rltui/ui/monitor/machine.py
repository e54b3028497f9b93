"""The job's GPUs, host and cluster, as last sampled."""

from __future__ import annotations

from collections import Counter

from textual.content import Content

from rltui.report.plan_text import describe_hardware
from rltui.runs.run import Run
from rltui.runs.sample import ClusterJob, Sample
from rltui.ui.drawing.bars import bar
from rltui.ui.drawing.gpus import holders, size, usage_bar
from rltui.ui.drawing.runs import peak_against_estimate
from rltui.ui.text import (
    ACCENT,
    BLANK,
    HEADING,
    MUTED,
    SERIES,
    WARNING,
    at_most,
    joined,
    line,
    padded,
    paragraphs,
    spread,
    wrapped,
)
from rltui.workload.hardware import Gpu, Hardware

MOST_LISTED = 24
_LABEL = 6


def _bar_width(width: int) -> int:
    return max(min(width // 4, 36), 8)


def _gpu(gpu: Gpu, sample: Sample, width: int) -> Content:
    ours = gpu.index in sample.job_gpus
    readings = ((gpu.utilization_percent, "%"), (gpu.temperature_celsius, "C"), (gpu.power_watts, "W"))
    start = line(
        (f"{'●' if ours else ' '} {gpu.index}".ljust(_LABEL), ACCENT if ours else MUTED),
        usage_bar(gpu.used_bytes, gpu.total_bytes, _bar_width(width)),
        f" {size(gpu.used_bytes):>3}/{size(gpu.total_bytes):<3}",
        *((f"{'-' if value is None else round(value):>4}{unit}", MUTED) for value, unit in readings),
    )
    if width - start.cell_length < 14:
        return start
    return line(start, "  ", holders(gpu, {process.pid for process in sample.processes}))


def _host(sample: Sample, width: int) -> list[Content]:
    used, total, cpu = sample.ram_used_bytes, sample.ram_total_bytes, sample.cpu_percent
    cells = _bar_width(width)
    rows = [line("  RAM ", usage_bar(used, total, cells), f" {size(used):>3}/{size(total)} GiB")]
    return rows + ([] if cpu is None else [line("  CPU ", bar(cpu / 100, cells, SERIES[1]), f" {cpu:3.0f}%")])


def machine_summary(sample: Sample, width: int, height: int) -> list[Content]:
    """Short of room, the host gives way, and then the GPUs that aren't this job's."""
    host = _host(sample, width)
    kept = sorted(sample.gpus, key=lambda gpu: gpu.index not in sample.job_gpus)[:height]
    return [*(_gpu(gpu, sample, width) for gpu in sample.gpus if gpu in kept), *host]


def _processes(sample: Sample, width: int) -> list[Content]:
    rows = [
        spread(
            line((f"  {process.pid:>7}  ", MUTED), process.name),
            line(f"{size(process.ram_bytes):>7} {size(process.gpu_bytes) if process.gpu_bytes else '-':>7}"),
            width,
        )
        for process in sample.processes
    ]
    heading = spread(line(("This job's processes", HEADING)), line(("RAM GiB GPU GiB", MUTED)), width)
    return [heading, *at_most(rows, MOST_LISTED, width)] if rows else []


def cluster_line(cluster: ClusterJob) -> str:
    where = f" on {cluster.where}" if cluster.where else ""
    reason = f": {cluster.reason}" if cluster.reason else ""
    return f"{cluster.kind.capitalize()} job {cluster.id}{where} is {cluster.state}{reason}"


def _cluster(cluster: ClusterJob, width: int) -> list[Content]:
    rows = [line(("Cluster", HEADING)), *wrapped(cluster_line(cluster), width, "  ")]
    if cluster.time_limit:
        rows.append(line(f"  Time limit {cluster.time_limit}"))
    for node in cluster.nodes:
        state = (f"{node.state:<8}", "" if node.state == "ALIVE" else WARNING)
        rows.append(
            line("  node   ", padded(line(node.address), 30), state, f" {node.cpus:g} CPUs, {node.gpus:g} GPUs")
        )
    alike = Counter((actor.name, actor.state, actor.node, actor.gpus) for actor in cluster.actors)
    for (name, condition, address, gpus), count in alike.items():
        notes = joined(", ", (address or "", f"{gpus:g} GPUs each" if gpus else ""))
        state = (f"{condition:<8}", "" if condition == "ALIVE" else WARNING)
        rows.append(line("  actor  ", padded(line(f"{count} x {name}"), 30), state, " ", notes))
    return rows


def machine_in_full(sample: Sample | None, cluster: ClusterJob | None, run: Run | None, width: int) -> list[Content]:
    sections = []
    if sample and sample.gpus:
        legend = line(("● this job's", MUTED)) if sample.job_gpus else BLANK
        heading = spread(
            line(("GPUs  ", HEADING), (f"{describe_hardware(Hardware(sample.gpus))}, GiB in use", MUTED)), legend, width
        )
        sections.append([heading, *(_gpu(gpu, sample, width) for gpu in sample.gpus)])
    elif sample:
        sections.append([line(("GPUs", HEADING)), line(("  NVML finds none on this machine.", MUTED))])
    if peak := peak_against_estimate(run):
        sections.append([line(("This job, on one GPU  ", HEADING), peak)])
    if sample:
        sections += [[line(("Host", HEADING)), *_host(sample, width)], _processes(sample, min(width, 80))]
    if cluster:
        sections.append(_cluster(cluster, width))
    rows = [row for section in sections if section for row in (*section, BLANK)][:-1]
    return rows or paragraphs(
        "There are no live readings: the job isn't known to be running on a machine.", width, MUTED
    )
