"""How many training processes each launcher starts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rltui.findings import Finding, Fix
from rltui.trainers.config import UnusableValueError
from rltui.trainers.flags import Flag
from rltui.trainers.memo import by_identity
from rltui.trainers.trainer import Job
from rltui.trainers.trl.release import release_of

ACCELERATE_KEYS = {
    "num_processes": "num_processes",
    "num_machines": "num_machines",
    "distributed_type": "distributed_type",
    "mixed_precision": "mixed_precision",
    "gpu_ids": "gpu_ids",
    "cpu": "use_cpu",
    **{
        key: f"deepspeed_config.{key}"
        for key in ("zero_stage", "offload_optimizer_device", "offload_param_device", "deepspeed_config_file")
    },
    **{
        f"fsdp_{key}": f"fsdp_config.fsdp_{key}"
        for key in (
            "version",
            "sharding_strategy",
            "reshard_after_forward",
            "offload_params",
            "activation_checkpointing",
        )
    },
}
"""The name of each as a flag, which is its key here, and its place in accelerate's YAML."""

MODE_SWITCHES = {"multi_gpu": "MULTI_GPU", "use_deepspeed": "DEEPSPEED", "use_fsdp": "FSDP"}
LAUNCHER_KEYS = {
    "accelerate": (*ACCELERATE_KEYS, *MODE_SWITCHES),
    "trl": (*ACCELERATE_KEYS, *MODE_SWITCHES, "nproc_per_node", "nnodes"),
    "torchrun": ("nproc_per_node", "nnodes"),
    "deepspeed": ("num_gpus", "num_nodes", "include", "exclude", "hostfile"),
}
LAUNCHER_KEYS["yaml"] = LAUNCHER_KEYS["trl"]
TRL_LAUNCHER_FLAGS = (
    *(Flag(key, (f"--{key}",), "bool", nargs=0, const=True) for key in (*MODE_SWITCHES, "cpu")),
    *(
        Flag(key, (f"--{key}",), "other")
        for key in (*LAUNCHER_KEYS["trl"], "accelerate_config", "config_file")
        if key not in (*MODE_SWITCHES, "cpu", "distributed_type")
    ),
)


@dataclass(frozen=True)
class Processes:
    per_node: int
    nodes: int = 1
    keys: tuple[str, ...] = ()
    """The one that counts processes comes first."""
    assumed: bool = False
    """Whether nothing that the user wrote or chose says so."""

    @property
    def total(self) -> int:
        return self.per_node * self.nodes

    @property
    def label(self) -> str:
        return "1 process" if self.total == 1 else f"{self.total} GPUs"


def on_cpu(job: Job) -> bool:
    hidden = job.environment.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return hidden or any(job.config.values.get(key) is True for key in ("use_cpu", "no_cuda", "cpu"))


def visible_gpus(job: Job) -> int:
    """On one node."""
    ids = job.config.values.get("gpu_ids")
    if isinstance(ids, str | int) and ids != "all":
        return len(str(ids).split(","))
    if job.hardware.gpus and job.hardware.count_known:
        return len(job.hardware.gpus)
    if chosen := job.environment.get("CUDA_VISIBLE_DEVICES"):
        return len(chosen.split(","))
    raise UnusableValueError("num_processes")


def distributed_type(job: Job) -> str | None:
    switched = next((mode for key, mode in MODE_SWITCHES.items() if job.config.flag(key)), None)
    mode = switched or job.config.get("distributed_type")
    return None if mode is None else "NO" if mode is False else str(mode).upper()


@by_identity
def processes(job: Job) -> Processes:
    launcher = release_of(job).launcher
    if launcher == "torchrun" or job.config.get("nproc_per_node"):
        return _torchrun(job)
    if launcher == "deepspeed":
        return _deepspeed(job)
    return _accelerate(job) if launcher in LAUNCHER_KEYS else Processes(1)


