"""Which of ms-swift's programs a launch starts, and where its arguments are."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from rltui.launchfile.launchers import invocation

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

SWIFT, MEGATRON = "swift", "megatron"

_TRAINING = ("rlhf", "sft", "pt")
_SUBCOMMANDS = (*_TRAINING, "rollout", "infer", "deploy", "sample", "export", "eval", "app", "merge-lora", "web-ui")
_STOCK_SCRIPT = re.compile(r"(?:^|/)swift[./]cli[./](_megatron[./])?(\w+)(?:\.py)?$")
_IMPORTS_MAIN = re.compile(r"^\s*from swift[\w.]* import (?:\([^)]*?|[^\n(]*?)\b(megatron_)?(rlhf|sft)_main\b", re.M)
_CONFIG_SUFFIXES = (".yaml", ".yml", ".json")


class Command(NamedTuple):
    program: str = SWIFT
    subcommand: str = "rlhf"
    start: int = 0
    """The index of its first argument."""
    launcher: str | None = None
    """What starts its processes. None where it does so itself, by its environment."""
    sets_own_arguments: bool = False
    """Whether a script of the user's builds them in Python."""


def command_of(launch: Launch) -> Command | None:
    if launch.kind == "yaml":
        text = launch.files.get(launch.path, "")
        on_megatron = re.search(r"^(?:micro|global)_batch_size:", text, re.M)
        return Command(MEGATRON if on_megatron else SWIFT) if re.search(r"^rlhf_type:", text, re.M) else None
    if (started := invocation(launch.words)) is None:
        return None
    start = started.arguments_start
    if started.launcher in (SWIFT, MEGATRON):
        subcommand = started.target.replace("_", "-")
        return Command(started.launcher, subcommand, start) if subcommand in _SUBCOMMANDS else None
    if stock := _STOCK_SCRIPT.search(started.target):
        program = MEGATRON if stock[1] else SWIFT
        if stock[2] != "main":
            return Command(program, stock[2], start, started.launcher)
        return Command(program, launch.words[start].text, start + 1) if launch.words[start:] else None
    if not started.target.endswith(".py"):
        return None
    source = launch.attach(started.target).files.get(launch.resolve(started.target), "")
    if main := _IMPORTS_MAIN.search(source):
        is_stock = f"{main[2]}_main()" in source and "argv" not in source
        return Command(MEGATRON if main[1] else SWIFT, main[2], start, started.launcher, not is_stock)
    return None


def command_or_usual(launch: Launch) -> Command:
    """`--trainer` may name ms-swift for a command that doesn't show it."""
    started = invocation(launch.words)
    usual = Command(start=started.arguments_start, launcher=started.launcher) if started else None
    return command_of(launch) or usual or Command(start=min(1, len(launch.words)))


def leading_config(launch: Launch, command: Command) -> str | None:
    """The file that stands first among the arguments."""
    first = launch.words[command.start].text if launch.words[command.start :] else ""
    return first if first.endswith(_CONFIG_SUFFIXES) and not first.startswith("-") else None
