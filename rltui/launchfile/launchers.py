"""What `python`, `torchrun`, `accelerate launch`, `deepspeed`, `colossalai run` and `trl` start."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rltui.launchfile.command import Word

PYTHON = re.compile(r"(?:.*/)?python[\d.]*")
_RUNS_MODULE = re.compile(r"-m [a-z_]\w*(?:\.\w+){2,}")
_LAUNCHER_MODULES = {
    "torch.distributed.run": "torchrun",
    "torch.distributed.launch": "torchrun",
    "accelerate.commands.launch": "accelerate",
    "accelerate.commands.accelerate_cli": "accelerate",
    "deepspeed.launcher.runner": "deepspeed",
    "trl.cli": "trl",
}
_SUBCOMMANDS = {"torchrun": "", "accelerate": "launch", "accelerate-launch": "", "deepspeed": "", "colossalai": "run"}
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
    """`python`, `torchrun`, `accelerate`, `deepspeed`, `colossalai` or `trl`."""
    target: str
    """The script's path, the module's name, or trl's subcommand."""
    is_module: bool
    target_index: int
    options: Mapping[str, Option] = field(default_factory=dict)
    """By name without dashes and with underscores: `nproc_per_node`. trl takes its own among the arguments."""
    options_start: int = 1
    """New launcher options go after word `options_start - 1`."""

    @property
    def arguments_start(self) -> int:
        return self.target_index + 1


def invocation(words: Sequence[Word]) -> Invocation | None:
    """None when `Launch.words` starts no Python program."""
    return invocation_of([word.text for word in words])


def invocation_of(texts: Sequence[str]) -> Invocation | None:
    if not texts:
        return None
    name = texts[0].rpartition("/")[2]
    if name == "trl" or name in _SUBCOMMANDS:
        return _launched(texts, name, 1)
    if name.endswith(".py"):
        return Invocation("python", texts[0], False, 0)
    if name in ("-m", "--module"):  # What is left of `uv run -m package`.
        return _python(texts, 0)
    # An interpreter under another name, or in an unknown variable, still shows itself by what follows.
    is_python = name.startswith(("python", "$", "`")) or _RUNS_MODULE.fullmatch(" ".join(texts[1:3]))
    return _python(texts, 1) if is_python else None


def _python(texts: Sequence[str], at: int) -> Invocation | None:
    while at < len(texts) - 1 and texts[at].startswith("-"):
        if re.fullmatch(r"-[A-Za-z]*m|--module", texts[at]):
            module = texts[at + 1]
            if module in _LAUNCHER_MODULES:
                return _launched(texts, _LAUNCHER_MODULES[module], at + 2)
            return Invocation("python", module, True, at + 1)
        if texts[at] in ("-c", "-"):
            return None
        at += 2 if texts[at] in ("-W", "-X") else 1
    if at >= len(texts) or texts[at].startswith("-"):
        return None
    if not (PYTHON.fullmatch(texts[0]) or texts[at].endswith(".py")):
        return None
    return Invocation("python", texts[at], False, at)


def _launched(texts: Sequence[str], name: str, at: int) -> Invocation | None:
    if name == "trl":
        return Invocation("trl", texts[at], False, at, options_start=at + 1) if at < len(texts) else None
    if at < len(texts) and texts[at] == _SUBCOMMANDS[name]:
        at += 1
    elif _SUBCOMMANDS[name] and at == 1:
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
