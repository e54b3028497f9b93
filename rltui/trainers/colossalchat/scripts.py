"""ColossalChat's four training scripts, and how a launch shows which one it starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.flag_style import flag_names

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

SCRIPTS = {
    "prompts": "examples/train_prompts.py",
    "ppo": "examples/training_scripts/train_ppo.py",
    "grpo": "examples/training_scripts/train_grpo.py",
    "ray": "rl_example.py",
}
_TELLING_FLAGS = {
    "ray": {"-tMbs", "-tmbs", "-ibs", "-imbs", "--num-inferencer", "--num-trainers", "--train-minibatch-size"},
    "prompts": {"--max_timesteps", "--update_timesteps", "--prompt_path", "--pretrain_dataset"},
    "ppo": {"--num_collect_steps", "--num_update_steps", "--experience_batch_size", "--conversation_template_config"},
}


def script_of(launch: Launch) -> str | None:
    """People copy and rename these scripts, so their flags count for more than their names."""
    if (call := invocation(launch.words)) is None:
        return None
    flags, name = set(flag_names(launch, call.arguments_start)), call.target.rpartition("/")[2]
    told = next((script for script, telling in _TELLING_FLAGS.items() if flags & telling), None)
    if name == "rl_example.py" or told == "ray":
        return "ray"
    if name.startswith("train_prompts") or told == "prompts" or (told and "--strategy" in flags):
        return "prompts"
    if told or (name in ("train_ppo.py", "train_grpo.py") and (call.launcher == "colossalai" or "--plugin" in flags)):
        return "grpo" if "grpo" in name or "--num_generations" in flags else "ppo"
    return None
