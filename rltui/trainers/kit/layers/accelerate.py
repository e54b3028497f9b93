"""accelerate's settings: its YAML file, and over that the options of `accelerate launch`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.trainers.config import Config, Unknown
from rltui.trainers.kit.layer import Defaults
from rltui.trainers.kit.layers.launcher import LauncherOptions
from rltui.trainers.kit.layers.yaml_file import ConfigFile, YamlFile
from rltui.trainers.kit.processes import MODE_SWITCHES
from rltui.trainers.source import SourceTree

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import SourceSearch

DEEPSPEED_SECTION = "deepspeed_config."
ACCUMULATION = f"{DEEPSPEED_SECTION}gradient_accumulation_steps"

_OF_DEEPSPEED = ("zero_stage", "offload_optimizer_device", "offload_param_device", "deepspeed_config_file")
_OF_FSDP = ("version", "sharding_strategy", "reshard_after_forward", "offload_params", "activation_checkpointing")
PLACES = {
    **{key: key for key in ("num_processes", "num_machines", "distributed_type", "mixed_precision", "gpu_ids")},
    "cpu": "use_cpu",
    **{key: DEEPSPEED_SECTION + key for key in _OF_DEEPSPEED},
    **{f"fsdp_{key}": f"fsdp_config.fsdp_{key}" for key in _OF_FSDP},
}
"""The name of each as a flag, which is its key here, and its place in the file."""
OPTIONS = (*PLACES, *MODE_SWITCHES)


class AccelerateFile(YamlFile):
    """It claims all its keys, written or not. A saved default, which isn't the launch's own file, is only read."""

    def written(self) -> Mapping[str, object]:
        leaves = self.file.leaves
        values = {key: leaves[place] for key, place in PLACES.items() if place in leaves}
        return values | ({ACCUMULATION: leaves[ACCUMULATION]} if leaves.get(ACCUMULATION) else {})

    def place_of(self, key: str) -> str | None:
        return key if key.startswith(DEEPSPEED_SECTION) else PLACES.get(key)

    def over(self, below: Config) -> Config:
        if self.file.readable:
            return super().over(below)
        return Defaults(dict.fromkeys(("num_processes", "zero_stage"), Unknown(f"in {self.file.name}"))).over(below)

    def change(self, key: str, value: object) -> Launch | None:
        return self.add(key, value)

    def remove(self, key: str) -> Launch | None:
        return super().remove(key) if self.takes_new_keys else None


class AccelerateOptions(LauncherOptions):
    """It claims only the options that are given, so that the others go to the file."""

    def change(self, key: str, value: object) -> Launch | None:
        return super().change(key, value) if key in self.call.options else None

    def add(self, key: str, value: object) -> Launch | None:
        if key != "distributed_type":
            return super().change(key, value)
        if switch := next((switch for switch, mode in MODE_SWITCHES.items() if mode == value), None):
            return super().change(switch, True)
        raise InputError("Only accelerate's config file can set that distributed_type. Pass one with --config_file.")


def saved_default(launch: Launch, search: SourceSearch) -> ConfigFile | None:
    """What `accelerate config` saved, which applies when no file is named."""
    if launch.in_container:
        return None
    environment = {**search.host.environment(), **{name: word.text for name, word in launch.env.items()}}
    home = environment.get("HF_HOME") or f"{environment.get('XDG_CACHE_HOME', '~/.cache')}/huggingface"
    folder = SourceTree(search.host, search.host.absolute(f"{home}/accelerate"))
    text = folder.read("default_config.yaml")
    return ConfigFile("default_config.yaml", f"{folder.root}/default_config.yaml", text) if text else None
