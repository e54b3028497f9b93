"""Finds the command inside `srun`, `docker run`, `uv run`, `ray job submit`, `nohup` and the like."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rltui.launchfile.command import TrainerCommands
from rltui.launchfile.launchers import invocation_of
from rltui.launchfile.shell.text import Text

SHELLS = ("bash", "sh", "zsh", "dash")
CONTAINERS = ("docker", "podman", "apptainer", "singularity", "enroot", "shifter")
_PREFIXES = ("env", "nohup", "time", "timeout", "nice", "ionice", "stdbuf", "setsid", "sudo", "taskset", "numactl")
_WRAPPERS = {
    **dict.fromkeys((*_PREFIXES, "unbuffer", "srun", "salloc", "mpirun", "mpiexec", "shifter"), ""),
    **dict.fromkeys(("docker", "podman", "apptainer", "singularity"), "run|exec"),
    **dict.fromkeys(("uv", "conda", "mamba", "micromamba", "poetry", "pixi", "pdm"), "run"),
    "enroot": "start",
    "nsys": "profile",
    "ray": "submit",
}
_NAMES_SOMETHING = re.compile(r"-[nJp]|--(?:name|job-name|python|with|extra|group|package|partition|container-name)")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")


@dataclass(frozen=True)
class Wrapper:
    name: str
    options: Sequence[Text]
    command: list[Text]

    def values(self, *names: str) -> list[Text]:
        return option_values(self.options, *names)

    def value(self, *names: str) -> str | None:
        return next((value.text for value in reversed(self.values(*names)) if not value.gaps), None)

    def has(self, name: str) -> bool:
        return any(option.text.startswith(name) for option in self.options)

    def environment(self) -> dict[str, Text]:
        """The variables that it sets for its command."""
        if self.name == "ray":
            return _runtime_variables(self.value("--runtime-env-json") or "")
        settings = self.options if self.name in ("env", "sudo") else self.values("-e", "--env")
        return {
            match[0][:-1]: setting.slice(match.end(), len(setting.text))
            for setting in settings
            if (match := _VARIABLE.match(setting.text))
        }


def option_values(words: Sequence[Text], *names: str) -> list[Text]:
    found = []
    for at, word in enumerate(words):
        name, equals, _ = word.text.partition("=")
        if name in names and equals:
            found.append(word.slice(len(name) + 1, len(word.text)))
        elif name in names:
            found += words[at + 1 : at + 2]
    return found


def _runtime_variables(runtime_env: str) -> dict[str, Text]:
    try:
        return {name: Text(str(value)) for name, value in json.loads(runtime_env)["env_vars"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def program_name(text: str) -> str:
    return text.rpartition("/")[2]


def _command_start(texts: Sequence[str]) -> int | None:
    """Just past a wrapper's name and subcommand; None when it is no wrapper."""
    subcommands = _WRAPPERS.get(program_name(texts[0]))
    if not subcommands:
        return None if subcommands is None else 1
    return next((at + 1 for at, text in enumerate(texts[:6]) if re.fullmatch(subcommands, text)), None)


def unwrap(words: list[Text], commands: TrainerCommands) -> Wrapper | None:
    """Wrappers have too many options to list, so the command is told by how it begins."""
    name = program_name(words[0].text)
    if name not in _WRAPPERS:
        return None
    texts = [word.text for word in words]
    start = _command_start(texts)
    if start is None:
        return None
    for at in range(start, min(len(texts), 400)):
        if texts[at] == "--" and at + 1 < len(texts):
            return Wrapper(name, words[start:at], words[at + 1 :])
        if not _NAMES_SOMETHING.fullmatch(texts[at - 1]) and _begins_command(texts[at : at + 200], name, commands):
            return Wrapper(name, words[start:at], words[at:])
    return None


def _begins_command(texts: Sequence[str], wrapper: str, commands: TrainerCommands) -> bool:
    if texts[0].startswith("-") or _VARIABLE.match(texts[0]):
        return wrapper == "uv" and texts[0] in ("-m", "--module")
    is_script = program_name(texts[0]) in SHELLS or texts[0].endswith(".sh")
    return is_script or _command_start(texts) is not None or invocation_of(texts, commands) is not None
