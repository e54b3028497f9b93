"""What is read from EasyR1's source: its keys, the values that some allow, and the rules that it enforces."""

from __future__ import annotations

import re
from typing import Any

from rltui.trainers.easyr1.keys import ACTOR, ESTIMATOR, LOGGERS
from rltui.trainers.kit.releases import TRAIT
from rltui.trainers.kit.schemas.dataclasses import Classes
from rltui.trainers.kit.traits import Marker, ReadSource, find_traits

PROGRAM = "verl/trainer/main.py"
STOCK_CONFIG = "examples/config.yaml"
PACKED_MODELS = "packed models"
"""Among the choices, the model types that `padding_free` works on."""

_TRAINER, _WORKERS = ("verl/trainer/ray_trainer.py",), ("verl/workers/fsdp_workers.py",)
_ROLLOUT = ("verl/workers/rollout/vllm_rollout_spmd.py",)
_PROTOCOL, _PATCH, _ALGORITHMS = ("verl/protocol.py",), ("verl/models/monkey_patch.py",), "verl/trainer/core_algos.py"
_REWARD = ("verl/workers/reward/function.py",)
_INIT, _MESH = "RayPPOTrainer.__init__", "FSDPWorker"

MARKERS = {
    "whole-updates": Marker(_TRAINER, _INIT, r"rollout_batch_size % config\.worker\.actor\.global_batch_size"),
    "whole-readings": Marker(_TRAINER, _INIT, r"% config\.worker\.actor\.micro_batch_size_per_device_for_experience"),
    "needs-groups": Marker(_TRAINER, _INIT, r"config\.worker\.rollout\.n == 1"),
    "named-checkpoint": Marker(_TRAINER, "_load_checkpoint", r"global_step_ not in"),
    "counts-prompts": Marker(_WORKERS, _MESH, r"global_batch_size \*= self\.config\.rollout\.n"),
    "whole-micro-batches": Marker(_WORKERS, _MESH, r"per_device % config\.micro_batch_size_per_device_for_update"),
    "offload-needs-one-pass": Marker(_WORKERS, _MESH, r"enable_cpu_offload and config\.global_batch_size_per_device"),
    "rounds-before-ulysses": Marker(_WORKERS, _MESH, r"// self\.device_mesh\.size\(\) \* config\.ulysses"),
    "equal-chunks": Marker(_PROTOCOL, "DataProto.chunk", r"len\(self\) % chunks == 0"),
    "equal-splits": Marker(_PROTOCOL, "DataProto.split", r"len\(self\) % split_size == 0"),
    "dynamic-batching": Marker(("verl/workers/actor/dp_actor.py",), "update_policy", r"config\.dynamic_batching"),
    "batched-tokens": Marker(_ROLLOUT, "vLLMRollout", r"max_num_batched_tokens < config\.prompt_length"),
    "refuses-models": Marker(_PATCH, "apply_ulysses_patch", r"raise NotImplementedError"),
    "needs-reward": Marker(_REWARD, "the reward manager", r"(?:reward|score)_function is None: raise"),
    "splits-local-data": Marker(("verl/utils/dataset.py",), "RLHFDataset", r"data_files=data_path, split=data_split"),
    "json-tracker": Marker(("verl/utils/checkpoint/checkpoint_manager.py",), "", r"checkpoint_tracker\.json"),
}
ARITHMETIC = frozenset(("counts-prompts", "equal-chunks"))
"""A fork without these splits a step in a way of its own."""

_CHOICES = {
    ESTIMATOR: (_ALGORITHMS, r"""(?m)^ +[A-Z][A-Z_\d]* = ["'](\w+)["']"""),
    "algorithm.kl_penalty": (_ALGORITHMS, r"""kl_penalty == ["'](\w+)"""),
    f"{ACTOR}.optim.strategy": (_WORKERS[0], r"""optim_config\.strategy == ["'](\w+)"""),
    LOGGERS: ("verl/utils/logger/logger.py", r"""["'](\w+)["']: \w+Logger\b"""),
    PACKED_MODELS: (_PATCH[0], r"""["']([a-z][\w-]*)["']"""),
}


def entries(read: ReadSource) -> dict[str, Any]:
    """As the bundled table holds them for each release."""
    fields = Classes(read).nested_fields("verl.trainer.config.PPOConfig")
    choices = {key: re.findall(pattern, read(path) or "") for key, (path, pattern) in _CHOICES.items()}
    return {
        **{f"key:{key}": declared.to_json() for key, declared in fields.items()},
        **{f"choices:{key}": list(dict.fromkeys(values)) for key, values in choices.items() if values},
        **{TRAIT + name: path for name, path in find_traits(MARKERS, read).items()},
    }
