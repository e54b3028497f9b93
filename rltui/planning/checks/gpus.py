"""The GPUs that the job asks for against those that it will see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rltui.facts.gpus import (
    BY_BUS,
    DEVICE_ORDER,
    VISIBLE_DEVICES,
    device_id,
    device_ids,
    device_variables,
    freest,
    visible_gpus,
)
from rltui.findings import Finding, Fix, Severity
from rltui.planning.checks.driver import driver_findings
from rltui.planning.memory_inputs import cards_are_guessed, gpus_used
from rltui.trainers.source import parse_version
from rltui.workload.hardware import GIB

if TYPE_CHECKING:
    from rltui.planning.checks.subject import Subject
    from rltui.workload.hardware import Gpu

AMPERE = (8, 0)
BUSY_BYTES = 2 * GIB
VLLM_THAT_TAKES_UUIDS = (0, 36)
"""The first that is known to."""


def enough_are_visible(subject: Subject) -> Iterator[Finding]:
    needs, hardware = subject.needs, subject.job.hardware
    visible = len(hardware.gpus)
    machine = _machine(subject)
    if (
        not needs.gpus_per_node
        or not hardware.count_known
        or needs.gpus_per_node <= visible
        or not (visible or machine)
    ):
        return
    fixes = list(_use_the_freest(subject, needs.gpus_per_node))
    if visible and (smaller := subject.trainer.resize(subject.job, visible, needs.nodes or 1)):
        now = subject.job.config.values
        changed = {key: value for key, value in smaller.items() if now.get(key) != value} or smaller
        text = ", ".join(f"{key} {now.get(key)} → {value}" for key, value in changed.items())
        job, batch = subject.job, subject.trainer.batch
        sizes = {batch(replace(job, config=job.config.with_values(each))).samples_per_step for each in ({}, smaller)}
        fixes.append(Fix(text, set=smaller, effect="experiment" if len(sizes - {None}) > 1 else "none"))
    setting = subject.job.environment.get(VISIBLE_DEVICES) if subject.on_host else None
    where = f"{VISIBLE_DEVICES}={setting} leaves" if setting is not None else f"One node has (from {hardware.source})"
    if len(visible_gpus(machine, setting)) > visible and any(gpu.mig for gpu in hardware.gpus):
        where = f"With driver {hardware.driver}, CUDA hides all else from a process that sees a MIG slice, leaving"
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
        order = {DEVICE_ORDER: BY_BUS} if launch.variables.get(DEVICE_ORDER) == BY_BUS else {}
        yield Finding(
            "devices-overridden",
            "warning",
            "hardware",
            f"The script's own {VISIBLE_DEVICES} overrides your choice of GPUs",
            f"You chose {chosen}, but the script sets {export.text}, and that is what this plan uses.",
            file=export.file,
            line=export.line,
            fixes=(Fix(f"Make the script use GPUs {chosen}", env={VISIBLE_DEVICES: chosen, **order}),),
        )


def chosen_gpus_are_free(subject: Subject) -> Iterator[Finding]:
    used = gpus_used(subject.job.hardware, subject.needs)
    busy = [gpu for gpu in used if (gpu.used_bytes or 0) > BUSY_BYTES]
    if not busy or subject.facts.hardware is None:
        return
    freer = freest(subject.facts.hardware.gpus, len(used))
    fullest = max(busy, key=lambda gpu: gpu.used_bytes or 0)
    holders = sorted({f"{process.user or 'pid'} {process.name or process.pid}" for process in fullest.processes})
    helps = _least_free(freer) > _least_free(used) + BUSY_BYTES / 2
    yield Finding(
        "gpus-in-use",
        "info" if subject.memory.verdict == "fits" else "warning",
        "gpu-memory",
        f"Other processes hold {(fullest.used_bytes or 0) / GIB:.0f} GiB of GPU {fullest.index}",
        f"{len(busy)} of the job's {len(used)} GPUs are in use{' (' + ', '.join(holders) + ')' if holders else ''}. "
        "The estimate counts what they hold now.",
        fixes=_use_the_freest(subject, len(used)) if helps else (),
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
    severity: Severity = "warning" if cards_are_guessed(subject.job.hardware, needs) else "error"
    if needs.flash_attention:
        yield Finding(
            "flash-attention-needs-ampere",
            severity,
            "hardware",
            f"FlashAttention 2 doesn't run on {old.name}",
            f"{has}, and its kernels refuse anything below 8.0.",
            fixes=(Fix("Use sdpa or eager attention, without padding removal or packing"),),
        )
    if needs.bf16:
        yield Finding(
            "bf16-needs-ampere",
            severity if needs.engine == "vllm" else "warning",
            "hardware",
            f"{old.name} has no bfloat16",
            f"{has}. vLLM refuses bfloat16 below 8.0, and torch at best emulates it, slowly.",
            fixes=(Fix("Train and generate in float16 or float32", effect="experiment"),),
        )


def cards_are_numbered_by_bus(subject: Subject) -> Iterator[Finding]:
    hardware = subject.job.hardware
    too_few = len(hardware.gpus) < (subject.needs.gpus_per_node or 0)
    if too_few or not cards_are_guessed(hardware, subject.needs):
        return
    used = gpus_used(hardware, subject.needs)
    fixes = [_use(subject, used, "as planned here")]
    if (setting := subject.job.environment.get(VISIBLE_DEVICES)) is not None:
        fixes.insert(0, Fix(f"Take {setting} as nvidia-smi's numbers", env={DEVICE_ORDER: BY_BUS}))
    yield Finding(
        "gpu-order-unknown",
        "warning",
        "hardware",
        "The machine's GPUs are unlike, so CUDA may number them differently",
        f"Without {DEVICE_ORDER}={BY_BUS} it puts the fastest first, while nvidia-smi and vLLM go by the bus. "
        f"This plan guesses that the job gets nvidia-smi's {_numbers(used)}.",
        fixes=tuple(fixes),
        sources=("https://docs.nvidia.com/cuda/cuda-c-programming-guide/#env-vars",),
    )


def vllm_is_given_indices(subject: Subject) -> Iterator[Finding]:
    names = device_ids(subject.job.environment.get(VISIBLE_DEVICES, ""))
    if subject.needs.engine != "vllm" or not subject.on_host or not any(name[:4] in ("GPU-", "MIG-") for name in names):
        return
    if (version := parse_version(subject.job.versions.get("vllm"))) and version >= VLLM_THAT_TAKES_UUIDS:
        return
    gpus = subject.job.hardware.gpus
    by_index = [_use(subject, gpus, "by index")] if gpus and not any(gpu.mig for gpu in gpus) else []
    yield Finding(
        "vllm-needs-gpu-indices",
        "warning",
        "hardware",
        f"vLLM may refuse the UUIDs in {VISIBLE_DEVICES}",
        "It reads each entry as a number, at least up to 0.20.1.",
        fixes=(*by_index, Fix("Use a vLLM that takes UUIDs, as 0.36 does")),
        sources=("https://github.com/vllm-project/vllm/issues/41848",),
    )


def the_driver_works(subject: Subject) -> Iterator[Finding]:
    if subject.needs.gpus_per_node != 0:
        yield from driver_findings(subject.job.hardware, subject.job.launch, needs_gpus=True)


def no_gpu_is_lost(subject: Subject) -> Iterator[Finding]:
    hardware, needs = subject.job.hardware, subject.needs
    lost = [gpu for gpu in _machine(subject) if gpu.lost]
    if not lost or needs.gpus_per_node == 0:
        return
    used = gpus_used(hardware, needs)
    is_needed = any(gpu.lost for gpu in used)
    # CUDA may skip a lost card, and so give the job the next.
    cannot_do_without = is_needed and sum(not gpu.lost for gpu in hardware.gpus) < (needs.gpus_per_node or 1)
    effect = "The job would use it." if is_needed else "The job doesn't use it, but NCCL and Ray ask about every GPU."
    yield Finding(
        "gpu-lost",
        "error" if cannot_do_without and hardware.count_known else "warning",
        "hardware",
        f"The driver has lost GPU {_numbers(lost)}",
        f"NVML lists it and can't reach it, as when a card falls off the bus. {effect}",
        fixes=(
            *(_use_the_freest(subject, len(used)) if is_needed else ()),
            Fix("Have the machine rebooted. The kernel's log says what happened", command="dmesg | grep Xid"),
        ),
        sources=("https://docs.nvidia.com/deploy/xid-errors/",),
    )


def _machine(subject: Subject) -> tuple[Gpu, ...]:
    return subject.facts.hardware.gpus if subject.on_host and subject.facts.hardware else ()


def _least_free(gpus: Sequence[Gpu]) -> int:
    return min((gpu.free_bytes or 0 for gpu in gpus), default=0)


def _numbers(gpus: Sequence[Gpu]) -> str:
    return ",".join(str(gpu.index) for gpu in gpus)


def _use_the_freest(subject: Subject, count: int) -> tuple[Fix, ...]:
    gpus = freest(_machine(subject), count)
    return (_use(subject, gpus, "the freest"),) if len(gpus) == count else ()


def _use(subject: Subject, gpus: Sequence[Gpu], which: str) -> Fix:
    return Fix(f"Use GPUs {_numbers(gpus)}, {which}", env=device_variables(_machine(subject), map(device_id, gpus)))


CHECKS = (
    the_driver_works,
    no_gpu_is_lost,
    cards_are_numbered_by_bus,
    vllm_is_given_indices,
    enough_are_visible,
    enough_nodes_are_allocated,
    choice_is_not_overridden,
    chosen_gpus_are_free,
    slices_are_not_combined,
    cards_are_new_enough,
)
