"""Which part of a step an error was raised in, going by the functions on its stack."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rltui.diagnosis.matching.log_format import LogFormat
from rltui.logs.errors import Frame
from rltui.workload.estimate import PhaseName

# The first that matches wins: an update computes log-probs too, and a rollout begins by syncing weights.
# These are libraries' functions and common names. A trainer lists its own under `frames` in its metrics.yaml.
_COMMON_FRAMES: dict[PhaseName, str] = {
    "checkpoint": r"(?:save|load)_(?:checkpoint|model|ckpt)|save_pretrained",
    "start-up": r"init_model|from_pretrained|kv_cache|initialize_cache|determine_(?:num_)?available|profile_run"
    r"|capture_model|load_model",
    "weight-sync": r"wake_up|update_weights?|update_params|_to_vllm",
    "critic-update": r"update_critic",
    "actor-update": r"update_(?:actor|policy)|compute_loss|:\w*backward|optimizer_step|optim\w*/\S+:step",
    "log-probs": r"log_?probs?|logps",
    "rollout": r":_?generate$|vllm/|sglang/",
}


class Phases:
    """Every trainer's frames count in every log, since a fork keeps its parent's and a paste may name no trainer."""

    def __init__(self, log_formats: Sequence[LogFormat] = ()) -> None:
        self._patterns = {
            phase: (common, *(pattern for each in log_formats for pattern in each.frames.get(phase, ())))
            for phase, common in _COMMON_FRAMES.items()
        }

    def of(self, frames: Sequence[Frame], tasks: Sequence[str]) -> PhaseName | None:
        stack = "\n".join([*tasks, *(f"{frame.path}:{frame.function}" for frame in frames)])
        for phase, patterns in self._patterns.items():
            if any(re.search(pattern, stack, re.MULTILINE) for pattern in patterns):
                return phase
        return None
