"""The batch arithmetic of TRL's two training loops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, cast

from rltui.trainers.kit.grouped.groups import GroupedStep
from rltui.trainers.kit.grouped.step import (
    ACCUMULATION,
    GENERATION_STEPS,
    GROUP,
    MICRO,
)
from rltui.trainers.trl.layout import Trl
from rltui.trainers.trl.releases import TrlRelease
from rltui.workload.batch import SplitLevel

if TYPE_CHECKING:
    from rltui.trainers.trainer import Job

MINI_BATCHES, EPOCHS, LEAVE_ONE_OUT = "num_mini_batches", "num_ppo_epochs", "rloo_k"
FEWEST_WHITENED = 8


class Groups(Trl, GroupedStep[TrlRelease]):
    """GRPO, and RLOO since it was rebuilt on GRPO's trainer."""

    actor_key, reward_key = "model_name_or_path", "reward_model_name_or_path"
    response_key, group_key = "max_completion_length", GROUP

    @property
    def counts_samples(self) -> bool:
        return self.has("repeats_prompts")

    @property
    def generates_whole_step(self) -> bool:
        return self.has("accumulation_counts")

    def validation(self, trait: str) -> tuple[str, ...]:
        place = "config.py, __post_init__" if self.uses(GENERATION_STEPS) else "trainer.py, __init__"
        return self.release.cite("trainer/{}_" + place, trait)


class Episodes(Trl):
    """PPO, and RLOO while it shared PPO's loop. Their scripts read only the tokenizer from `model_name_or_path`."""

    actor_key, reward_key = "sft_model_path", "reward_model_path"
    response_key, group_key = "response_length", LEAVE_ONE_OUT
    breaks: ClassVar[Mapping[str, int]] = {
        "uneven-groups": 0,
        "small-group": 0,
        "uneven-mini-batches": 2,
        "whitening": 2,
        "short-micro-batch": 3,
    }

    @property
    def group(self) -> int:
        return self.config.size(LEAVE_ONE_OUT) if self.release.algorithm == "rloo" else 1

    @cached_property
    def per_gpu(self) -> int:
        """Samples that each GPU generates in a step."""
        rounds = self.config.size(MINI_BATCHES) if self.has("mini_batches_multiply") else 1
        return self.config.size(MICRO) * self.config.size(ACCUMULATION) * rounds

    @property
    def samples(self) -> int:
        return self.per_gpu * self.processes.total

    @property
    def mini_batch(self) -> int:
        return self.per_gpu // self.config.size(MINI_BATCHES)

    @property
    def micro(self) -> int:
        return max(1, min(self.config.size(MICRO), self.mini_batch))

    @property
    def updates(self) -> float:
        # The optimizer steps after every `ACCUMULATION` passes, wherever a mini-batch ends.
        passes = self.config.size(MINI_BATCHES) * -(-self.mini_batch // self.micro)
        return self._per_accumulation(passes * self.config.size(EPOCHS))

    def tests(self) -> Mapping[str, Callable[[], object]]:
        is_ppo = self.release.algorithm == "ppo"
        return {
            "uneven-mini-batches": lambda: self.per_gpu % self.config.size(MINI_BATCHES),
            "uneven-groups": lambda: self.per_gpu % self.group,
            "small-group": lambda: not is_ppo and self.group < 2,
            "whitening": lambda: is_ppo and self.config.flag("whiten_rewards") and self.mini_batch < FEWEST_WHITENED,
            "short-micro-batch": lambda: self.mini_batch % self.micro,
        }

    def tree(self) -> Iterator[SplitLevel]:
        size, count = self.config.size, self.processes
        text = f"{self.samples // self.group:,} prompts x {self.group} = {self.samples:,} samples"
        yield SplitLevel(text, 0, (LEAVE_ONE_OUT,) if self.group > 1 else ())
        yield SplitLevel(f"{count.label} x {self.per_gpu:,}", 1, count.keys)
        text = f"{size(EPOCHS)} epochs x {size(MINI_BATCHES)} mini of {self.mini_batch}"
        yield SplitLevel(text, 2, (EPOCHS, MINI_BATCHES))
        yield SplitLevel(f"{self.updates:g} updates of {size(ACCUMULATION)} x {self.micro}", 3, (MICRO, ACCUMULATION))


def layout_of(job: Job) -> Trl:
    return (Episodes if "episodes" in cast("TrlRelease", job.release).traits else Groups)(job)
