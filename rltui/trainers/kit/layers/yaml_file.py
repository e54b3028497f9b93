"""A YAML or JSON file of settings that the launch names."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rltui.findings import Finding, InputError
from rltui.launchfile.yaml import yamlfile
from rltui.trainers.config import Config, Origin
from rltui.trainers.kit.layer import Layer, laid_over

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch


@dataclass(frozen=True)
class ConfigFile:
    name: str
    """As the command names it."""
    path: str | None = None
    """Its key in `Launch.files`; None when it wasn't found."""
    text: str = ""

    @classmethod
    def named(cls, launch: Launch, name: object) -> ConfigFile | None:
        """Of the files that are attached already. None where `name` is no file's name."""
        if not isinstance(name, str) or not name:
            return None
        path = launch.resolve(name)
        return cls(name, path, launch.files[path]) if path in launch.files else cls(name)

    @classmethod
    def opened(cls, launch: Launch) -> ConfigFile:
        """The file of a launch that is nothing but a config."""
        return cls(posixpath.basename(launch.path), launch.path, launch.files.get(launch.path, ""))

    @cached_property
    def problem(self) -> str | None:
        """Why the trainer couldn't parse it."""
        try:
            data = yamlfile.load(self.text, self.name)
        except InputError as error:
            return str(error)
        return None if isinstance(data, dict) or self.path is None else f"{self.name} holds no `key: value` lines."

    @property
    def readable(self) -> bool:
        return self.path is not None and self.problem is None

    @cached_property
    def data(self) -> Mapping[str, Any]:
        return {str(key): value for key, value in yamlfile.load(self.text).items()} if self.readable else {}

    @cached_property
    def leaves(self) -> Mapping[str, object]:
        """By dotted key."""
        return yamlfile.flatten(self.data) if self.data else {}

    def holds(self, place: str) -> bool:
        return self.readable and place in yamlfile.key_lines(self.text)

    def origin(self, place: str) -> Origin:
        return Origin(self.path, yamlfile.line_of(self.text, place))

    def with_value(self, launch: Launch, place: str, value: object) -> Launch:
        return launch.with_text(self.path or "", yamlfile.set_key(self.text, place, value))

    def without(self, launch: Launch, place: str) -> Launch:
        return launch.with_text(self.path or "", yamlfile.unset_key(self.text, place))

    def findings(self, launch: Launch, key: str) -> Iterator[Finding]:
        """`key` is the setting that names the file."""
        if self.problem:
            title = f"{self.name} can't be parsed"
            yield Finding("config-unparsable", "error", "config", title, self.problem, (key,), self.path)
        elif self.path is None:
            cause = f"It isn't in {launch.cwd}, so what it sets is unknown. Start rltui where the job starts."
            yield Finding("config-missing", "warning", "config", f"Can't find {self.name}", cause, (key,))


@dataclass(frozen=True)
class YamlFile(Layer):
    """Its leaves by dotted key. Override `written` and `place_of` where the file spells keys in another way."""

    launch: Launch
    file: ConfigFile
    takes_new_keys: bool = True

    def written(self) -> Mapping[str, object]:
        return self.file.leaves

    def place_of(self, key: str) -> str | None:
        """Where a key is or would be in the file. None for one that it can't hold."""
        return key

    def over(self, below: Config) -> Config:
        values = self.written()
        return laid_over(below, Config(values, {key: self.file.origin(self.place_of(key) or key) for key in values}))

    def change(self, key: str, value: object) -> Launch | None:
        place = self._written_place(key)
        return self.file.with_value(self.launch, place, value) if place else None

    def add(self, key: str, value: object) -> Launch | None:
        place = self.place_of(key) if self.takes_new_keys and self.file.readable else None
        return self.file.with_value(self.launch, place, value) if place else None

    def remove(self, key: str) -> Launch | None:
        place = self._written_place(key)
        return self.file.without(self.launch, place) if place else None

    def _written_place(self, key: str) -> str | None:
        place = self.place_of(key)
        return place if place and self.file.holds(place) else None
