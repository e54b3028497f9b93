"""What is read from prime-rl's source: its keys, and the rules that it enforces."""

from __future__ import annotations

from functools import cache
from typing import Any

from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.schemas.pydantic import Models
from rltui.trainers.kit.traits import Marker, ReadSource, find_traits

_ROOTS = ("packages/prime-rl-configs/src/", "src/", "")


def _anywhere(*paths: str) -> tuple[str, ...]:
    return tuple(f"{root}prime_rl/{path}" for path in paths for root in _ROOTS)


PROGRAMS = _anywhere("configs/rl.py", "rl.py")
_RL, _TRAINER = _anywhere("configs/rl.py"), _anywhere("configs/trainer.py")
_ORCHESTRATOR, _SHARED = _anywhere("configs/orchestrator.py"), _anywhere("utils/validation.py")

MARKERS = {
    "whole-groups": Marker(_ORCHESTRATOR, "resolve_batching", r"self\.batch_size % self\.\w+ != 0"),
    "one-batch-size": Marker(_ORCHESTRATOR, "resolve_batching", r"if has_rollout_batch and has_token_batch"),
    "group-in-flight": Marker(_ORCHESTRATOR, "resolve_batching", r"< self\.(?:group_size|rollouts_per_example)"),
    "token-batch-needs-limit": Marker(_ORCHESTRATOR, "resolve_batching", r"must be set when token_batch_size"),
    "pools-fit-node": Marker(_RL, "validate_gpu_count", r"total > self\.gpus_per_node"),
    "whole-engines": Marker(_RL, "auto_setup_deployment", r"num_infer_gpus % self\.inference"),
    "needs-slurm": Marker(_RL, "validate_deployment", r"Must use SLURM for multi-node"),
    "lora-needs-files": Marker(_RL + _TRAINER, "", r"not yet supported with .{1,12} weight broadcast|support LoRA yet"),
    "row-holds-rollout": Marker(_SHARED + _RL, "", r"trainer\.model\.seq_len < (?:self\.)?orchestrator\.seq_len"),
    "shared-conflicts": Marker(_SHARED, "propagate_shared_fields", r"sub_value != value"),
    "one-offload": Marker(_TRAINER, "ModelConfig", r"self\.fsdp_cpu_offload and \(?self\.optim_cpu_offload"),
    "offload-checkpoints": Marker(_TRAINER, "ModelConfig", r"self\.ac_offloading is not None and self\.ac is None"),
}


def entries(read: ReadSource) -> dict[str, Any]:
    """As the bundled table holds them for each release."""
    read = cache(read)

    def module(name: str) -> str | None:
        paths = (f"{root}{name.replace('.', '/')}.py" for root in _ROOTS if name.startswith("prime_rl."))
        return next(filter(None, map(read, paths)), None)

    models = Models(module)
    keys = models.keys("prime_rl.configs.rl", "RLConfig") or models.keys("prime_rl.rl", "RLConfig")
    return {
        **{f"key:{key}": declared for key, declared in keys.items()},
        **{TRAIT + name: path for name, path in find_traits(MARKERS, read).items()},
    }
