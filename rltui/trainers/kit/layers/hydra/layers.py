"""A Hydra launch as layers. An edit changes the override if there is one, else the user's file, else adds one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rltui.launchfile.yaml import yamlfile
from rltui.trainers.config import Config, Origin
from rltui.trainers.hydra_style import apply_overrides, read_overrides, set_override, unset_override
from rltui.trainers.kit.layer import Layer
from rltui.trainers.kit.layers.hydra.composer import Composer
from rltui.trainers.kit.layers.hydra.refusals import refusals
from rltui.trainers.kit.layers.hydra.stock_configs import StockConfigs
from rltui.trainers.kit.layers.overrides import Overrides

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


def hydra_layers(composer: Composer, stock: StockConfigs) -> list[Layer]:
    files = ComposedFiles(composer, stock)
    return [files, _ValueOverrides(composer.launch, read_overrides(composer.launch), files.prefix_for, files)]


class ComposedFiles(Layer):
    """The stock files and the user's, as the defaults lists and the command's choices of groups compose them."""

    def __init__(self, composer: Composer, stock: StockConfigs) -> None:
        self.composer, self.stock, self.launch = composer, stock, composer.launch
        self.composed, self.value_overrides = composer.over(stock)

    @property
    def is_whole(self) -> bool:
        """False when a file wasn't read, so that any default may be wrong."""
        return not self.composed.missing and self.composed.unreadable is None

    def over(self, below: Config) -> Config:
        values = self.composed.values
        origins = {
            key: Origin(file, yamlfile.line_of(self.launch.files[file], name))
            for key, (file, name) in self.composed.written_at.items()
            if key in values
        }
        return Config({**below.values, **values} if below.values else values, {**below.origins, **origins})

    def change(self, key: str, value: object) -> Launch | None:
        launch = self.launch
        if key not in self.composed.written_at and launch.kind != "yaml":
            return None
        file, name = self.composed.written_at.get(key, (launch.path, key))
        return launch.with_text(file, yamlfile.set_key(launch.files[file], name, value))

    def remove(self, key: str) -> Launch | None:
        if key not in self.composed.written_at:
            return None
        file, name = self.composed.written_at[key]
        return self.launch.with_text(file, yamlfile.unset_key(self.launch.files[file], name))

    def prefix_for(self, key: str) -> str:
        composed = self.composed
        if key in composed.values or key in composed.groups:
            return ""
        # What the user overrides without a prefix is likely to be in the file that wasn't found.
        is_unseen = composed.missing and any(f"{key}.".startswith(f"{each.key}.") for each in self.composer.overrides)
        return "" if is_unseen else "+"


@dataclass(frozen=True)
class _ValueOverrides(Overrides):
    """It edits every override, but lays over the files only those that aren't a group's choice or Hydra's own."""

    files: ComposedFiles

    def over(self, below: Config) -> Config:
        return apply_overrides(below, self.files.value_overrides)

    def add(self, key: str, value: object) -> Launch | None:
        launch = unset_override(self.launch, key) if self._has_wrong_prefix(key, value) else self.launch
        return set_override(launch, key, value, self.prefix_for(key))

    def _has_wrong_prefix(self, key: str, value: object) -> bool:
        """Setting a refused key to the value that it has is how a fix asks for its prefix to be mended."""
        overrides = self.files.value_overrides
        same = [each for each in overrides if each.key == key and each.value == value]
        refused = refusals(self.files.composed.values, overrides) if same else ()
        return any(each.kind != "other" and each.key == key and each.override in same for each in refused)
