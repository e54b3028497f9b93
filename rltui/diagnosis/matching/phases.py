"""Which part of a step an error was raised in, going by the functions on its stack."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rltui.logs.errors import Frame
from rltui.workload.estimate import PhaseName

# The first that matches wins: an update computes log-probs too, and a rollout begins by syncing weights.
_SIGNS: tuple[tuple[PhaseName, str], ...] = (
    ("checkpoint", r"(?:save|load)_(?:checkpoint|model|ckpt)|save_pretrained"),
    ("start-up", r"init_(?:model|workers|policy)|_build_(?:rollout|model)|from_pretrained|kv_cache|initialize_cache"
                 r"|determine_(?:num_)?available|profile_run|capture_model|load_model|prepare_deepspeed|:setup$"),
    ("weight-sync", r"wake_up|update_weights?|update_params|sync_model_weights|broadcast_to_vllm|_to_vllm|refit"
                    r"|rollout_mode|sharding_manager/\S+:__enter__"),
    ("critic-update", r"update_critic|ppo_critic\.py:(?:fit|ppo_train|training_step)"),
    ("actor-update", r"update_(?:actor|policy)|compute_loss|:\w*backward|optimizer_step|optim\w*/\S+:step"
                     r"|(?:ppo|ppo_actor|ppo_trainer|grpo)\.py:_?training_step|policy_worker\S*:train$|Worker\w*\.train$"),
    ("log-probs", r"log_?probs?|logps|compute_values|compute_rm_score|make_experience(?![\s\S]*:generate)"),
    ("rollout", r"generate_sequences|:_?generate$|vllm/|sglang/"),
)  # fmt: skip


def phase_of(frames: Sequence[Frame], tasks: Sequence[str]) -> PhaseName | None:
    stack = "\n".join([*tasks, *(f"{frame.path}:{frame.function}" for frame in frames)])
    return next((phase for phase, sign in _SIGNS if re.search(sign, stack, re.MULTILINE)), None)
