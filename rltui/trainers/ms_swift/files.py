"""The files that an ms-swift launch names: its YAML or JSON of arguments, and DeepSpeed's config."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.trainers.kit.layers.yaml_file import ConfigFile
from rltui.trainers.ms_swift.command import command_or_usual, leading_config

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

ZERO_PRESETS = ("zero0", "zero1", "zero2", "zero3", "zero2_offload", "zero3_offload")
FILE_KEYS = ("config", "deepspeed")


def with_files(launch: Launch) -> Launch:
    for named in (recipe_of, deepspeed_of):
        if (file := named(launch)) and file.path is None:
            launch = launch.attach(file.name)
    return launch


def recipe_of(launch: Launch) -> ConfigFile | None:
    if launch.kind == "yaml":
        return ConfigFile.opened(launch)
    return ConfigFile.named(launch, leading_config(launch, command_or_usual(launch)) or _flag(launch, "config"))


def deepspeed_of(launch: Launch) -> ConfigFile | None:
    """None for a preset, and for JSON that is written in place."""
    recipe = recipe_of(launch)
    name = _flag(launch, "deepspeed") or (recipe.data.get("deepspeed") if recipe else None)
    return None if name in ZERO_PRESETS or str(name).lstrip().startswith("{") else ConfigFile.named(launch, name)


def _flag(launch: Launch, key: str) -> str | None:
    """The last value that it is given, if that is known."""
    words, name = launch.words, f"--{key}"
    for at in reversed(range(len(words))):
        written, equals, text = words[at].text.partition("=")
        if written == name and (equals or words[at + 1 :]):
            holder = words[at if equals else at + 1]
            return None if holder.unknowns else text if equals else holder.text
    return None
