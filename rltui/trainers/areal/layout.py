"""An AReaL job: where each role is placed, and how a step is divided."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from rltui.trainers.areal.allocation import ENGINES, Allocation, AllocationError, parse_mode, parse_role
from rltui.trainers.areal.recognition import Command, command_of
from rltui.trainers.areal.releases import ArealRelease
from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.batch import MICRO_BATCH, RANK, STEP, UPDATE, StepSizes, split_of
from rltui.trainers.kit.layout import Layout
from rltui.workload.batch import BatchSplit, SplitLevel
from rltui.workload.roles import Lengths

PROMPTS = "train_dataset.batch_size"
PROMPT_LENGTH = "train_dataset.max_length"
GROUP = "gconfig.n_samples"
RESPONSE_LENGTH = "gconfig.max_new_tokens"
TOTAL_LENGTH = "gconfig.max_tokens"
UPDATES = "actor.ppo_n_minibatches"
MODE = "allocation_mode"
NODES, GPUS = "cluster.n_nodes", "cluster.n_gpus_per_node"
SHARES = {"sglang": "sglang.mem_fraction_static", "vllm": "vllm.gpu_memory_utilization"}
ASSUMED_PROMPT = 1024


def budget_key(role: str) -> str:
    return f"{role}.mb_spec.max_tokens_per_mb"


class Areal(Layout[ArealRelease]):
    """A role is the section of its settings: `rollout`, `actor`, `critic`, `ref`, or the teacher's."""

    breaks: ClassVar[Mapping[str, int]] = {
        "areal-prompts-per-rank": RANK,
        "areal-updates-unfilled": UPDATE,
        "areal-passes-unfilled": MICRO_BATCH,
        "areal-budget-under-sequence": MICRO_BATCH,
    }

    @cached_property
    def command(self) -> Command:
        return command_of(self.job.launch)

    @property
    def per_role(self) -> bool:
        """Whether each role has its own `backend`, where earlier releases have one `allocation_mode`."""
        return "actor.backend" in self.release.fields

    @property
    def runs_per_gpu(self) -> bool:
        """Whether the script runs once on each training GPU, rather than once as a controller."""
        return bool(self.command.launcher) or self.job.environment.get("AREAL_SPMD_MODE", "").lower() in ("1", "true")

    @property
    def scheduler(self) -> str:
        return self.command.launcher or self.config.text("scheduler.type", "")

    @cached_property
    def learners(self) -> tuple[str, ...]:
        """The roles that take the batch in shards."""
        has_ref = self.knows("ref.path") and if_known(lambda: self.config.number("actor.kl_ctl") > 0)
        return ("actor", *["critic"] * self.knows("critic.path"), *["ref"] * bool(has_ref))

    @cached_property
    def roles(self) -> tuple[str, ...]:
        teacher = f"teacher.{self.config.values.get('teacher.engine_type', '')}".rstrip(".")
        return ("rollout", *self.learners, *[teacher] * self.knows(f"{teacher}.scheduling_strategy.type"))

    def placed_by(self, role: str) -> str:
        if self.per_role:
            return f"{role}.backend"
        return f"{role}.{MODE}" if role == "teacher" else MODE

    @property
    def placement_keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.placed_by, self.roles)))

    def allocation(self, role: str) -> Allocation:
        key = self.placed_by(role)
        try:
            if self.per_role:
                return parse_role(self.config.text(key))
            (part,) = (
                each for each in parse_mode(self.config.text(key)) if (each.backend in ENGINES) == (role == "rollout")
            )
        except (AllocationError, ValueError):
            raise UnusableValueError(key) from None
        return part

    def host_of(self, role: str) -> str:
        """The role whose GPUs it runs on, which may be itself."""
        if role == "rollout" and self._shares_by_awex:
            return "actor"
        if self.runs_per_gpu and role != "rollout":
            return "rollout" if self.allocation("actor").shares_gpus else "actor"
        if self.config.text(f"{role}.scheduling_strategy.type", "") == "colocation":
            return self.config.text(f"{role}.scheduling_strategy.target")
        if role in ("actor", "rollout") and self.allocation(role).shares_gpus:
            return "rollout" if role == "actor" else "actor"
        return role

    @property
    def _shares_by_awex(self) -> bool:
        is_awex = self.config.get("actor.weight_update_mode") == "awex" and self.config.get("actor._version") == "v1"
        return is_awex and self.has("awex-shares") and self.config.get("actor.scheduling_strategy.target") is None

    @property
    def colocated(self) -> bool:
        return self.host_of("rollout") == "actor" or self.host_of("actor") == "rollout"

    @cached_property
    def pools(self) -> dict[str, int]:
        """The GPUs of each role that has its own."""
        if self.config.values.get("rollout.api_url"):
            raise UnusableValueError("rollout.api_url")
        return {role: self.allocation(role).gpus for role in self.roles if self.host_of(role) == role}

    @property
    def pools_text(self) -> str:
        return " + ".join(f"{role} {gpus}" for role, gpus in self.pools.items())

    @property
    def gpus(self) -> int:
        return sum(self.pools.values())

    @property
    def gpus_per_node(self) -> int:
        is_one_node = self.scheduler == "local" or (not self.scheduler and self.size(NODES) == 1)
        return self.gpus if is_one_node else min(self.gpus, self.size(GPUS))

    def updates(self, role: str = "actor") -> int:
        is_forced = self.has("one-update") and self.config.get(f"{role}.prox_logp_method") == "reuse_train_logp"
        return 1 if is_forced else self.size(f"{role}.ppo_n_minibatches")

    @property
    def samples(self) -> int:
        return self.size(PROMPTS) * self.size(GROUP)

    @property
    def lengths(self) -> Lengths:
        prompt, response = self.size(PROMPT_LENGTH, ASSUMED_PROMPT), self.size(RESPONSE_LENGTH)
        total = min(prompt + response, self.size(TOTAL_LENGTH, prompt + response))
        return Lengths(min(prompt, total), min(response, total), total, self.config.get(PROMPT_LENGTH) is not None)

    def split(self) -> BatchSplit:
        """A rank cuts its samples into updates by their tokens, so an update's size is a mean."""
        actor, samples = if_known(lambda: self.allocation("actor")), if_known(lambda: self.samples)
        updates, budget = if_known(self.updates), self.size_if_known(budget_key("actor"))
        split = split_of(
            StepSizes(
                world=actor.gpus if actor else None,
                ranks=actor.data if actor else None,
                prompts=self.size_if_known(PROMPTS),
                group=self.size_if_known(GROUP),
                update=samples // updates if samples and updates else None,
                epochs=1,
                micro_batch=None,
                token_budget=budget,
                keys=((PROMPTS, GROUP), (UPDATES,), (self.placed_by("actor"),), (budget_key("actor"),)),
            )
        )
        tree = list(split.tree)
        if samples and updates and updates > 1:
            tree[UPDATE] = replace(tree[UPDATE], text=f"{updates:,} updates of about {round(samples / updates):,}")
        if budget is None and self.config.values.get(budget_key("actor")) is None:
            tree[MICRO_BATCH] = SplitLevel("passes with no token limit", MICRO_BATCH, tree[MICRO_BATCH].keys)
        if pools := if_known(lambda: self.pools_text):
            tree[STEP] = replace(tree[STEP], note=f"GPUs: {pools}")
        return replace(split, updates_per_step=updates, tree=tuple(tree))

    def shows(self, name: str) -> bool:
        section = name.partition(".")[0]
        if section in ENGINES:
            return self.knows(name) and if_known(lambda: self.allocation("rollout").backend) in (section, None)
        return self.knows(name) and not (name == MODE and self.per_role)
