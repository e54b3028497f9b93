"""What a launch starts, which files configure it, and whether it is TRL's or X-R1's."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import Invocation, invocation
from rltui.trainers.flag_style import flag_names
from rltui.trainers.kit.layers.yaml_file import ConfigFile
from rltui.trainers.kit.trainer import Bid
from rltui.trainers.trl.script import PythonScript, read_script

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

FILE_KEYS = ("config", "config_file", "accelerate_config", "deepspeed", "deepspeed_config_file")

_TELLING_KEYS = {
    "rloo": {"rloo_k", "normalize_advantages"},
    "ppo": {"num_ppo_epochs", "total_episodes", "local_rollout_forward_batch_size", "missing_eos_penalty", "vf_coef"},
    "grpo": {"num_generations", "generation_batch_size", "steps_per_generation", "reward_funcs", "vllm_device"},
}
_TRAINING_ARGUMENTS = {"per_device_train_batch_size", "model_name_or_path", "output_dir", "max_completion_length"}
_X_R1 = re.compile(r"(?<![a-z])x[-_]r1", re.IGNORECASE)
_STOCK_SCRIPT = re.compile(r"(?:^|[/.])trl[/.]scripts[/.](grpo|rloo)(?:\.py)?$")


@dataclass(frozen=True)
class TrlCommand:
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

    @property
    def script_text(self) -> str:
        return self.launch.files[self.script_path] if self.script_path else ""

    @cached_property
    def script(self) -> PythonScript | None:
        return read_script(self.script_text) if self.script_path else None

    @cached_property
    def recipe(self) -> ConfigFile | None:
        if self.launch.kind == "yaml":
            return ConfigFile.opened(self.launch)
        return self.file(self.argument("config"))

    @cached_property
    def accelerate(self) -> ConfigFile | None:
        """The file that is named; for the `trl` command its name may be one of TRL's own presets."""
        if self.launcher in ("trl", "yaml"):
            return self.file(self.setting("accelerate_config") or self.setting("config_file"))
        return self.file(self.option("config_file")) if self.launcher == "accelerate" else None

    @cached_property
    def deepspeed(self) -> ConfigFile | None:
        fixed = self.script.config.settings.get("deepspeed") if self.script else None
        section = self.accelerate.data.get("deepspeed_config") if self.accelerate else None
        names = (
            fixed.value if fixed else None,
            self.setting("deepspeed"),
            self.option("deepspeed_config_file"),
            section.get("deepspeed_config_file") if isinstance(section, dict) else None,
        )
        name = next(filter(None, names), None)
        return self.file(name) if isinstance(name, str) and not name.startswith("{") else None

    @cached_property
    def written_keys(self) -> set[str]:
        flags = {name.lstrip("-").replace("-", "_") for name in flag_names(self.launch, self.arguments_start)}
        in_script = self.script.config.settings if self.script else ()
        return {*flags, *(self.recipe.data if self.recipe else ()), *in_script}

    @cached_property
    def algorithm(self) -> str | None:
        if algorithm := self.stock_algorithm or (self.script.algorithm if self.script else None):
            return algorithm
        keys, name = self.written_keys, (self.target or self.launch.path).rpartition("/")[2].lower()
        named = re.search(r"(?<![a-z])(grpo|rloo|ppo)(?![a-z])", name)
        if named and (keys & {*_TRAINING_ARGUMENTS, "config"} or (self.launcher == "accelerate" and not self.script)):
            return named[1]
        told = next((algorithm for algorithm, telling in _TELLING_KEYS.items() if keys & telling), None)
        return told if keys & _TRAINING_ARGUMENTS else None

    def bid_for_trl(self) -> Bid:
        if self.launcher == "trl" or self.stock_algorithm:
            return Bid.ENTRY if self.stock_algorithm else Bid.NONE
        if self.script and self.script.algorithm and re.search(r"(?m)^\s*(from|import) trl\b", self.script_text):
            return Bid.ENTRY
        # A name isn't enough, since other trainers take `run_grpo.py --config FILE` too.
        is_telling = self.written_keys & _TRAINING_ARGUMENTS or self.launcher in ("accelerate", "deepspeed")
        return Bid.COMMON_KEYS if self.algorithm and is_telling else Bid.NONE

    def bid_for_x_r1(self) -> Bid:
        if self.script:
            return Bid.FORK if self.script.trainer_class == "XGRPOTrainer" else Bid.NONE
        name = self.launch.path if self.launcher == "yaml" else self.target
        return Bid.FORK if _X_R1.search(name) and self.algorithm == "grpo" else Bid.NONE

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
        return ConfigFile.named(self.launch, name)

    def locate(self, name: str) -> str | None:
        path = self.launch.resolve(name)
        return path if path in self.launch.files else None

    def attaching(self, name: str | None) -> TrlCommand:
        return self if name is None or self.locate(name) else TrlCommand(self.launch.attach(name))


def with_files(launch: Launch) -> Launch:
    command = TrlCommand(launch)
    command = command.attaching(command.script_name)
    command = command.attaching(command.recipe.name if command.recipe else None)
    command = command.attaching(command.accelerate.name if command.accelerate else None)
    return command.attaching(command.deepspeed.name if command.deepspeed else None).launch
