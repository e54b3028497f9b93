"""Notes where a log states its command and its settings, and the versions that it names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rltui.diagnosis.matching.log_format import LogFormat
from rltui.logs import syntax
from rltui.logs.line import as_shown
from rltui.logs.prefilter import Trigger

_LAUNCHERS = ("python", "torchrun", "accelerate ", "deepspeed ", "uv run", "ray job ", "srun ")
_RAY_ENTRYPOINT = "Running entrypoint for job "
_COMMAND = re.compile(
    r"(?:\+{1,9} (?!echo |export |\w+=\S*$|\[|cd |source |cat |cp |mkdir |tee |pkill )"
    rf"|{_RAY_ENTRYPOINT}\S+: )(?P<command>\S.*)"
)
_OVERRIDES = re.compile(rf"(?:{syntax.HYDRA_FAILED}|^Overrides): \[")
_VERSIONS = {
    "nccl": ("NCCL version ", r"NCCL version (\d[\d.]*\d)"),
    "vllm": ("LLM engine (v", r"LLM engine \(v(\d[^)\s]*)\)"),
    "transformers": ('"transformers_version": ', r'"transformers_version": "(\d[^"]*)"'),
    "deepspeed": ("DeepSpeed info: version=", r"DeepSpeed info: version=(\d[^,\s]*)"),
    "wandb": ("with wandb version ", r"with wandb version (\d\S*)"),
}


class LaunchLines:
    def __init__(self, log_formats: Sequence[LogFormat]) -> None:
        self._signs = [sign for each in log_formats for sign in each.launch]
        self._configs = tuple(each.printed_config for each in log_formats if each.printed_config)
        self._config_lines = tuple(each.config_line for each in log_formats if each.config_line)
        programs = (*_LAUNCHERS, *(f"{name} " for each in log_formats for name in each.commands))
        texts = (_RAY_ENTRYPOINT, "with overrides: [", "Overrides: [", *self._configs, *self._config_lines)
        self.triggers = (
            Trigger(b"+ ", rf"\+ (?:\S{{0,30}}/)?(?:{'|'.join(map(re.escape, programs))})".encode()),
            *(Trigger(text.encode()) for text in (*texts, *(literal for literal, _ in _VERSIONS.values()))),
        )
        self.positions: dict[str, int] = {}
        """Of the last `command`, and of the last `overrides`, `config` and `config_line` since."""
        self.versions: dict[str, str] = {}

    def note(self, data: bytes, position: int) -> bool:
        """Whether the line launches a trainer."""
        text = as_shown(data).text
        if traced := _COMMAND.match(text):
            launches = any(sign in traced["command"] for sign in self._signs)
            if launches:
                self.positions = {"command": position}
            return launches
        if _OVERRIDES.search(text):
            self.positions["overrides"] = position
        elif text.startswith(self._configs):
            self.positions["config"] = position
        elif text.startswith(self._config_lines):
            self.positions["config_line"] = position
        for name, (literal, pattern) in _VERSIONS.items():
            if literal in text and (version := re.search(pattern, text)):
                self.versions[name] = version[1]
        return False
