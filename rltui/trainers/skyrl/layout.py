"""SkyRL's arithmetic: its roles and their GPUs, and how a step's prompts are divided among them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from math import gcd, lcm, prod
from typing import TYPE_CHECKING, ClassVar

from rltui.trainers.checks import if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.kit.batch import MICRO_BATCH, RANK, STEP, UPDATE, StepSizes
from rltui.trainers.kit.layout import Layout
from rltui.trainers.skyrl.releases import SkyRlRelease
from rltui.workload.roles import Lengths

if TYPE_CHECKING:
    from rltui.trainers.kit.problems import Problem
    from rltui.workload.batch import BatchSplit

PROMPTS = "trainer.train_batch_size"
GROUP = "generator.n_samples_per_prompt"
MICRO = "trainer.micro_train_batch_size_per_gpu"
FORWARD = "trainer.micro_forward_batch_size_per_gpu"
TOKEN_BUDGET = "trainer.max_tokens_per_microbatch"
EPOCHS = "trainer.update_epochs_per_batch"
PROMPT_LENGTH = "trainer.max_prompt_length"
INPUT_LENGTH = "generator.max_input_length"
RESPONSE_LENGTH = "generator.sampling_params.max_generate_length"
TURNS = "generator.max_turns"
STRATEGY = "trainer.strategy"
PACKING = "trainer.remove_microbatch_padding"
COLOCATE = "trainer.placement.colocate_all"
PAIRED = "trainer.placement.colocate_policy_ref"
KL_LOSS, KL_REWARD = "trainer.algorithm.use_kl_loss", "trainer.algorithm.use_kl_in_reward"
ENGINE = "generator.inference_engine"
ENGINES, ENGINE_TENSOR = f"{ENGINE}.num_engines", f"{ENGINE}.tensor_parallel_size"
ENGINE_GRID = (ENGINE_TENSOR, f"{ENGINE}.pipeline_parallel_size", f"{ENGINE}.data_parallel_size")
SHARE = f"{ENGINE}.gpu_memory_utilization"
MEGATRON_GRID = ("tensor_model_parallel_size", "pipeline_model_parallel_size", "context_parallel_size")
USUAL_NODE = 8


def gpus_key(role: str) -> str:
    return f"trainer.placement.{role}_num_gpus_per_node"


def nodes_key(role: str) -> str:
    return f"trainer.placement.{role}_num_nodes"


def mini_key(role: str) -> str:
    return f"trainer.{role}_mini_batch_size"


def model_key(role: str) -> str:
    return f"trainer.{role}.model.path"


def megatron_key(role: str, name: str) -> str:
    return f"trainer.{role}.megatron_config.{name}"


class SkyRl(Layout[SkyRlRelease]):
    """A role is `policy`, `ref` or `critic`, as in its keys."""

    breaks: ClassVar[Mapping[str, int]] = {
        "skyrl-too-few-prompts": STEP,
        "skyrl-prompts-dropped": STEP,
        "skyrl-mini-batch": UPDATE,
        "skyrl-async-step": UPDATE,
        "skyrl-rank-share": RANK,
        "parallel-grid": RANK,
        "skyrl-micro-batch": MICRO_BATCH,
    }

    def on(self, name: str) -> bool:
        return self.config.flag(self.key(name))

    @property
    def is_megatron(self) -> bool:
        return self.config.get(STRATEGY) == "megatron"

    @property
    def packing_key(self) -> str:
        """The old name wins where it is still taken."""
        old = "trainer.use_sample_packing"
        return old if old in self.config.origins and self.has("packing-alias") else self.key(PACKING)

    @property
    def packs(self) -> bool:
        return self.config.flag(self.packing_key)

    @cached_property
    def learners(self) -> tuple[str, ...]:
        return ("policy", "critic") if self.config.values.get(model_key("critic")) else ("policy",)

    @cached_property
    def roles(self) -> tuple[str, ...]:
        return (*self.learners, "ref") if self.on(KL_LOSS) or self.on(KL_REWARD) else self.learners

    def path_key(self, role: str) -> str:
        return model_key(role if self.config.values.get(model_key(role)) else "policy")

    def world(self, role: str) -> int:
        return self.size(gpus_key(role)) * self.size(nodes_key(role))

    def grid(self, role: str) -> tuple[str, ...]:
        """The keys whose product is the GPUs that share each sample."""
        if self.is_megatron and role != "critic":
            return tuple(megatron_key(role, name) for name in MEGATRON_GRID)
        return (f"trainer.{role}.sequence_parallel_size",)

    def ranks(self, role: str) -> int:
        ranks, left = divmod(self.world(role), prod(self.size(key, 1) for key in self.grid(role)))
        if left:
            raise UnusableValueError(self.grid(role)[0])
        return ranks

    def rank_share(self, role: str) -> int:
        """A rank's samples in one update, rounded down as SkyRL does."""
        return self.size(mini_key(role)) * self.size(GROUP) // self.ranks(role)

    @cached_property
    def prompt_multiple(self) -> int:
        """A step's prompts are cut down to a multiple of this."""
        if self.release.entry.is_fully_async or not (self.has("trims-prompts") or self.has("trims-samples")):
            return 1
        ranks = lcm(*map(self.ranks, self.roles))
        return ranks // gcd(ranks, self.size(GROUP)) if self.has("trims-samples") else ranks

    @property
    def token_budget(self) -> int | None:
        return max(0, self.config.integer(TOKEN_BUDGET, 0)) or None if self.release.takes(TOKEN_BUDGET) else None

    @property
    def engine_size(self) -> int:
        return prod(self.size(key, 1) for key in ENGINE_GRID)

    @property
    def has_own_engines(self) -> bool:
        is_external = any(self.config.get(f"{ENGINE}.external_{name}") for name in ("proxy_url", "server_urls"))
        return self.on(f"{ENGINE}.run_engines_locally") and not is_external

    def pool_of(self, role: str) -> str:
        return "train" if role == "policy" or self.on(COLOCATE) or (role == "ref" and self.on(PAIRED)) else role

    @cached_property
    def pools(self) -> dict[str, int]:
        """The GPUs of each group that takes turns on them."""
        is_simulated = self.on("trainer.fully_async.simulate_training")
        pools = {self.pool_of(role): self.world(role) for role in reversed(self.roles) if not is_simulated}
        if self.has_own_engines and not self.on(COLOCATE):
            pools["rollout"] = self.size(ENGINES) * self.engine_size
        return pools

    @cached_property
    def footprint(self) -> tuple[int, int]:
        """GPUs on a node, and nodes. No key says how many nodes separate pools lie on, so Ray's packing is assumed."""
        per_node, nodes = self.size(gpus_key("policy")), self.size(nodes_key("policy"))
        if (total := sum(self.pools.values())) == per_node * nodes:
            return per_node, nodes
        if not total:
            raise UnusableValueError(COLOCATE)  # Simulated training, with engines elsewhere.
        seen = len(self.job.hardware.gpus)
        is_cluster = nodes > 1 or total > USUAL_NODE or self.joins_a_cluster
        if not is_cluster:
            return total, 1
        width = min(total, max(per_node, seen or USUAL_NODE))
        return width, max(nodes, -(-total // width))

    @property
    def joins_a_cluster(self) -> bool:
        launch = self.job.launch
        has_nodes = launch.allocation and (launch.allocation.nodes or 1) > 1
        return bool(launch.submission or has_nodes or "RAY_ADDRESS" in self.job.environment)

    @cached_property
    def lengths(self) -> Lengths:
        """A conversation goes on while it is within the input length, and then takes one more response."""
        prompt, response = self.size(PROMPT_LENGTH), self.size(RESPONSE_LENGTH)
        longest_input = max(prompt, self.size(INPUT_LENGTH, prompt)) if self.size(TURNS) > 1 else prompt
        return Lengths(prompt, longest_input - prompt + response, longest_input + response)

    def step(self) -> StepSizes:
        prompts, multiple = self.size_if_known(PROMPTS), if_known(lambda: self.prompt_multiple) or 1
        budget = if_known(lambda: self.token_budget)
        return StepSizes(
            world=if_known(lambda: self.world("policy")),
            ranks=if_known(lambda: self.ranks("policy")),
            prompts=prompts and (prompts - prompts % multiple or prompts),
            group=self.size_if_known(GROUP),
            update=if_known(lambda: self.size(mini_key("policy")) * self.size(GROUP)),
            epochs=self.size_if_known(EPOCHS),
            micro_batch=if_known(lambda: None if self.token_budget else self.size(MICRO)),
            token_budget=budget,
            keys=(
                (PROMPTS, GROUP),
                (mini_key("policy"), EPOCHS),
                (gpus_key("policy"), nodes_key("policy")),
                (TOKEN_BUDGET if budget else MICRO,),
            ),
        )

    def split(self) -> BatchSplit:
        split = super().split()
        if not any(self.config.values.get(f"{each}.step_wise_trajectories") for each in ("generator", "trainer")):
            return split
        # Each turn is a sample of its own, and only running tells how many there are.
        micro = split.micro_batch_per_gpu
        size = split.tree[MICRO_BATCH].text if not micro else f"micro-batches of {micro}"
        passes = replace(split.tree[MICRO_BATCH], text=size, note="Each turn is trained on separately")
        return replace(split, grad_accumulation=None, tree=(*split.tree[:MICRO_BATCH], passes))

    def shows(self, name: str) -> bool:
        is_megatron, values = self.config.values.get(STRATEGY) == "megatron", self.config.values
        if "megatron_config" in name or "fsdp_config" in name or name.endswith(".sequence_parallel_size"):
            return self.knows(name) and is_megatron == ("megatron_config" in name)
        if "critic_" in name:
            return self.knows(name) and bool(values.get(model_key("critic")))
        return self.knows(name) and ("fully_async" not in name or self.release.entry.is_fully_async)

    def short(self, key: str) -> str:
        return key.removeprefix("trainer.").removeprefix("generator.").removeprefix("placement.")

    def doubt(self, problem: Problem) -> str | None:
        is_validated = problem.trait and self.release.code.traits.get(problem.trait, "").endswith("utils.py")
        if is_validated and self.release.entry.skips_validation:
            return f"{self.release.entry.path} doesn't call validate_cfg itself, so it may get past this."
        return None
