"""DeepSpeed's JSON, listed under `deepspeed.`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.launchfile.yaml import yamlfile
from rltui.trainers.config import Config, Unknown
from rltui.trainers.kit.layer import Defaults, Layer
from rltui.trainers.kit.layers.yaml_file import YamlFile

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

PREFIX = "deepspeed."
STAGE = f"{PREFIX}zero_optimization.stage"


class DeepSpeedFile(YamlFile):
    def written(self) -> Mapping[str, object]:
        return {PREFIX + key: value for key, value in self.file.leaves.items()}

    def place_of(self, key: str) -> str | None:
        return key.removeprefix(PREFIX) if key.startswith(PREFIX) else None

    def over(self, below: Config) -> Config:
        if self.file.readable:
            return super().over(below)
        return Defaults({STAGE: Unknown(f"in {self.file.name}")}).over(below)

    def change(self, key: str, value: object) -> Launch | None:
        return self.add(key, value)


@dataclass(frozen=True)
class InlineDeepSpeed(Layer):
    """For a launch that names no file: the `deepspeed` setting may hold the config itself."""

    def over(self, below: Config) -> Config:
        if not (inline := below.values.get("deepspeed")):
            return below
        values = yamlfile.flatten(inline, PREFIX) if isinstance(inline, dict) else {STAGE: Unknown("in deepspeed")}
        return Defaults(values).over(below)
