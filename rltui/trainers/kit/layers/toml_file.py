"""A TOML file of settings that the launch names. Any layer that takes a `ConfigFile` takes one."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rltui.findings import InputError
from rltui.launchfile import tomlfile
from rltui.trainers.config import Origin
from rltui.trainers.kit.layers.yaml_file import ConfigFile

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


class TomlFile(ConfigFile):
    @cached_property
    def problem(self) -> str | None:
        try:
            tomlfile.load(self.text)
        except InputError as error:
            return str(error)
        return None

    @cached_property
    def data(self) -> Mapping[str, Any]:
        return tomlfile.load(self.text) if self.readable else {}

    @cached_property
    def leaves(self) -> Mapping[str, object]:
        return tomlfile.flatten(self.data)

    def holds(self, place: str) -> bool:
        return self.readable and tomlfile.holds(self.text, place)

    def origin(self, place: str) -> Origin:
        return Origin(self.path, tomlfile.line_of(self.text, place))

    def with_value(self, launch: Launch, place: str, value: object) -> Launch:
        return launch.with_text(self.path or "", tomlfile.set_key(self.text, place, value))

    def without(self, launch: Launch, place: str) -> Launch:
        return launch.with_text(self.path or "", tomlfile.unset_key(self.text, place))
