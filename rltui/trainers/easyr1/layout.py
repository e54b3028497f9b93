"""How EasyR1 splits a step. A `role` is the section of the actor's keys, or of the critic's."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from rltui.trainers.checks import if_known
from rltui.trainers.easyr1 import keys
from rltui.trainers.easyr1.keys import ACTOR, CRITIC
from rltui.trainers.easyr1.layers import config_file
from rltui.trainers.easyr1.releases import EasyRelease
from rltui.trainers.kit.batch import MICRO_BATCH, RANK, STEP, UPDATE, StepSizes
from rltui.trainers.kit.layout import Layout
from rltui.workload.roles import Lengths

if TYPE_CHECKING:
    from rltui.trainers.kit.layers.yaml_file import ConfigFile
    from rltui.trainers.kit.problems import Problem
    from rltui.workload.batch import BatchSplit


class EasyR1(Layout[EasyRelease]):
    breaks: ClassVar = {
        "easyr1-prompts-per-gpu": STEP,
        "easyr1-whole-updates": UPDATE,
        "easyr1-update-per-gpu": RANK,
        "easyr1-micro-batch": MICRO_BATCH,
        "easyr1-experience-batch": MICRO_BATCH,
        "easyr1-offload-accumulates": MICRO_BATCH,
    }

    @cached_property
    def file(self) -> ConfigFile | None:
        return config_file(self.job.launch)

    @property
    def roles(self) -> tuple[str, ...]:
        return (ACTOR, CRITIC) if self.config.values.get(keys.ESTIMATOR) == "gae" else (ACTOR,)

    @cached_property
    def world(self) -> int:
        return self.size(keys.GPUS_PER_NODE) * self.size(keys.NODES)

    @cached_property
    def samples(self) -> int:
        return self.size(keys.PROMPTS) * self.size(keys.GROUP)

    @property
    def generated_key(self) -> str:
        """The key of the prompts that are loaded and sent to the engine at once."""
        return keys.PROMPTS if self.config.get(keys.GENERATED_PROMPTS) is None else keys.GENERATED_PROMPTS

    @property
    def lengths(self) -> Lengths:
        prompt, response = self.size(keys.PROMPT_LENGTH), self.size(keys.RESPONSE_LENGTH)
        return Lengths(prompt, response, prompt + response)

    def ulysses(self, role: str) -> int:
        return self.size(f"{role}.{keys.ULYSSES}", 1)

    def ranks(self, role: str) -> int:
        return max(1, self.world // self.ulysses(role))

    def update(self, role: str) -> int:
        """Samples in one optimizer step, over all GPUs."""
        return self.size(f"{role}.{keys.UPDATE}") * self.size(keys.GROUP)

    def rank_update(self, role: str) -> int:
        """A rank's part of an update, rounded down as the worker does."""
        if self.has("rounds-before-ulysses"):
            return self.update(role) // self.world * self.ulysses(role)
        return self.update(role) // self.ranks(role)

    def rank_samples(self, role: str) -> int:
        return self.samples // self.ranks(role)

    def piece(self, total: int, size: int) -> int | None:
        """The size of the pieces that `DataProto.split(size)` makes; None where it raises."""
        count = total // size if size else 0
        return total // count if count and not total % (size if self.has("equal-splits") else count) else None

    def packs_by_tokens(self, role: str) -> bool:
        return self.has("dynamic-batching") and self.config.flag(f"{role}.dynamic_batching")

    def step(self) -> StepSizes:
        return StepSizes(
            world=if_known(lambda: self.world),
            ranks=if_known(lambda: self.ranks(ACTOR)),
            prompts=self.size_if_known(keys.PROMPTS),
            group=self.size_if_known(keys.GROUP),
            update=if_known(lambda: self.update(ACTOR)),
            epochs=self.size_if_known(f"{ACTOR}.ppo_epochs"),
            micro_batch=self.size_if_known(f"{ACTOR}.{keys.MICRO_BATCH}"),
            token_budget=None,
            keys=(
                (keys.PROMPTS, keys.GROUP),
                (f"{ACTOR}.{keys.UPDATE}", f"{ACTOR}.ppo_epochs"),
                self.keys(keys.GPUS_PER_NODE, keys.NODES, f"{ACTOR}.{keys.ULYSSES}"),
                (f"{ACTOR}.{keys.MICRO_BATCH}",),
            ),
        )

    def split(self) -> BatchSplit:
        split = super().split()
        if not if_known(lambda: self.packs_by_tokens(ACTOR)):
            return split
        last = replace(split.tree[MICRO_BATCH], note="at most: dynamic_batching packs shorter samples into fewer")
        return replace(split, tree=(*split.tree[:MICRO_BATCH], last))

    @property
    def most_fixes(self) -> int:
        return 3

    @property
    def most_fixes_elsewhere(self) -> int:
        return 1

    def shows(self, name: str) -> bool:
        return self.knows(name) and (CRITIC in self.roles or not name.startswith(CRITIC))

    def choices(self, name: str) -> tuple[object, ...]:
        return () if name == keys.LOGGERS else tuple(self.release.choices.get(name, ()))

    def short(self, key: str) -> str:
        return key.removeprefix("worker.") if key.startswith(CRITIC) else key.rpartition(".")[2]

    def doubt(self, problem: Problem) -> str | None:
        if self.file and not self.file.readable and any(key not in self.config.origins for key in problem.keys):
            return f"But {self.file.name} wasn't read, and may say otherwise."
        if self.release.source == "inferred" and problem.id.partition(":")[0] in _OFTEN_FORKED:
            return "But a fork may allow it, and your EasyR1's source wasn't found."
        return None


_OFTEN_FORKED = ("easyr1-unknown-choice", "easyr1-model-not-packed", "easyr1-unset")
