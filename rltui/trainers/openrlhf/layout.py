"""A job's models, the GPUs that each one gets, and its batch sizes, as `train_ppo_ray.py` derives them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from rltui.launchfile.launchers import invocation
from rltui.trainers.checks import if_known
from rltui.trainers.config import Config, UnusableValueError
from rltui.trainers.kit.batch import MICRO_BATCH, RANK, STEP, UPDATE, StepSizes
from rltui.trainers.kit.layers.launcher import given_options
from rltui.trainers.kit.layout import Layout
from rltui.trainers.kit.once import once
from rltui.trainers.kit.processes import COUNTS, count_processes
from rltui.trainers.openrlhf.releases import RAY_SCRIPT, OpenRlhfRelease
from rltui.workload.model import ModelShape
from rltui.workload.roles import Lengths, RoleKind

LAUNCHER_GPUS = "deepspeed.num_gpus"
"""The key under which the launcher's own `--num_gpus` is shown and edited."""
TRAIN_POOL = "train"


@dataclass(frozen=True)
class Group:
    """One model's processes, one for each GPU."""

    kind: RoleKind
    prefix: str
    """What its flags start with."""
    gpus: int
    pool: str

    @property
    def trained(self) -> bool:
        return self.kind in ("actor", "critic")


class OpenRlhf(Layout[OpenRlhfRelease]):
    """Reads flags by their flat names."""

    breaks: ClassVar[Mapping[str, int]] = {
        **dict.fromkeys(("prompts-by-gpus", "prompts-floored", "group-of-one", "too-few-rollout-batches"), STEP),
        "unequal-ranks": STEP,
        "samples-by-update": UPDATE,
        "sharing-by-gpus": RANK,
        "update-floored": RANK,
        "update-by-gpus": MICRO_BATCH,
    }

    most_fixes_elsewhere = 1  # Flat flags often fit twenty kinds of release.

    @property
    def on_ray(self) -> bool:
        return self.release.script == RAY_SCRIPT

    def knows(self, name: str) -> bool:
        """A flag that the release lacks doesn't count, even if it is given."""
        return name in self.release.spelling

    def get(self, flat: str) -> object:
        key = self.release.spelling.get(flat)
        return self.config.get(key) if key else None

    def on(self, flat: str) -> bool:
        """Whether a switch is on or a value is given, be it unknown."""
        key = self.release.spelling.get(flat)
        return key is not None and bool(self.config.values.get(key))

    def size(self, name: str, default: int | None = None) -> int:
        key = self.release.spelling.get(name)
        if key and type(value := self.config.raw.get(key)) is int and value > 0:
            return value  # As it is for nearly all of the thousands that an edit asks for.
        return default if default and key is None else self.config.size(key or name, default)

    def number(self, flat: str, default: float = 0) -> float:
        return self.config.number(self.key(flat), default) if self.knows(flat) else default

    @once
    def prompts(self) -> int:
        """Where each rank loads its own prompts, the remainder is never loaded."""
        asked = self.size("rollout_batch_size")
        floors = "prompts-per-rank" in self.traits and "prompts-by-gpus" not in self.traits
        return (asked - asked % self.data_parallel or asked) if floors else asked

    @once
    def samples(self) -> int:
        return self.prompts * self.size("n_samples_per_prompt")

    @once
    def sharing(self) -> int:
        """GPUs that work on the same samples."""
        return self.size("ring_attn_size", 1) * self.size("ds_tensor_parallel_size", 1)

    @once
    def world(self) -> int:
        return self.gpus_of("actor")

    @once
    def data_parallel(self) -> int:
        if self.world % self.sharing:
            raise UnusableValueError(self.key("ring_attn_size"))
        return self.world // self.sharing

    @once
    def by_tokens(self) -> bool:
        return self.on("use_dynamic_batch")

    @property
    def packed(self) -> bool:
        return self.on("packing_samples") or self.by_tokens or self.size("ring_attn_size", 1) > 1

    @property
    def flash_attention(self) -> bool:
        return self.packed or self.on("flash_attn") or "flash" in str(self.get("attn_implementation"))

    @property
    def bf16(self) -> bool:
        return self.on("bf16") or self.get("param_dtype") == "bf16"

    @property
    def remote_reward(self) -> bool:
        return self.on("remote_rm_url") or self.on("agent_func_path")

    @property
    def has_reward_model(self) -> bool:
        return self.on("reward_pretrain") and not self.remote_reward

    @property
    def has_critic(self) -> bool:
        return self.get("advantage_estimator") in (None, "gae")

    @property
    def has_reference(self) -> bool:
        return "optional-ref" not in self.traits or self.number("init_kl_coef") > 0

    @once
    def engines(self) -> int:
        return max(0, int(self.number("vllm_num_engines")))

    @property
    def engine_gpus(self) -> int:
        return self.engines * self.size("vllm_tensor_parallel_size", 1)

    @property
    def engines_colocated(self) -> bool:
        return self.on("colocate_all_models") and not self.on("async_train")

    @once
    def groups(self) -> tuple[Group, ...]:
        together = self.on("colocate_all_models") or not self.on_ray
        paired = self.has_critic and self.on("colocate_critic_reward")
        wanted: list[tuple[bool, RoleKind, str, str]] = [
            (True, "actor", "actor", TRAIN_POOL),
            (self.has_reference, "reference", "ref", TRAIN_POOL if together or self.on("colocate_actor_ref") else ""),
            (self.has_critic, "critic", "critic", TRAIN_POOL if together and not paired else ""),
            (self.has_reward_model, "reward", "reward", "critic" if paired else TRAIN_POOL if together else ""),
        ]
        return tuple(
            Group(kind, prefix, self.gpus_of(prefix), pool or kind) for exists, kind, prefix, pool in wanted if exists
        )

    @once
    def pools(self) -> dict[str, int]:
        """GPUs by pool. The first model in a pool sets its size."""
        sizes: dict[str, int] = {}
        for group in self.groups:
            sizes.setdefault(group.pool, group.gpus)
        if "reward" in sizes:
            sizes["reward"] *= len(str(self.config.values.get(self.key("reward_pretrain"))).split(","))
        if self.engines and not self.engines_colocated:
            sizes["rollout"] = self.engine_gpus
        return sizes

    @once
    def nodes_named(self) -> int:
        """The nodes that the launch itself speaks of."""
        allocation = self.job.launch.allocation
        return (allocation and allocation.nodes) or max(self.shape_of(group.prefix)[0] for group in self.groups)

    @property
    def nodes(self) -> int:
        """Ray puts a pool on any node, so a job sent to a cluster may use more nodes than any one model names."""
        launch, hardware = self.job.launch, self.job.hardware
        on_cluster = self.nodes_named > 1 or "submit" in launch.argv or "RAY_ADDRESS" in self.job.environment
        if not self.on_ray or not on_cluster or (launch.allocation and launch.allocation.nodes):
            return self.nodes_named
        widest = max(self.shape_of(group.prefix)[1] for group in self.groups)
        per_node = max(widest, len(hardware.gpus) if hardware.count_known else 0)
        return max(self.nodes_named, -(-sum(self.pools.values()) // per_node))

    @property
    def all_gpu_keys(self) -> tuple[str, ...]:
        keys = [key for group in self.groups for key in self.gpu_keys(group.prefix)]
        return tuple(dict.fromkeys((*keys, *self.keys("vllm_num_engines", "vllm_tensor_parallel_size"))))

    def gpu_keys(self, prefix: str) -> tuple[str, ...]:
        return self.keys(f"{prefix}_num_gpus_per_node", f"{prefix}_num_nodes") if self.on_ray else (LAUNCHER_GPUS,)

    def shape_of(self, prefix: str) -> tuple[int, int]:
        """Nodes, and GPUs on each."""
        if self.on_ray:
            return self.size(f"{prefix}_num_nodes"), self.size(f"{prefix}_num_gpus_per_node")
        return self._launched

    def gpus_of(self, prefix: str) -> int:
        nodes, per_node = self.shape_of(prefix)
        return nodes * per_node

    @once
    def _launched(self) -> tuple[int, int]:
        started = invocation(self.job.launch.words)
        launcher = "torchrun" if started and started.launcher == "torchrun" else "deepspeed"
        options = given_options(self.job.launch, started, started.options) if started else Config({})
        if LAUNCHER_GPUS in self.config:  # It may be a value that is only being tried.
            options = options.with_values({COUNTS[launcher][0]: self.config.values[LAUNCHER_GPUS]})
        count = count_processes(self.job, launcher, options)
        return count.nodes, count.per_node

    def model_key(self, kind: RoleKind) -> str:
        """The critic starts from the reward model, or failing that from the actor."""
        if kind == "critic" and self.on("critic_pretrain"):
            return self.key("critic_pretrain")
        from_reward = kind == "reward" or (kind == "critic" and self.has_reward_model)
        return self.key("reward_pretrain" if from_reward else "pretrain")

    def model_path(self, kind: RoleKind) -> str:
        key = self.model_key(kind)
        path = self.config.text(key)
        return path.partition(",")[0] if key == self.key("reward_pretrain") else path

    def model(self, kind: RoleKind = "actor") -> ModelShape:
        if shape := self.job.models.get(self.model_path(kind)):
            return shape
        raise UnusableValueError(self.model_key(kind))

    @property
    def lengths(self) -> Lengths:
        if self.knows("prompt_max_len"):
            prompt, response = self.size("prompt_max_len"), self.size("generate_max_len")
            return Lengths(prompt, response, min(prompt + response, self.size("max_len", prompt + response)))
        total = self.size("max_len")
        response = min(total, self.size("max_new_tokens", total))
        return Lengths(total - response or total, response, total)

    @property
    def length_keys(self) -> tuple[str, ...]:
        return self.keys("generate_max_len", "prompt_max_len", "max_len", "max_new_tokens")

    def step(self) -> StepSizes:
        pass_size = "train_max_tokens_per_gpu" if self.by_tokens else "micro_train_batch_size"
        return StepSizes(
            world=if_known(lambda: self.world),
            ranks=if_known(lambda: self.data_parallel),
            prompts=if_known(lambda: self.prompts) or self.size_if_known("rollout_batch_size"),
            group=self.size_if_known("n_samples_per_prompt"),
            update=self.size_if_known("train_batch_size"),
            epochs=self.size_if_known("max_epochs"),
            micro_batch=None if self.by_tokens else self.size_if_known(pass_size),
            token_budget=self.size_if_known(pass_size) if self.by_tokens else None,
            keys=(
                self.keys("rollout_batch_size", "n_samples_per_prompt"),
                self.keys("train_batch_size", "max_epochs"),
                self.gpu_keys("actor"),
                self.keys(pass_size),
            ),
            whole_updates=self.by_tokens,
        )

    def shows(self, name: str) -> bool:
        return not self.on_ray if name == LAUNCHER_GPUS else self.knows(name) and not name.startswith(self._unused)

    @once
    def _unused(self) -> tuple[str, ...]:
        unused = ["train_max_tokens", "rollout_max_tokens"] * (not self.by_tokens)
        unused += ["critic_", "colocate_critic"] * (if_known(lambda: self.has_critic) is False)
        unused += ["ref_", "colocate_actor"] * (if_known(lambda: self.has_reference) is False)
        return (*unused, *["reward_"] * self.remote_reward)

    def choices(self, name: str) -> tuple[object, ...]:
        flag = self.release.flags.by_key.get(self.key(name))
        return flag.choices if flag else ()

    def can_turn(self, key: str) -> bool:
        return self.knows(key)
