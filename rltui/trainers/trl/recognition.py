"""Whether a launch is TRL's or X-R1's, and which algorithm it runs."""

from __future__ import annotations

import re

from rltui.trainers.flag_style import flag_names
from rltui.trainers.trl.command import Command

_TELLING_KEYS = {
    "rloo": {"rloo_k", "normalize_advantages"},
    "ppo": {"num_ppo_epochs", "total_episodes", "local_rollout_forward_batch_size", "missing_eos_penalty", "vf_coef"},
    "grpo": {"num_generations", "generation_batch_size", "steps_per_generation", "reward_funcs", "vllm_device"},
}
_TRAINING_ARGUMENTS = {"per_device_train_batch_size", "model_name_or_path", "output_dir", "max_completion_length"}
_X_R1 = re.compile(r"(?<![a-z])x[-_]r1", re.IGNORECASE)


def written_keys(command: Command) -> set[str]:
    flags = {name.lstrip("-").replace("-", "_") for name in flag_names(command.launch, command.arguments_start)}
    return {
        *flags,
        *(command.recipe.data if command.recipe else ()),
        *(command.script.settings if command.script else ()),
    }


def algorithm_of(command: Command) -> str | None:
    if algorithm := command.stock_algorithm or (command.script and command.script.algorithm):
        return str(algorithm)
    keys = written_keys(command)
    name = (command.target or command.launch.path).rpartition("/")[2].lower()
    named = re.search(r"(?<![a-z])(grpo|rloo|ppo)(?![a-z])", name)
    if named and (keys & {*_TRAINING_ARGUMENTS, "config"} or (command.launcher == "accelerate" and not command.script)):
        return named[1]
    told = next((algorithm for algorithm, telling in _TELLING_KEYS.items() if keys & telling), None)
    return told if keys & _TRAINING_ARGUMENTS else None


def _bid_for_trl(command: Command) -> int:
    if command.stock_algorithm:
        return 80
    if command.launcher == "trl":
        return 0
    if command.script and command.script.algorithm:
        imports_trl = re.search(r"^\s*(from|import) trl\b", command.launch.files[command.script_path or ""], re.M)
        if imports_trl:
            return 80
    if algorithm_of(command) is None:
        return 0
    # NeMo-RL also takes `run_grpo.py --config FILE`.
    return 30 if written_keys(command) & _TRAINING_ARGUMENTS or command.launcher in ("accelerate", "deepspeed") else 0


def _bid_for_x_r1(command: Command) -> int:
    if command.script:
        return 90 if command.script.trainer_class == "XGRPOTrainer" else 0
    name = command.launch.path if command.launcher == "yaml" else command.target
    return 90 if _X_R1.search(name) and algorithm_of(command) == "grpo" else 0


BIDS = {"trl": _bid_for_trl, "x-r1": _bid_for_x_r1}
