"""How many processes `torchrun`, `accelerate launch`, `deepspeed` and `colossalai run` start."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.trainer import Job

COUNTS: Mapping[str, tuple[str, str]] = {
    "torchrun": ("nproc_per_node", "nnodes"),
    "accelerate": ("num_processes", "num_machines"),
    "deepspeed": ("num_gpus", "num_nodes"),
    "colossalai": ("nproc_per_node", "num_nodes"),
}
"""Each launcher's options for its processes and its nodes."""
DEEPSPEED_OPTIONS = (*COUNTS["deepspeed"], "include", "i", "exclude", "e", "hostfile", "H")
MODE_SWITCHES = {"multi_gpu": "MULTI_GPU", "use_deepspeed": "DEEPSPEED", "use_fsdp": "FSDP"}
"""accelerate's flags that stand for a `distributed_type`."""


class Processes(NamedTuple):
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

    def resized(self, per_node: int, nodes: int) -> dict[str, object]:
        """The launcher's settings for that many; empty where it has no count to change."""
        if self.keys not in COUNTS.values():
            return {}
        count = per_node * nodes if self.keys == COUNTS["accelerate"] else per_node
        return {self.keys[0]: count} | ({self.keys[1]: nodes} if nodes != self.nodes else {})


def count_processes(job: Job, launcher: str, options: Config | None = None) -> Processes:
    """`options` has the launcher's options by their own names, where the job's config doesn't."""
    options = job.config if options is None else options
    if launcher == "accelerate":
        return _accelerate(job, options)
    if launcher == "deepspeed":
        return _deepspeed(job, options)
    if launcher not in COUNTS:
        return Processes(1)
    return Processes(nproc_per_node(job, options), options.size(COUNTS[launcher][1], 1), COUNTS[launcher])


def nproc_per_node(job: Job, options: Config) -> int:
    return visible_gpus(job) if options.get("nproc_per_node") in ("gpu", "auto") else options.size("nproc_per_node", 1)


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


def on_cpu(job: Job) -> bool:
    """By the environment, or by the settings of accelerate and transformers."""
    hidden = job.environment.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return hidden or any(job.config.values.get(key) is True for key in ("use_cpu", "no_cuda", "cpu"))


def distributed_type(options: Config) -> str | None:
    switched = next((mode for key, mode in MODE_SWITCHES.items() if options.get(key)), None)
    mode = switched or options.get("distributed_type")
    return None if mode is None else "NO" if mode is False else str(mode).upper()


def _deepspeed(job: Job, options: Config) -> Processes:
    def given(name: str, letter: str) -> object:
        return options.get(name) or options.get(letter)

    if include := given("include", "i"):
        slots = [re.findall(r"\d+", host.partition(":")[2]) for host in str(include).split("@")]
        return Processes(len(slots[0]) or visible_gpus(job), len(slots), ("include",))
    if given("exclude", "e") or (given("hostfile", "H") and options.get("num_nodes") is None):
        raise UnusableValueError("num_nodes")
    per_node = options.size("num_gpus") if options.get("num_gpus", -1) != -1 else visible_gpus(job)
    return Processes(per_node, max(1, options.integer("num_nodes", 1)), COUNTS["deepspeed"])


def _accelerate(job: Job, options: Config) -> Processes:
    if distributed_type(options) == "NO" or options.get("cpu"):
        return Processes(1)
    nodes, keys = options.size("num_machines", 1), COUNTS["accelerate"]
    if options.get("num_processes") is None:
        return Processes(1) if on_cpu(job) else Processes(max(1, visible_gpus(job) // nodes), nodes, keys)
    if options.size("num_processes") < nodes:
        raise UnusableValueError("num_processes")
    return Processes(options.size("num_processes") // nodes, nodes, keys)
