"""Changes a setting in the place that wins."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.findings import InputError
from rltui.launchfile import yamlfile
from rltui.trainers.launcher_options import with_option
from rltui.trainers.trl.command import Command, ConfigFile, with_files
from rltui.trainers.trl.processes import ACCELERATE_KEYS, LAUNCHER_KEYS, MODE_SWITCHES
from rltui.trainers.trl.release import TrlRelease
from rltui.trainers.trl.script import with_setting, without_setting
from rltui.trainers.trl.settings import RENAMED, arguments_reach_launcher, flag_line

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_FILE_KEYS = ("config", "config_file", "accelerate_config", "deepspeed", "deepspeed_config_file")


def edit(command: Command, release: TrlRelease, key: str, value: object) -> Launch:
    if key in release.forced:
        raise InputError(f"{release.title}'s script sets {key} itself, whatever it is told. Change it in that script.")
    if place := _file_place(command, key):
        return _in_file(command, *place, value)
    if _is_launcher_key(release, key):
        return _edit_launcher(command, release, key, value)
    key = _name_in_use(command, release, key)
    script = command.script
    setting = script.settings.get(key) if script else None
    if setting and setting.follows in release.flags.by_key:
        key = setting.follows or key
    elif script and command.script_path and (setting or (key in release.fields and not release.parses_config)):
        text = with_setting(command.launch.files[command.script_path], script, key, value)
        return command.launch.with_text(command.script_path, text)
    launch = _edit_argument(command, release, key, value)
    return with_files(launch) if key in _FILE_KEYS else launch


def unset(command: Command, release: TrlRelease, key: str) -> Launch:
    launch, script = command.launch, command.script
    if place := _file_place(command, key):
        return _without_in_file(launch, *place)
    if _is_launcher_key(release, key):
        if command.call and key in command.call.options:
            return with_option(launch, command.call, key, None)
        if command.accelerate and command.accelerate.readable and key in ACCELERATE_KEYS:
            launch = _without_in_file(launch, command.accelerate, ACCELERATE_KEYS[key])
        if not arguments_reach_launcher(release):
            return launch
    if script and command.script_path and key in script.settings and key not in release.flags.by_key:
        return launch.with_text(command.script_path, without_setting(launch.files[command.script_path], script, key))
    if command.recipe and key in command.recipe.data:
        launch = _without_in_file(launch, command.recipe, key)
    return flag_line(Command(launch), release).without(key)


def _is_launcher_key(release: TrlRelease, key: str) -> bool:
    return key in LAUNCHER_KEYS.get(release.launcher, ()) and key not in release.arguments


def _file_place(command: Command, key: str) -> tuple[ConfigFile, str] | None:
    """For keys that only DeepSpeed's JSON or accelerate's YAML can hold."""
    section, dot, rest = key.partition(".")
    if not dot or section not in ("deepspeed", "deepspeed_config"):
        return None
    if section == "deepspeed" and command.recipe and isinstance(command.recipe.data.get(section), dict):
        return command.recipe, key
    file, place = (command.deepspeed, rest) if section == "deepspeed" else (command.accelerate, key)
    if file is None or not file.readable:
        raise InputError(f"The launch names no readable file that could hold {key}.")
    return file, place


def _name_in_use(command: Command, release: TrlRelease, key: str) -> str:
    """A release that takes two names for one setting is edited under the name that the user wrote."""
    for pair in RENAMED.items():
        if key in pair and all(name in release.defaults for name in pair):
            line, recipe = flag_line(command, release), command.recipe.data if command.recipe else {}
            return next((name for name in (key, *pair) if line.uses_of(name) or name in recipe), key)
    return key


def _edit_argument(command: Command, release: TrlRelease, key: str, value: object) -> Launch:
    line, recipe = flag_line(command, release), command.recipe
    if recipe and (recipe.readable or command.launcher == "yaml") and not line.uses_of(key) and key != "config":
        return _in_file(command, recipe, key, value)
    if value is None and recipe and key in recipe.data:
        return _in_file(Command(line.without(key)), recipe, key, None)
    return line.with_value(key, value)


def _edit_launcher(command: Command, release: TrlRelease, key: str, value: object) -> Launch:
    launch, call, file = command.launch, command.call, command.accelerate
    if release.launcher == "trl" and not release.has("cli_forwards"):
        raise InputError(f"In {release.label} `trl {command.target}` ignores {key}. Use `accelerate launch`.")
    if call and key in call.options:
        return with_option(launch, call, key, value)
    among_arguments = arguments_reach_launcher(release)
    if among_arguments and (command.setting(key) is not None or not (file and file.readable)):
        return _edit_argument(command, release, key, value)
    if file and file.readable and key in ACCELERATE_KEYS:
        return _in_file(command, file, ACCELERATE_KEYS[key], value)
    if key == "distributed_type":
        switch = next((switch for switch, mode in MODE_SWITCHES.items() if mode == value), None)
        if switch is None:
            raise InputError(
                "Only accelerate's config file can set that distributed_type. Pass one with --config_file."
            )
        key, value = switch, True
    return with_option(launch, call, key, value) if call else launch


def _in_file(command: Command, file: ConfigFile, place: str, value: object) -> Launch:
    return command.launch.with_text(file.path or "", yamlfile.set_key(file.text, place, value))


def _without_in_file(launch: Launch, file: ConfigFile, place: str) -> Launch:
    return launch.with_text(file.path or "", yamlfile.unset_key(file.text, place))
