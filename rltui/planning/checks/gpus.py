"""The GPUs that the job asks for against those that it will see."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rltui.facts.gpus import VISIBLE_DEVICES, device_id, device_ids, devices_setting, freest
from rltui.findings import Finding, Fix
from rltui.planning.sizing import gpus_used
from rltui.workload.hardware import GIB

if TYPE_CHECKING:
    from rltui.planning.checks.subject import Subject
    from rltui.workload.hardware import Gpu

AMPERE = (8, 0)
BUSY_BYTES = 2 * GIB


def enough_are_visible(subject: Subject) -> Iterator[Finding]:
    needs, hardware = subject.needs, subject.job.hardware
    visible = len(hardware.gpus)
    machine = subject.facts.hardware.gpus if subject.on_host and subject.facts.hardware else ()
    if (
        not needs.gpus_per_node
        or not hardware.count_known
        or needs.gpus_per_node <= visible
        or not (visible or machine)
    ):
        return
    fixes = []
    if len(machine) >= needs.gpus_per_node:
        fixes.append(_use(subject, freest(machine, needs.gpus_per_node)))
    if visible and (smaller := subject.trainer.resize(subject.job, visible, needs.nodes or 1)):
        text = ", ".join(f"{key} {subject.job.config.values.get(key)} → {value}" for key, value in smaller.items())
        fixes.append(Fix(text, set=smaller))
    setting = subject.job.environment.get(VISIBLE_DEVICES) if subject.on_host else None
    where = f"{VISIBLE_DEVICES}={setting} leaves" if setting is not None else f"One node has (from {hardware.source})"
    outcome = "Ray waits for the rest for ever, or the trainer refuses to start." if needs.uses_ray else ""
    # A Ray head needs no GPUs of its own, and its workers' can't be seen from here.
    head_only = subject.on_host and needs.uses_ray and needs.nodes != 1
    yield Finding(
        "too-few-gpus",
        "warning" if head_only else "error",
        "hardware",
        f"The job asks for {needs.gpus_per_node} GPUs per node and will see {visible}",
        f"{where} {visible}. {outcome or 'The ranks beyond them fail with an invalid device ordinal.'}",
        keys=needs.gpu_keys,
        fixes=tuple(fixes),
    )


def enough_nodes_are_allocated(subject: Subject) -> Iterator[Finding]:
    allocation, nodes = subject.job.launch.allocation, subject.needs.nodes
    if allocation and allocation.nodes and nodes and nodes > allocation.nodes:
        yield Finding(
            "too-few-nodes",
            "warning",
            "cluster",
            f"The job asks for {nodes} nodes and #SBATCH for {allocation.nodes}",
            "Unless sbatch is given another --nodes, it waits for nodes that never join.",
            keys=subject.needs.gpu_keys,
        )


def choice_is_not_overridden(subject: Subject) -> Iterator[Finding]:
    launch = subject.job.launch
    chosen, export = launch.variables.get(VISIBLE_DEVICES), launch.env.get(VISIBLE_DEVICES)
    if chosen is not None and export and device_ids(export.text) != device_ids(chosen):
        yield Finding(
            "devices-overridden",
            "warning",
            "hardware",
            f"The script's own {VISIBLE_DEVICES} overrides your choice of GPUs",
            f"You chose {chosen}, but the script sets {export.text}, and that is what this plan uses.",
            file=export.file,
            line=export.line,
            fixes=(Fix(f"Make the script use GPUs {chosen}", env={VISIBLE_DEVICES: chosen}),),
        )


def chosen_gpus_are_free(subject: Subject) -> Iterator[Finding]:
    used = gpus_used(subject.job.hardware, subject.needs)
    busy = [gpu for gpu in used if (gpu.used_bytes or 0) > BUSY_BYTES]
    if not busy or subject.facts.hardware is None:
        return
    freer = freest(subject.facts.hardware.gpus, len(used))
    fullest = max(busy, key=lambda gpu: gpu.used_bytes or 0)
    holders = sorted({f"{process.user or 'pid'} {process.name or process.pid}" for process in fullest.processes})
    helps = min(gpu.free_bytes or 0 for gpu in freer) > min(gpu.free_bytes or 0 for gpu in used) + BUSY_BYTES / 2
    yield Finding(
        "gpus-in-use",
        "info" if subject.memory.verdict == "fits" else "warning",
        "gpu-memory",
        f"Other processes hold {(fullest.used_bytes or 0) / GIB:.0f} GiB of GPU {fullest.index}",
        f"{len(busy)} of the job's {len(used)} GPUs are in use{' (' + ', '.join(holders) + ')' if holders else ''}. "
        "The estimate counts what they hold now.",
        fixes=(_use(subject, freer),) if helps else (),
    )


def slices_are_not_combined(subject: Subject) -> Iterator[Finding]:
    used = gpus_used(subject.job.hardware, subject.needs)
    if len(used) > 1 and any(gpu.mig for gpu in used):
        yield Finding(
            "mig-multi-gpu",
            "warning",
            "hardware",
            "The job would span MIG slices",
            "NCCL doesn't support MIG, so a job across several slices is unlikely to start. Use one, or whole cards.",
            keys=subject.needs.gpu_keys,
            sources=("https://docs.nvidia.com/datacenter/tesla/mig-user-guide/",),
        )


def cards_are_new_enough(subject: Subject) -> Iterator[Finding]:
    needs = subject.needs
    used = gpus_used(subject.job.hardware, needs)
    old = next((gpu for gpu in used if gpu.compute_capability and gpu.compute_capability < AMPERE), None)
    if old is None or old.compute_capability is None:
        return
    has = "{} has compute capability {}.{}".format(old.name, *old.compute_capability)
    if needs.flash_attention:
        yield Finding(
            "flash-attention-needs-ampere",
            "error",
            "hardware",
            f"FlashAttention 2 doesn't run on {old.name}",
            f"{has}, and its kernels refuse anything below 8.0.",
            fixes=(Fix("Use sdpa or eager attention, without padding removal or packing"),),
        )
    if needs.bf16:
        yield Finding(
            "bf16-needs-ampere",
            "error" if needs.engine == "vllm" else "warning",
            "hardware",
            f"{old.name} has no bfloat16",
            f"{has}. vLLM refuses bfloat16 below 8.0, and torch at best emulates it, slowly.",
            fixes=(Fix("Train and generate in float16 or float32", effect="experiment"),),
        )


def _use(subject: Subject, gpus: list[Gpu]) -> Fix:
    machine = subject.facts.hardware.gpus if subject.facts.hardware else gpus
    setting = devices_setting(machine, map(device_id, gpus))
    return Fix(f"Use GPUs {','.join(str(gpu.index) for gpu in gpus)}, the freest", env={VISIBLE_DEVICES: setting})


CHECKS = (
    enough_are_visible,
    enough_nodes_are_allocated,
    choice_is_not_overridden,
    chosen_gpus_are_free,
    slices_are_not_combined,
    cards_are_new_enough,
)
