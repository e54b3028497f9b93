"""What `python`, `torchrun`, `accelerate launch`, `deepspeed` and a trainer's own command start."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rltui.launchfile.command import TrainerCommand, TrainerCommands, Word

PYTHON = re.compile(r"(?:.*/)?python[\d.]*")
PROGRAM_WORDS = 8
"""A command names its program within this many words."""
_RUNS_MODULE = re.compile(r"-m [a-z_]\w*(?:\.\w+){2,}")
_LAUNCHER_MODULES = {
    "torch.distributed.run": "torchrun",
    "torch.distributed.launch": "torchrun",
    "accelerate.commands.launch": "accelerate",
    "accelerate.commands.accelerate_cli": "accelerate",
    "deepspeed.launcher.runner": "deepspeed",
}
_SUBCOMMANDS = {"torchrun": "", "accelerate": "launch", "accelerate-launch": "", "deepspeed": ""}
_SWITCHES = re.compile(
    r"m|q|module|standalone|no_\w+|use_\w+|run_path|virtual_local_rank|cpu|multi_gpu|tpu|ipex|debug|quiet"
    r"|same_network|enable_cpu_affinity|downcast_bf16|dynamo_use_\w+|force_multi|save_pid|elastic_training"
    r"|bind_cores_to_rank"
)


@dataclass(frozen=True)
class Option:
    """A launcher's option. `Launch.with_value(index, start, text)` changes its value."""

    value: str | None
    """None for a switch."""
    index: int
    """The word that holds the value, or the switch itself."""
    start: int = 0


@dataclass(frozen=True)
class Invocation:
    launcher: str
    """`python`, `torchrun`, `accelerate`, `deepspeed`, or the name of a trainer's command."""
    target: str
    """The script's path, the module's name, or the subcommand of a trainer's command."""
    is_module: bool
    target_index: int
    options: Mapping[str, Option] = field(default_factory=dict)
    """By name without dashes and with underscores: `nproc_per_node`."""
    options_start: int = 1
    """New launcher options go after word `options_start - 1`."""

    @property
    def arguments_start(self) -> int:
        return self.target_index + 1


def invocation(words: Sequence[Word]) -> Invocation | None:
    """None when `Launch.words` starts no Python program."""
    return invocation_of(
        [word.text for word in words], tuple(word.command for word in words[:PROGRAM_WORDS] if word.command)
    )


def command_named(text: str, commands: TrainerCommands) -> TrainerCommand | None:
    name = text.rpartition("/")[2]
    return next((command for command in commands if name == command.name or text == command.module), None)


def either_name(commands: TrainerCommands) -> str:
    """More alternatives for a regular expression that lists programs."""
    return "".join(f"|{re.escape(command.name)}" for command in commands)


def invocation_of(texts: Sequence[str], commands: TrainerCommands = ()) -> Invocation | None:
    if not texts:
        return None
    name = texts[0].rpartition("/")[2]
    if name in _SUBCOMMANDS:
        return _launched(texts, name, _SUBCOMMANDS[name], 1)
    if command := command_named(name, commands):
        return _by_command(texts, command, 1)
    if name.endswith(".py"):
        return Invocation("python", texts[0], False, 0)
    if name in ("-m", "--module"):  # What is left of `uv run -m package`.
        return _python(texts, 0, commands)
    # An interpreter under another name, or in an unknown variable, still shows itself by what follows.
    is_python = name.startswith(("python", "$", "`")) or _RUNS_MODULE.fullmatch(" ".join(texts[1:3]))
    return _python(texts, 1, commands) if is_python else None


def _python(texts: Sequence[str], at: int, commands: TrainerCommands) -> Invocation | None:
    while at < len(texts) - 1 and texts[at].startswith("-"):
        if re.fullmatch(r"-[A-Za-z]*m|--module", texts[at]):
            module = texts[at + 1]
            if name := _LAUNCHER_MODULES.get(module):
                return _launched(texts, name, _SUBCOMMANDS[name], at + 2)
            if (command := command_named(module, commands)) and command.module == module:
                return _by_command(texts, command, at + 2)
            return Invocation("python", module, True, at + 1)
        if texts[at] in ("-c", "-"):
            return None
        at += 2 if texts[at] in ("-W", "-X") else 1
    if at >= len(texts) or texts[at].startswith("-"):
        return None
    if not (PYTHON.fullmatch(texts[0]) or texts[at].endswith(".py")):
        return None
    return Invocation("python", texts[at], False, at)


def _by_command(texts: Sequence[str], command: TrainerCommand, at: int) -> Invocation | None:
    if command.launches_with:
        return _launched(texts, command.name, command.launches_with, at)
    if at >= len(texts):
        return None
    if texts[at].startswith("-") or "=" in texts[at]:  # It has no subcommands, and so is its own target.
        return Invocation(command.name, texts[at - 1], at > 1, at - 1, options_start=at)
    return Invocation(command.name, texts[at], False, at, options_start=at + 1)


def _launched(texts: Sequence[str], name: str, subcommand: str, at: int) -> Invocation | None:
    if at < len(texts) and texts[at] == subcommand:
        at += 1
    elif subcommand and at == 1:
        return None
    options_start = at
    options: dict[str, Option] = {}
    while at < len(texts) and texts[at].startswith(("-", "$")) and not texts[at].endswith(".py") | _is_last(texts, at):
        at = _read_option(texts, at, options)
    if at >= len(texts):
        return None
    is_module = "m" in options or "module" in options
    return Invocation(name.removesuffix("-launch"), texts[at], is_module, at, options, options_start)


def _is_last(texts: Sequence[str], at: int) -> bool:
    """Whether an unknown word stands for the script, since no other follows."""
    return texts[at].startswith("$") and not any(
        text.endswith(".py") or text in ("-m", "--module") for text in texts[at:]
    )


def _read_option(texts: Sequence[str], at: int, options: dict[str, Option]) -> int:
    if texts[at] == "--" or texts[at].startswith("$"):
        return at + 1
    flag, equals, value = texts[at].partition("=")
    name = flag.lstrip("-").replace("-", "_")
    following = texts[at + 1] if at + 1 < len(texts) else "--"
    if equals:
        options[name] = Option(value, at, len(flag) + 1)
    elif _SWITCHES.fullmatch(name) or following.startswith("--") or following.endswith(".py"):
        options[name] = Option(None, at)
    else:
        options[name] = Option(following, at + 1)
        return at + 2
    return at + 1
