"""Where a NeMo-RL launch writes its settings: a config with its parents, then overrides."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rltui.findings import InputError
from rltui.launchfile.launch import Launch
from rltui.launchfile.yaml import yamlfile
from rltui.trainers.config import Config, Origin
from rltui.trainers.hydra_style import read_overrides
from rltui.trainers.interpolation import Resolvers
from rltui.trainers.kit.layer import Layer
from rltui.trainers.kit.layers.overrides import Overrides
from rltui.trainers.kit.settings import Settings
from rltui.trainers.nemo_rl.composition import attach_configs, compose, is_stock
from rltui.trainers.nemo_rl.datasets import prompt_files
from rltui.trainers.nemo_rl.stock import TABLE, NemoRelease, bundled
from rltui.trainers.source import load_table


def _product(left: Any, right: Any) -> object:
    if not isinstance(left, int | float) or not isinstance(right, int | float) or abs(left) > 2**64:
        raise TypeError(left, right)
    return left * right


RESOLVERS: Resolvers = {"mul": _product, "div": lambda left, right: left / right, "max": max}


def layers(launch: Launch, release: NemoRelease) -> list[Layer]:
    files = ConfigFiles(launch, release)
    return [files, Overrides(launch, read_overrides(launch), files.prefix_for)]


def attach_files(launch: Launch) -> Launch:
    launch, newest = attach_configs(launch), bundled(load_table(TABLE).releases[-1])
    for places in prompt_files(launch, Settings.of(layers(launch, newest), launch.known_exports, RESOLVERS)):
        for path in places:
            launch = launch if path in launch.files else launch.attach(path)
            if path in launch.files:
                break
    return launch


class ConfigFiles(Layer):
    """NeMo-RL's own files are read and never changed."""

    def __init__(self, launch: Launch, release: NemoRelease) -> None:
        self.launch, self.release = launch, release
        self.written = compose(launch, release)

    def over(self, below: Config) -> Config:
        written = self.written
        own = {path for path in set(written.files.values()) if not self._is_left_alone(path)}
        origins = {
            key: Origin(path, yamlfile.line_of(self.launch.files[path], key))
            for key, path in written.files.items()
            if path in own and key in written.values
        }
        return Config(written.values, origins)

    def add(self, key: str, value: object) -> Launch | None:
        """Even an inherited value is set in the first file, so that a parent stays as its other children expect."""
        launch, top = self.launch, self.written.top
        # A pasted command or a log is only ever added to.
        if top is None or top not in launch.files or launch.kind not in ("script", "yaml") or self._is_left_alone(top):
            return None
        return launch.with_text(top, yamlfile.set_key(launch.files[top], key, value))

    def remove(self, key: str) -> Launch | None:
        if (path := self.written.files.get(key)) is None:
            return None
        if self._is_left_alone(path):
            name = path.rpartition("/")[2]
            raise InputError(f"{key} comes from NeMo-RL's own {name}. Give it another value instead.")
        return self.launch.with_text(path, yamlfile.unset_key(self.launch.files[path], key))

    def prefix_for(self, key: str) -> str:
        if "strict-overrides" not in self.release.traits:
            return ""
        if self.written.top is None or any(gap.kind in ("missing", "unreadable") for gap in self.written.gaps):
            return "++"
        return "" if has_key(self.written.values, key) else "+"

    def _is_left_alone(self, path: str) -> bool:
        return path != self.launch.path and is_stock(path, self.release)


def has_key(values: Mapping[str, object], key: str) -> bool:
    """As a leaf, a section, or something inside a list."""
    if key in values or yamlfile.keys_inside(values, key):
        return True
    return any(isinstance(value, list) and key.startswith(f"{name}.") for name, value in values.items())
