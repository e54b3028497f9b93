"""`--flag value` arguments, one of which names a YAML file that gives the others new defaults."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rltui.trainers.config import Config
from rltui.trainers.kit.layer import Layer, laid_over

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch
    from rltui.trainers.flag_style import FlagLine
    from rltui.trainers.kit.layers.yaml_file import ConfigFile


@dataclass(frozen=True)
class FlagsOverFile(Layer):
    """The file's keys are the flags' names, with no nesting. New keys go in the file."""

    line: FlagLine
    file: ConfigFile | None
    file_key: str = "config"
    ignored: Collection[str] = ()
    """Keys that have no effect here, though they may be written."""
    means_none: Callable[[str, object], bool] = lambda _key, _value: False

    @cached_property
    def given(self) -> Config:
        """All that is written in either place, the ignored keys too."""
        file, flags = self.file, self.line.given()
        written = {key: self._converted(key, value) for key, value in file.data.items()} if file else {}
        values = {**written, **flags.values}
        origins = {key: file.origin(key) for key in written if file} | dict(flags.origins)
        return Config({key: None if self.means_none(key, value) else value for key, value in values.items()}, origins)

    def over(self, below: Config) -> Config:
        values = {key: value for key, value in self.given.values.items() if key not in self.ignored}
        return laid_over(below, Config(values, {key: self.given.origins[key] for key in values}))

    def change(self, key: str, value: object) -> Launch | None:
        if key in self.ignored or not self.line.uses_of(key):
            return self.add(key, value) if key in self.given else None
        launch = self.line.with_value(key, value)
        # No flag says None, and without the flag the file's value would count.
        return (
            self.file.with_value(launch, key, None) if value is None and self.file and self.file.holds(key) else launch
        )

    def add(self, key: str, value: object) -> Launch | None:
        launch = self.line.launch
        if key in self.ignored:
            return None
        if self.file and (self.file.readable or launch.kind == "yaml") and key != self.file_key:
            return self.file.with_value(launch, key, value)
        return self.line.with_value(key, value)

    def remove(self, key: str) -> Launch | None:
        """From both places, so that the key gets the parser's default. An ignored key can be removed too."""
        if self.file and self.file.holds(key):
            return self.file.without(self.line.without(key), key)
        return self.line.without(key) if key in self.given else None

    def _converted(self, key: str, value: object) -> object:
        """argparse converts a default only if it is a string, which is why `1e-6` works."""
        flag = self.line.flags.by_key.get(key)
        if flag and isinstance(value, str) and flag.type != "other":
            with suppress(ValueError):
                return flag.convert(value)
        return value
