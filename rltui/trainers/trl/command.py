"""What a launch starts, and which files configure it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rltui.findings import InputError
from rltui.launchfile import yamlfile
from rltui.launchfile.launchers import Invocation, invocation
from rltui.trainers.trl.script import Script, read_script

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_STOCK_SCRIPT = re.compile(r"(?:^|[/.])trl[/.]scripts[/.](grpo|rloo)(?:\.py)?$")


@dataclass(frozen=True)
class ConfigFile:
    name: str
    """As the command names it."""
    path: str | None = None
    """Its key in `Launch.files`; None when it wasn't found."""
    text: str = ""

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


@dataclass(frozen=True)
class Command:
    launch: Launch

    @cached_property
    def call(self) -> Invocation | None:
        return invocation(self.launch.words)

    @property
    def launcher(self) -> str:
        """`yaml` for a recipe that was opened by itself."""
        return "yaml" if self.launch.kind == "yaml" else self.call.launcher if self.call else "python"

    @property
    def target(self) -> str:
        return self.call.target if self.call else ""

    @property
    def arguments_start(self) -> int:
        return self.call.arguments_start if self.call else len(self.launch.words)

    @property
    def stock_algorithm(self) -> str | None:
        """Set when it starts one of the scripts inside TRL's package."""
        if self.launcher == "trl":
            return self.target if self.target in ("grpo", "rloo") else None
        return match[1] if (match := _STOCK_SCRIPT.search(self.target)) else None

    @property
    def script_name(self) -> str | None:
        if self.call is None or self.launcher == "trl":
            return None
        return f"{self.target.replace('.', '/')}.py" if self.call.is_module else self.target

    @cached_property
    def script_path(self) -> str | None:
        return self.locate(self.script_name) if self.script_name else None

    @cached_property
    def script(self) -> Script | None:
        return read_script(self.launch.files[self.script_path]) if self.script_path else None

    @cached_property
    def recipe(self) -> ConfigFile | None:
        if self.launch.kind == "yaml":
            path = self.launch.path
            return ConfigFile(posixpath.basename(path), path, self.launch.files.get(path, ""))
        return self.file(self.argument("config"))

    @cached_property
    def accelerate(self) -> ConfigFile | None:
        """The file that is named; for the `trl` command its name may be one of TRL's own presets."""
        if self.launcher in ("trl", "yaml"):
            return self.file(self.setting("accelerate_config") or self.setting("config_file"))
        return self.file(self.option("config_file")) if self.launcher == "accelerate" else None

    @cached_property
    def deepspeed(self) -> ConfigFile | None:
        fixed = self.script.settings.get("deepspeed") if self.script else None
        section = self.accelerate.data.get("deepspeed_config") if self.accelerate else None
        names = (
            fixed.value if fixed else None,
            self.setting("deepspeed"),
            self.option("deepspeed_config_file"),
            section.get("deepspeed_config_file") if isinstance(section, dict) else None,
        )
        name = next(filter(None, names), None)
        return self.file(name) if isinstance(name, str) and not name.startswith("{") else None

    def option(self, name: str) -> str | None:
        return option.value if self.call and (option := self.call.options.get(name)) else None

    def argument(self, name: str) -> str | None:
        texts = [word.text for word in self.launch.words[self.arguments_start :]]
        found = None
        for index, text in enumerate(texts):
            flag, equals, value = text.partition("=")
            if flag.replace("-", "_") == f"__{name}":
                found = value if equals else next(iter(texts[index + 1 : index + 2]), None)
        return found

    def setting(self, name: str) -> object:
        return self.argument(name) or (self.recipe.data.get(name) if self.recipe else None)

    def file(self, name: object) -> ConfigFile | None:
        if not isinstance(name, str) or not name:
            return None
        path = self.locate(name)
        return ConfigFile(name, path, self.launch.files[path] if path else "")

    def locate(self, name: str) -> str | None:
        path = self.launch.resolve(name)
        return path if path in self.launch.files else None

    def attaching(self, name: str | None) -> Command:
        return self if name is None or self.locate(name) else Command(self.launch.attach(name))


def with_files(launch: Launch) -> Launch:
    command = Command(launch)
    command = command.attaching(command.script_name)
    command = command.attaching(command.recipe.name if command.recipe else None)
    command = command.attaching(command.accelerate.name if command.accelerate else None)
    return command.attaching(command.deepspeed.name if command.deepspeed else None).launch
