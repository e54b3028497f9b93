"""How each trainer is started, from the `metrics.yaml` in its folder. docs/rules.md describes the fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rltui.findings import InputError
from rltui.launchfile.command import TrainerCommand, TrainerCommands
from rltui.launchfile.trainer_programs import EntryProgram, TrainerPrograms
from rltui.trainers.folders import BUNDLED, trainer_folders

_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class LaunchData:
    launch: tuple[str, ...]
    packages: tuple[str, ...]
    commands: TrainerCommands
    printed_config: str | None
    config_line: str | None
    entry: EntryProgram | None

    @classmethod
    def of(cls, folder: Path, fields: Mapping[str, Any]) -> LaunchData:
        """Raises ValueError, with the rest of a sentence that begins "The file"."""
        program, frame, printed, line = (
            _text(fields, name) for name in ("program", "program_frame", "printed_config", "config_line")
        )
        try:
            in_traceback = re.compile(rf'File\s+"[^"\n]*?/({frame})"') if frame else None
        except re.error as error:
            raise ValueError(f"has a bad regular expression in program_frame: {error.msg}") from error
        family = fields.get("trainers")
        signs = tuple(sign for name in family for sign in _texts(family, name)) if isinstance(family, dict) else ()
        entry = (
            EntryProgram(str(folder), tuple(program.split()), signs, in_traceback, printed, line) if program else None
        )
        commands = tuple(map(_command, _items(fields, "commands")))
        return cls(_texts(fields, "launch"), _texts(fields, "packages"), commands, printed, line, entry)


@cache
def trainer_programs() -> TrainerPrograms:
    """What `launchfile` is given."""
    return TrainerPrograms(tuple(command for each in _stating("commands") for command in each.commands), _entries)


def launch_signs() -> list[str]:
    """Text in the commands that start trainers."""
    return [sign for each in _stating("launch") for sign in each.launch]


def trainer_packages() -> list[str]:
    return [package for each in _stating("packages") for package in each.packages]


def _entries() -> list[EntryProgram]:
    return [each.entry for each in _stating("program") if each.entry]


@cache
def _stating(name: str) -> list[LaunchData]:
    """Bundled trainers first. Only the files that have the field are parsed, since `plan` waits for this."""
    from rltui.launchfile.yaml import yamlfile

    found = []
    for folder in sorted(trainer_folders(), key=lambda folder: folder.parent != BUNDLED):
        path = folder / "metrics.yaml"
        with suppress(OSError, ValueError, InputError):  # `tail` says what is wrong with a plug-in's file.
            text = path.read_text(encoding="utf-8") if path.is_file() else ""
            if re.search(rf"{name}\W?:", text) and isinstance(fields := yamlfile.load(text, path.name), dict):
                found.append(LaunchData.of(folder, fields))
    return found


def _items(fields: Mapping[str, Any], name: str) -> list[Any]:
    value = fields.get(name)
    return value if isinstance(value, list) else [] if value is None else [value]


def _texts(fields: Mapping[str, Any], name: str) -> tuple[str, ...]:
    if not all(isinstance(value, str) and value.strip() for value in _items(fields, name)):
        raise ValueError(f"needs text, or a list of texts, for {name}. Put it in quotes")
    return tuple(_items(fields, name))


def _text(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name) or ""
    if not isinstance(value, str):
        raise ValueError(f"needs text for {name}. Put it in quotes")
    return value if value.strip() else None


def _command(fields: object) -> TrainerCommand:
    if not isinstance(fields, dict) or "name" not in fields or not fields.keys() <= set(TrainerCommand._fields):
        raise ValueError("needs a name for each of its commands, and may give a module or launches_with")
    if not all(isinstance(value, str) and _NAME.fullmatch(value) for value in fields.values()):
        raise ValueError("needs a single word in each field of its commands")
    return TrainerCommand(**fields)
