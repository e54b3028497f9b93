"""Where an ms-swift launch writes its settings: a file of arguments, flags, the environment and DeepSpeed's JSON."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.config import Config, Unknown
from rltui.trainers.flags import Flags, guess_value
from rltui.trainers.kit.layer import Defaults, Layer, with_setting
from rltui.trainers.kit.layers.deepspeed import DeepSpeedFile
from rltui.trainers.kit.layers.environment import Environment
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.kit.layers.launcher import LauncherOptions
from rltui.trainers.kit.layers.yaml_file import YamlFile
from rltui.trainers.kit.processes import COUNTS
from rltui.trainers.ms_swift.command import Command, command_or_usual, leading_config
from rltui.trainers.ms_swift.files import deepspeed_of, recipe_of

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.ms_swift.releases import SwiftRelease

PROCESSES, NODES, DEVICES = "NPROC_PER_NODE", "NNODES", "CUDA_VISIBLE_DEVICES"
RUN_FOLDER = "run_folder"
"""No key of ms-swift's: the folder in `output_dir` that it makes for each run."""


def layers(launch: Launch, release: SwiftRelease) -> list[Layer]:
    command, file = command_or_usual(launch), recipe_of(launch)
    is_leading = leading_config(launch, command) is not None
    flags = CommandFlags(launch, command.start + is_leading, release.flags)
    written: list[Layer] = [flags]
    if file:
        # `--config` appends the file's arguments to the others, so there the file wins.
        written.insert(0 if is_leading else 1, Recipe(launch, file, flags=release.flags))
    deepspeed = deepspeed_of(launch)
    below = [
        Defaults(release.flags.defaults),
        *written,
        *_processes(launch, command, file.leaves if file else {}),
        *([DeepSpeedFile(launch, deepspeed)] if deepspeed else []),
    ]
    return [*below, _RunFolder(launch, release)]


def _processes(launch: Launch, command: Command, in_file: Mapping[str, object]) -> Iterator[Layer]:
    if launch.kind == "yaml":
        return
    names = [] if f"ENV.{DEVICES}" in in_file and DEVICES not in launch.env else [DEVICES]
    if command.launcher is None:
        names += [name for name in (PROCESSES, NODES) if name in launch.env or f"ENV.{name}" not in in_file]
    elif command.launcher in COUNTS and (call := invocation(launch.words)):
        yield LauncherOptions(launch, call, COUNTS[command.launcher])
    yield Environment(launch, names)


@dataclass(frozen=True)
class Recipe(YamlFile):
    """Each entry becomes a flag, apart from `ENV`, whose variables are set unless they are already."""

    flags: Flags = field(default_factory=lambda: Flags(()))

    def written(self) -> Mapping[str, object]:
        values = {key: self._as_parsed(key, value) for key, value in self.file.data.items() if key != "ENV"}
        variables = {name: self.file.leaves.get(f"ENV.{name}") for name in (PROCESSES, NODES, DEVICES)}
        return values | {name: guess_value(str(value)) for name, value in variables.items() if value is not None}

    def place_of(self, key: str) -> str | None:
        return f"ENV.{key}" if key in (PROCESSES, NODES, DEVICES) else key

    def _as_parsed(self, key: str, value: object) -> object:
        if (flag := self.flags.by_key.get(key)) is None or isinstance(value, list | dict | None):
            return value
        with suppress(ValueError):
            value = flag.convert(str(value))
        return [value] if flag.takes_list else value


@dataclass(frozen=True)
class _RunFolder(Layer):
    """Setting it pins the folder, which a relaunch does so that a run's checkpoints stay together."""

    launch: Launch
    release: SwiftRelease

    def over(self, below: Config) -> Config:
        folder = below.values.get("output_dir") or "output/$model"
        if below.values.get("add_version") is not True or "output_dir" not in below:
            return below
        folder = folder.text if isinstance(folder, Unknown) else folder
        return Defaults({RUN_FOLDER: Unknown(f"{folder}/v$version")}).over(below)

    def change(self, key: str, value: object) -> Launch | None:
        if key != RUN_FOLDER:
            return None
        launch = with_setting(layers(self.launch, self.release), "output_dir", value)
        return with_setting(layers(launch, self.release), "add_version", False)
