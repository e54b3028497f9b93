"""The passes through a model in one step, and the keys that size each."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from rltui.trainers.verl.keys import ACTOR, REF, ROLLOUT


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    owner: str
    """The section that holds its model's parallelism and offload keys."""
    global_key: str
    """Its micro-batch over all GPUs: the only kind in 0.1 and Search-R1, and deprecated since."""
    dynamic_key: str
    budget_key: str
    mini_key: str = ""
    """Empty for a stage that only reads its model."""

    @cached_property
    def per_gpu_key(self) -> str:
        return f"{self.global_key}_per_gpu"

    @cached_property
    def offload_keys(self) -> tuple[str, ...]:
        """One key of its FSDP section, under each name that the section has had."""
        return tuple(f"{self.owner}.{name}.param_offload" for name in ("fsdp", "model.fsdp_config", "fsdp_config"))


def _update(name: str, section: str) -> Stage:
    names = ("ppo_micro_batch_size", "use_dynamic_bsz", "ppo_max_token_len_per_gpu", "ppo_mini_batch_size")
    return Stage(name, section, *(f"{section}.{each}" for each in names))


def _log_probs(name: str, owner: str, section: str) -> Stage:
    names = ("micro_batch_size", "use_dynamic_bsz", "max_token_len_per_gpu")
    return Stage(name, owner, *(f"{section}.log_prob_{each}" for each in names))


ACTOR_UPDATE = _update("actor", ACTOR)
CRITIC_UPDATE = _update("critic", "critic")
OLD_LOG_PROBS = _log_probs("log-prob", ACTOR, ROLLOUT)
REFERENCE = _log_probs("reference", REF, REF)
VALUES = Stage(
    "value",
    "critic",
    "critic.forward_micro_batch_size",
    "critic.use_dynamic_bsz",
    "critic.forward_max_token_len_per_gpu",
)
REWARD = Stage(
    "reward model",
    "reward_model",
    "reward_model.micro_batch_size",
    "reward_model.use_dynamic_bsz",
    "reward_model.forward_max_token_len_per_gpu",
)
