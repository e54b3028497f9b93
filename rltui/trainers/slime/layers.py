"""Where a launch writes its settings: its flags, and two YAML files that may override any of them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from rltui.launchfile.launch import Launch
from rltui.trainers.config import Config, Unknown
from rltui.trainers.flag_style import FlagLine, flag_names, parse_flags
from rltui.trainers.flags import Flags
from rltui.trainers.kit.layer import Defaults, Layer
from rltui.trainers.kit.layers.flags import CommandFlags
from rltui.trainers.slime.flags import GPUS, GROUP, TENSOR, UPDATE_COUNT, UPDATE_SIZE
from rltui.trainers.slime.releases import SlimeRelease, arguments_start

FILE_KEYS = ("custom_config_path", "megatron_config_path")
_YAML_KEY = re.compile(r"""^[^#\n]*?(\w+)["']?:""", re.MULTILINE)


def layers(launch: Launch, release: SlimeRelease) -> list[Layer]:
    command = CommandFlags(launch, arguments_start(launch), release.flags)
    return [Defaults(release.flags.defaults), command, _Unread(command.line)]


def attach_files(launch: Launch) -> Launch:
    start = arguments_start(launch)
    if not any(name.replace("-", "_").endswith(FILE_KEYS) for name in flag_names(launch, start)):
        return launch  # Most launches name neither file, and parsing all their flags takes a tenth of an edit.
    for path in _files(parse_flags(launch, start, Flags(()))):
        launch = launch.attach(path)
    return launch


def unread_words(line: FlagLine) -> Unknown | None:
    """An expansion that stands where flags do, such as an array that a program fills."""
    loose = [line.launch.words[index] for index in line.strays]
    loose += [word for use in line.uses if use.flag is None for word in use.values[1:]]
    return next((Unknown(word.text, tuple(word.unknowns)) for word in loose if word.unknowns), None)


def _files(line: FlagLine) -> list[str]:
    return [value for use in line.uses if use.key in FILE_KEYS and isinstance(value := use.value, str)]


@dataclass(frozen=True)
class _Unread(Layer):
    """Makes unknown what the files override, and the main sizes that unread words may hold."""

    line: FlagLine

    def over(self, below: Config) -> Config:
        launch, unknown = self.line.launch, {}
        if unread := unread_words(self.line):
            sizes = (GPUS, TENSOR, GROUP, *(() if UPDATE_COUNT in below.origins else (UPDATE_SIZE,)))
            unknown = {key: unread for key in sizes if key not in below.origins}
        for path in _files(self.line):
            keys = _YAML_KEY.findall(launch.files.get(launch.resolve(path), ""))
            unknown |= {key: Unknown(f"set in {path}") for key in keys if key in below}
        return Config({**below.values, **unknown}, below.origins) if unknown else below