def _torchrun(job: Job) -> Processes:
    every_gpu = job.config.get("nproc_per_node") in ("gpu", "auto")
    per_node = visible_gpus(job) if every_gpu else job.config.size("nproc_per_node", 1)
    return Processes(per_node, job.config.size("nnodes", 1), ("nproc_per_node", "nnodes"))


def _deepspeed(job: Job) -> Processes:
    config = job.config
    if include := config.get("include"):
        slots = [re.findall(r"\d+", host.partition(":")[2]) for host in str(include).split("@")]
        return Processes(len(slots[0]) or visible_gpus(job), len(slots), ("include",))
    if config.get("exclude") or (config.get("hostfile") and config.get("num_nodes") is None):
        raise UnusableValueError("num_nodes")
    per_node = config.size("num_gpus") if config.get("num_gpus", -1) != -1 else visible_gpus(job)
    return Processes(per_node, max(1, config.integer("num_nodes", 1)), ("num_gpus", "num_nodes"))


def _accelerate(job: Job) -> Processes:
    config, release = job.config, release_of(job)
    if distributed_type(job) == "NO" or config.flag("cpu"):
        return Processes(1)
    nodes, keys = config.size("num_machines", 1), ("num_processes", "num_machines")
    if config.get("num_processes") is not None:
        if config.size("num_processes") < nodes:
            raise UnusableValueError("num_processes")
        only_a_note = release.launcher == "yaml" and not release.has("cli_forwards")
        return Processes(config.size("num_processes") // nodes, nodes, keys, assumed=only_a_note)
    if on_cpu(job):
        return Processes(1)
    if release.launcher != "yaml":
        return Processes(max(1, visible_gpus(job) // nodes), nodes, keys)
    server = config.get("vllm_mode", "server") == "server"
    spare = config.flag("use_vllm") and (release.has("spare_gpu") or server)
    # A recipe says nothing of which GPUs its launch leaves to the engine.
    return Processes(max(1, visible_gpus(job) - spare), assumed=spare or job.hardware.source != "--gpus")


def resized(job: Job, per_node: int, nodes: int) -> Mapping[str, object]:
    """The launcher's settings for that many training processes; empty where it has none."""
    release, keys = release_of(job), processes(job).keys
    if not keys or keys == ("include",) or (release.launcher == "trl" and not release.has("cli_forwards")):
        return {}
    count = per_node * nodes if keys[0] == "num_processes" else per_node
    return {keys[0]: count} | ({keys[1]: nodes} if nodes != processes(job).nodes else {})


def launcher_starts_what_is_asked(job: Job) -> Iterator[Finding]:
    config, source = job.config, ("accelerate: commands/launch.py, _validate_launch_command",)
    if release_of(job).launcher == "yaml" and processes(job).assumed:
        title = f"Assuming {processes(job).total} training GPUs"
        cause = "A recipe doesn't say how it is launched. Open the script that starts it to be sure."
        yield Finding("processes-assumed", "info", "hardware", title, cause)
    asked, nodes = config.size("num_processes"), config.size("num_machines", 1)
    keys = ("num_processes", "distributed_type")
    if config.flag("multi_gpu") and asked < 2:
        fix = Fix("Leave out --multi_gpu", unset=("multi_gpu",))
        title, cause = "--multi_gpu needs at least 2 processes", "accelerate refuses to start."
        yield Finding("multi-gpu-alone", "error", "config", title, cause, keys, fixes=(fix,), sources=source)
    elif distributed_type(job) == "NO" and asked > 1 and config.get("accelerate_config") != "single_gpu":
        fix = Fix("distributed_type NO → MULTI_GPU", {"distributed_type": "MULTI_GPU"}, effect="experiment")
        title = f"num_processes is {asked}, but only one process starts"
        cause = "With distributed_type NO, accelerate runs the script once."
        yield Finding("not-distributed", "warning", "config", title, cause, keys, fixes=(fix,), sources=source)
    elif asked % nodes:
        title = f"{asked} processes don't divide among {nodes} machines"
        cause = f"num_processes counts all machines, so each starts {asked // nodes}."
        yield Finding("processes-floored", "warning", "config", title, cause, keys[:1], sources=source)
