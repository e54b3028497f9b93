"""Whether a launch is NeMo-RL's GRPO or PPO."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from rltui.launchfile.launchers import invocation
from rltui.trainers.kit.trainer import Bid

if TYPE_CHECKING:
    from rltui.launchfile.launch import Launch

_ENTRY = re.compile(r"(?:^|[./])run_(?:vlm_)?(?:grpo|ppo)\w*(?:\.py)?$")
_OVERRIDE = re.compile(r"[+~]*(?:(?:grpo|ppo)\.(?:num_|max_|val_)|policy\.generation\.|loss_fn\.ratio_clip)")
_OTHER_ENTRY = re.compile(r"run_(?:\w+_)?(?:sft|dpo|rm|eval|distillation)")
_RL_SECTION = re.compile(r"^(?:grpo|ppo):", re.MULTILINE)
_OWN_SECTION = re.compile(r"^(?:policy|loss_fn|cluster|checkpointing):|num_prompts_per_step:", re.MULTILINE)
_OTHER_SECTION = re.compile(r"^(?:sft|dpo|rm|distillation):", re.MULTILINE)
_RL_PARENT = re.compile(
    r"^defaults:[\s\[\"'-]*\S*?(?:grpo|dapo|gspo|gdpo|ppo_math|ppo-|prorl)[^\s/]*\.ya?ml", re.MULTILINE
)


def bid(launch: Launch) -> Bid:
    if launch.kind == "yaml":
        return Bid.KEYS if _is_rl_config(launch.files.get(launch.path, "")) else Bid.NONE
    started = invocation(launch.words)
    if started is None or started.launcher != "python":
        return Bid.NONE
    entry = _ENTRY.search(started.target)
    if not entry and _OTHER_ENTRY.search(started.target):
        return Bid.NONE
    arguments = [word.text for word in launch.words[started.arguments_start :]]
    configs = (text for path, text in launch.files.items() if path.endswith((".yaml", ".yml")))
    if any(map(_OVERRIDE.match, arguments)) or any(map(_is_rl_config, configs)):
        return Bid.KEYS
    # Other trainers' users also call a script run_grpo.py, but give it more flags than --config.
    only_config = all(text.partition("=")[0] == "--config" for text in arguments if text.startswith("-"))
    return Bid.FILE_NAME if entry and only_config and ("examples" in started.target or bool(arguments)) else Bid.NONE


def _is_rl_config(text: str) -> bool:
    if _OTHER_SECTION.search(text):
        return False
    return bool(_RL_PARENT.search(text) or (_RL_SECTION.search(text) and _OWN_SECTION.search(text)))
