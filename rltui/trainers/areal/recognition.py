"""Whether a launch is AReaL's RL, and which script and config it names."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_LAUNCHER = re.compile(r"areal[./](?:infra[./])?launcher[./](local|ray|slurm)(?:\.py)?$")
_IMPORT = re.compile(r"^\s*(?:from|import) areal\b", re.MULTILINE)
_RL_CLASS = re.compile(r"PPOTrainer|(?:GRPO|PPO)Config")
_PLACEMENT = re.compile(r"\+*(?:allocation_mode|rollout\.backend)=['\"]?(?:sglang|vllm)[:\[]")


class Command(NamedTuple):
    script: str | None = None
    config: str | None = None
    """Both are absolute."""
    launcher: str | None = None
    """`local`, `ray` or `slurm`, where AReaL's launcher starts the script once for each GPU."""


def command_of(launch: Launch) -> Command:
    if launch.kind == "yaml":
        return Command(config=launch.path)
    if (started := invocation(launch.words)) is None:
        return Command()
    arguments = [word.text for word in launch.words[started.arguments_start :]]
    configs = [after for before, after in pairwise(arguments) if before == "--config"]
    configs += [text.removeprefix("--config=") for text in arguments if text.startswith("--config=")]
    script = f"{started.target.replace('.', '/')}.py" if started.is_module else started.target
    if launcher := _LAUNCHER.search(started.target):
        script = next((text for text in arguments[:1] if text.endswith(".py")), "")
    return Command(
        launch.resolve(script) if script else None,
        launch.resolve(configs[-1]) if configs else None,
        launcher[1] if launcher else None,
    )


def text_of(launch: Launch, path: str | None) -> str:
    """Empty where it can't be read."""
    return launch.attach(path).files.get(path, "") if path else ""


def bid(launch: Launch) -> Bid:
    command = command_of(launch)
    if command.config is None and command.launcher is None:
        return Bid.NONE
    script, config = text_of(launch, command.script), text_of(launch, command.config)
    generates = "trial_name:" in config and all(re.search(rf"(?m)^{key}:", config) for key in ("gconfig", "actor"))
    if command.launcher or _IMPORT.search(script):
        is_rl = generates or _RL_CLASS.search(script) or not (script or config)
        return Bid.ENTRY if is_rl else Bid.NONE
    return Bid.KEYS if generates or any(_PLACEMENT.match(word.text) for word in launch.words) else Bid.NONE
