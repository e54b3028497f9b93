"""A job's GPUs, parallel sizes and batch sizes, as `setup` and `Policy` derive them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from rltui.trainers.checks import if_known
from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.kit import batch
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.once import once
from rltui.trainers.nemo_rl.datasets import Dataset, datasets
from rltui.trainers.nemo_rl.stock import NemoRelease
from rltui.trainers.trainer import Job
from rltui.workload.model import ModelShape
from rltui.workload.roles import Lengths

GPUS, NODES = "cluster.gpus_per_node", "cluster.num_nodes"
COLOCATED = "policy.generation.colocated.enabled"
ENGINE_GPUS = "policy.generation.colocated.resources.gpus_per_node"
ENGINE_NODES = "policy.generation.colocated.resources.num_nodes"
BACKEND = "policy.generation.backend"
VLLM = "policy.generation.vllm_cfg"
UPDATE, MICRO_BATCH = "policy.train_global_batch_size", "policy.train_micro_batch_size"
LOG_PROB_BATCH = "policy.logprob_batch_size"
TOTAL_LENGTH, NEW_TOKENS = "policy.max_total_sequence_length", "policy.generation.max_new_tokens"
PROMPT_LENGTH = "data.max_input_seq_length"
KL_PENALTY = "loss_fn.reference_policy_kl_penalty"
_SWITCHED_SECTIONS = tuple(
    f"policy.{name}." for name in ("dtensor_cfg", "megatron_cfg", "sequence_packing", "dynamic_batching")
)


@dataclass(frozen=True)
class Learner:
    """The `policy` section, or PPO's `value`, which has the same keys."""

    config: Config
    section: str

    def key(self, name: str) -> str:
        return f"{self.section}.{name}"

    def on(self, name: str) -> bool:
        return self.config.flag(self.key(name))

    def size(self, name: str, default: int | None = None) -> int:
        return self.config.size(self.key(name), default)

    @once
    def backend(self) -> Literal["megatron", "dtensor", "fsdp"]:
        """FSDP1 is what ran through 0.2 without DTensor."""
        return (
            "megatron" if self.on("megatron_cfg.enabled") else "dtensor" if self.on("dtensor_cfg.enabled") else "fsdp"
        )

    @once
    def parallel_keys(self) -> dict[str, str]:
        """By kind: `tensor`, `pipeline` or `context`."""
        if self.backend == "megatron":
            names = {"tensor": "tensor_model", "pipeline": "pipeline_model", "context": "context"}
        else:
            names = {"tensor": "tensor", "context": "context"} if self.backend == "dtensor" else {}
        return {kind: self.key(f"{self.backend}_cfg.{name}_parallel_size") for kind, name in names.items()}

    def parallel(self, kind: str) -> int:
        return self.config.size(self.parallel_keys[kind], 1) if kind in self.parallel_keys else 1

    @once
    def sharing(self) -> int:
        """GPUs that work on the same samples."""
        return self.parallel("tensor") * self.parallel("pipeline") * self.parallel("context")

    @once
    def batching(self) -> str | None:
        """The section that batches by tokens, if one is on."""
        return next((name for name in ("dynamic_batching", "sequence_packing") if self.on(f"{name}.enabled")), None)

    @property
    def lora(self) -> str | None:
        """The section that describes its adapters, if it has any."""
        section = "megatron_cfg.peft" if self.backend == "megatron" else "dtensor_cfg.lora_cfg"
        return section if self.on(f"{section}.enabled") else None


