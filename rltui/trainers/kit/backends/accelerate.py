"""How accelerate and transformers' Trainer set up DeepSpeed or FSDP, and what accelerate refuses."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rltui.findings import Fix
from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.kit.backends.deepspeed import STAGES
from rltui.trainers.kit.layers.accelerate import ACCUMULATION
from rltui.trainers.kit.problems import Problem
from rltui.trainers.kit.processes import distributed_type
from rltui.workload.roles import Sharding

ZERO = "deepspeed.zero_optimization"
IN_DEEPSPEEDS_FILE = (f"{ZERO}.stage", f"{ZERO}.offload_optimizer.device", f"{ZERO}.offload_param.device")
IN_ACCELERATES_FILE = ("zero_stage", "offload_optimizer_device", "offload_param_device")

_OFF_THE_GPU = ("cpu", "nvme")
_LAUNCH = ("accelerate: commands/launch.py, _validate_launch_command",)


class ShardingPlan(NamedTuple):
    sharding: Sharding = "ddp"
    deepspeed: bool = False
    offloads_optimizer: bool = False
    offloads_weights: bool = False
    keeps_gathered: bool = False
    stage_key: str | None = None
    optimizer_key: str | None = None
    weights_key: str | None = None

    @property
    def shards_weights(self) -> bool:
        return self.sharding in ("zero3", "fsdp", "fsdp2")


def sharding_plan(config: Config) -> ShardingPlan:
    """From whichever of the several configs wins."""
    mode = distributed_type(config)
    has_file = config.get("deepspeed") or (mode == "DEEPSPEED" and config.get("deepspeed_config_file"))
    if has_file and config.get(IN_DEEPSPEEDS_FILE[0]) != "auto":
        return _zero(config, 0, *IN_DEEPSPEEDS_FILE)
    if mode == "DEEPSPEED":
        return _zero(config, 2, *IN_ACCELERATES_FILE)
    if mode == "FSDP" or config.get("fsdp"):
        return _fsdp(config)
    config.get("zero_stage")  # Unknown when accelerate's file couldn't be read.
    return ShardingPlan()


def starts_what_is_asked(config: Config) -> Iterator[Problem]:
    asked, nodes = config.size("num_processes"), config.size("num_machines", 1)
    keys = ("num_processes", "distributed_type")
    if config.flag("multi_gpu") and asked < 2:
        fix = Fix("Leave out --multi_gpu", unset=("multi_gpu",))
        title, cause = "--multi_gpu needs at least 2 processes", "accelerate refuses to start."
        yield Problem("multi-gpu-alone", "", title, cause, keys, [fix], "error", "config", _LAUNCH)
    elif distributed_type(config) == "NO" and asked > 1:
        fix = Fix("distributed_type NO → MULTI_GPU", {"distributed_type": "MULTI_GPU"}, effect="experiment")
        title = f"num_processes is {asked}, but only one process starts"
        cause = "With distributed_type NO, accelerate runs the script once."
        yield Problem("not-distributed", "", title, cause, keys, [fix], "warning", "config", _LAUNCH)
    elif asked % nodes:
        title = f"{asked} processes don't divide among {nodes} machines"
        cause = f"num_processes counts all machines, so each starts {asked // nodes}."
        yield Problem("processes-floored", "", title, cause, keys[:1], (), "warning", "config", _LAUNCH)


def deepspeed_file_stands_alone(config: Config) -> Iterator[Problem]:
    def in_yaml(key: str) -> bool:
        return config.values.get(key) is not None and key in config.origins and config.origins[key].word is None

    if not config.get("deepspeed_config_file") or distributed_type(config) != "DEEPSPEED":
        return
    if keys := tuple(filter(in_yaml, ("mixed_precision", *IN_ACCELERATES_FILE, ACCUMULATION))):
        yield Problem(
            "deepspeed-set-twice",
            "",
            f"accelerate's YAML sets {keys[0]} beside a DeepSpeed file",
            "With deepspeed_config_file, accelerate refuses settings that belong in that file.",
            (*keys, "deepspeed_config_file"),
            [Fix(f"Remove {', '.join(keys)} from accelerate's YAML", unset=keys)],
            category="config",
            sources=("accelerate: utils/dataclasses.py, DeepSpeedPlugin._deepspeed_config_checks",),
        )


def _zero(config: Config, usual_stage: int, stage_key: str, optimizer_key: str, weights_key: str) -> ShardingPlan:
    if (stage := config.integer(stage_key, usual_stage)) not in STAGES:
        raise UnusableValueError(stage_key)
    return ShardingPlan(
        STAGES[stage],
        deepspeed=True,
        offloads_optimizer=stage > 0 and config.get(optimizer_key) in _OFF_THE_GPU,
        offloads_weights=stage == 3 and config.get(weights_key) in _OFF_THE_GPU,
        stage_key=stage_key,
        optimizer_key=optimizer_key,
        weights_key=weights_key,
    )


def _fsdp(config: Config) -> ShardingPlan:
    options = config.get("fsdp_config")
    options = options if isinstance(options, dict) else {}
    written = (config.get(key, "") for key in ("fsdp", "fsdp_sharding_strategy", "fsdp_reshard_after_forward"))
    strategy = " ".join(map(str, written)).lower()
    if "no_shard" in strategy:
        return ShardingPlan()
    offloads = config.flag("fsdp_offload_params") or "offload" in strategy or bool(options.get("cpu_offload"))
    return ShardingPlan(
        "fsdp2" if config.get("fsdp_version", options.get("version")) in (2, "2") else "fsdp",
        offloads_optimizer=offloads,
        offloads_weights=offloads,
        keeps_gathered="shard_grad_op" in strategy or config.get("fsdp_reshard_after_forward") is False,
    )
