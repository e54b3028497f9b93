"""Where a launch will run, and so which of the host's facts apply to it. No I/O."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from rltui.facts.gpu_models import MOST_GPUS_PER_NODE, gpu_named
from rltui.facts.gpus import VISIBLE_DEVICES, as_cuda_lists, device_ids
from rltui.trainers.trainer import Job
from rltui.workload.hardware import Gpu, Hardware

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch
    from rltui.trainers.config import Config
    from rltui.trainers.trainer import Release

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def sees_our_files(launch: Launch, facts: Facts) -> bool:
    """Whether a path or package that is absent here is absent for the job too."""
    elsewhere = launch.kind == "trace" or launch.in_container or _submits_elsewhere(launch)
    return not elsewhere and facts.choices.hardware is None


def runs_on_host(launch: Launch, facts: Facts) -> bool:
    """Whether the host's own GPUs, RAM and limits are the job's."""
    scheduled = facts.choices.scheduled or launch.allocation is not None or _submits_elsewhere(launch)
    outside_slurm_job = "srun" in launch.wrappers and "SLURM_JOB_ID" not in facts.environment
    return facts.choices.hardware is None and launch.kind != "trace" and not scheduled and not outside_slurm_job


def job_environment(launch: Launch, facts: Facts) -> Mapping[str, str]:
    inherited = {**facts.environment, **launch.variables}
    unknown = {name for name, word in launch.env.items() if word.unknowns}
    exported = {name: word.text for name, word in launch.env.items()}
    return {name: value for name, value in {**inherited, **exported}.items() if name not in unknown}


def job_hardware(launch: Launch, facts: Facts) -> Hardware:
    """One node, without the GPUs that CUDA_VISIBLE_DEVICES hides."""
    export = launch.env.get(VISIBLE_DEVICES)
    if runs_on_host(launch, facts):
        machine = facts.hardware or Hardware(problem="the GPUs are still being read")
        if export and export.unknowns:
            return replace(machine, count_known=False)
        return as_cuda_lists(machine, job_environment(launch, facts))
    stated = facts.choices.hardware or _allocated(launch)
    setting = export.text if export and not export.unknowns else launch.variables.get(VISIBLE_DEVICES)
    if setting is None or not stated.count_known:
        return stated
    # The other machine's numbering isn't known, so only the number of entries counts.
    return replace(stated, gpus=stated.gpus[: len(device_ids(setting))])


def job_of(launch: Launch, release: Release, config: Config, facts: Facts) -> Job:
    shapes = {path: found.shape for path, found in facts.models.items() if found.shape}
    return Job(
        launch, release, config, job_hardware(launch, facts), shapes, facts.versions, job_environment(launch, facts)
    )


def ray_temp_folder(environment: Mapping[str, str]) -> str:
    return environment.get("RAY_TMPDIR") or environment.get("TMPDIR") or "/tmp"


def _allocated(launch: Launch) -> Hardware:
    allocation = launch.allocation
    kind = gpu_named(allocation.gpu_type) if allocation and allocation.gpu_type else None
    count = min(allocation.gpus_per_node or 0, MOST_GPUS_PER_NODE) if allocation else 0
    if kind is None and not count:
        whose = "a log doesn't say which GPUs it ran on" if launch.kind == "trace" else "the job runs on other nodes"
        return Hardware(problem=whose)
    return Hardware.of(kind or Gpu(0, "GPU", None), count or 1, source="#SBATCH", count_known=bool(count))


def _submits_elsewhere(launch: Launch) -> bool:
    submission = launch.submission
    if submission is None or submission.kind != "ray" or not submission.address:
        return False
    try:
        address = submission.address if "//" in submission.address else f"//{submission.address}"
        return urlsplit(address).hostname not in (*_LOOPBACK, "auto")
    except ValueError:
        return True