class NemoRl(Layout[NemoRelease]):
    breaks: ClassVar[Mapping[str, int]] = {
        "log-prob-batch": batch.STEP,
        "samples-by-update": batch.UPDATE,
        "on-policy": batch.UPDATE,
        "update-by-ranks": batch.RANK,
        "sharing-by-gpus": batch.RANK,
        "micro-batch": batch.MICRO_BATCH,
    }

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.policy = Learner(job.config, "policy")
        self.algorithm = "ppo" if "ppo.num_prompts_per_step" in job.config else "grpo"
        self.prompts_key = f"{self.algorithm}.num_prompts_per_step"
        self.group_key = f"{self.algorithm}.num_generations_per_prompt"

    def key(self, name: str) -> str:
        return self.algorithm + name[4:] if name.startswith("grpo.") else name

    @once
    def datasets(self) -> Sequence[Dataset]:
        return datasets(self.config)

    @property
    def learners(self) -> tuple[Learner, ...]:
        return (self.policy, Learner(self.config, "value")) if self.algorithm == "ppo" else (self.policy,)

    @once
    def samples(self) -> int:
        return self.config.size(self.prompts_key) * self.config.size(self.group_key)

    @property
    def colocated(self) -> bool:
        return "separate-engine" not in self.traits or self.config.flag(COLOCATED, True)

    @property
    def uses_vllm(self) -> bool:
        return self.config.get(BACKEND) == "vllm"

    @property
    def has_reward_model(self) -> bool:
        if "reward-by-switch" in self.traits:
            return self.config.flag("env.reward_model.enabled")
        keys = ("data.env_name", "data.default.env_name", "data.train.env_name")
        return "reward-gpus" in self.traits and any(self.config.get(key) == "reward_model" for key in keys)

    @once
    def policy_share(self) -> tuple[int, int]:
        """The nodes, and GPUs on each, that a reward model leaves for training and generation."""
        if self.config.flag("on_policy_distillation.enabled"):  # Its teachers take nodes by rules of their own.
            raise UnusableValueError("on_policy_distillation.enabled")
        nodes, gpus = self.config.size(NODES), self.config.size(GPUS)
        if not self.has_reward_model:
            return nodes, gpus
        if nodes == 1:
            return nodes, gpus - self.config.integer("env.reward_model.resources.gpus_per_node")
        return nodes - self.config.integer("env.reward_model.resources.num_nodes"), gpus

    @once
    def engine_gpus(self) -> int:
        nodes, gpus = self.policy_share
        if self.colocated:
            return nodes * gpus
        return self.config.size(ENGINE_GPUS) if nodes == 1 else self.config.size(ENGINE_NODES) * gpus

    @once
    def world(self) -> int:
        nodes, gpus = self.policy_share
        world = nodes * gpus - (0 if self.colocated else self.engine_gpus)
        if world < 1:
            raise UnusableValueError(GPUS)
        return world

    @property
    def gpu_keys(self) -> tuple[str, ...]:
        separate = self.config.values.get(COLOCATED) is False
        return (GPUS, NODES, *(ENGINE_GPUS, ENGINE_NODES) * separate)

    def ranks(self, learner: Learner) -> int:
        """Its data-parallel size."""
        if self.world % learner.sharing:
            raise UnusableValueError(GPUS)
        return self.world // learner.sharing

    def model(self, learner: Learner) -> ModelShape:
        return self.model_at(learner.key("model_name"))

    @property
    def lengths(self) -> Lengths:
        total = self.config.size(TOTAL_LENGTH)
        prompt, response = (min(total, self.config.size(key, total)) for key in (PROMPT_LENGTH, NEW_TOKENS))
        turns = self.config.size(f"{self.algorithm}.max_rollout_turns", 1)
        return Lengths(prompt, total if turns > 1 else response, total)

    def step(self) -> batch.StepSizes:
        batching = if_known(lambda: self.policy.batching or "")
        pass_key = f"policy.{batching}.train_mb_tokens" if batching else MICRO_BATCH
        return batch.StepSizes(
            world=if_known(lambda: self.world),
            ranks=if_known(lambda: self.ranks(self.policy)),
            prompts=self.size_if_known(self.prompts_key),
            group=self.size_if_known(self.group_key),
            update=self.size_if_known(UPDATE),
            epochs=self.size_if_known("ppo.ppo_epochs") if self.algorithm == "ppo" else 1,
            micro_batch=self.size_if_known(MICRO_BATCH) if batching == "" else None,
            token_budget=self.size_if_known(pass_key) if batching else None,
            keys=((self.prompts_key, self.group_key), (UPDATE,), self.gpu_keys, (pass_key,)),
        )

    def shows(self, name: str) -> bool:
        """A section that is off shows only its switch."""
        is_switch = name.removesuffix("enabled") in _SWITCHED_SECTIONS
        return self.knows(name) and (is_switch or not name.startswith(self._unused))

    @once
    def _unused(self) -> tuple[str, ...]:
        values = self.config.values
        unused = [section for section in _SWITCHED_SECTIONS if values.get(f"{section}enabled") is not True]
        unused += ["policy.generation.colocated.resources."] * (values.get(COLOCATED) is True)
        return (*unused, *["policy.optimizer."] * (values.get("policy.megatron_cfg.enabled") is True))
