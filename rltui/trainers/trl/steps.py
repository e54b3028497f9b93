"""The batch arithmetic of TRL's two training loops."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, cast

from rltui.trainers.checks import if_known
from rltui.trainers.trl.layout import (
    ACCUMULATION,
    EVAL_GROUP,
    EVAL_MICRO,
    GENERATION_BATCH,
    GENERATION_STEPS,
    GROUP,
    MICRO,
    Trl,
)
from rltui.workload.batch import BatchSplit, SplitLevel

if TYPE_CHECKING:
    from rltui.findings import Finding
    from rltui.trainers.trainer import Job
    from rltui.trainers.trl.releases import TrlRelease

MINI_BATCHES, EPOCHS, LEAVE_ONE_OUT = "num_mini_batches", "num_ppo_epochs", "rloo_k"
FEWEST_WHITENED = 8


class Step(Trl, ABC):
    """Each loop gives these sizes, and says which of its rules they break."""

    @property
    @abstractmethod
    def group(self) -> int: ...

    @property
    @abstractmethod
    def micro(self) -> int:
        """Samples in one pass."""

    @property
    @abstractmethod
    def samples(self) -> int: ...

    @property
    @abstractmethod
    def updates(self) -> float: ...

    @abstractmethod
    def tests(self) -> Mapping[str, Callable[[], object]]:
        """By each rule's id, whether it is broken."""

    @abstractmethod
    def tree(self) -> Iterator[SplitLevel]: ...

    @cached_property
    def faults(self) -> set[str]:
        return {rule for rule, is_broken in self.tests().items() if if_known(is_broken)}

    @property
    def prompts(self) -> int | None:
        return None if self.samples % self.group else self.samples // self.group

    def split(self) -> BatchSplit:
        world = if_known(lambda: self.processes.total)
        return BatchSplit(
            world_size=world,
            data_parallel=world,
            prompts_per_step=if_known(lambda: self.prompts),
            samples_per_step=if_known(lambda: self.samples),
            updates_per_step=if_known(lambda: self.updates),
            micro_batch_per_gpu=if_known(lambda: self.micro),
            grad_accumulation=self.size_if_known(ACCUMULATION),
            tree=if_known(lambda: tuple(self.tree())) or (),
        )

    def broken_level(self, finding: Finding, tree: Sequence[SplitLevel]) -> int | None:
        """What only another release finds is about other numbers than the tree's."""
        return self.breaks.get(finding.id) if finding.id in self.faults else None

    def _per_accumulation(self, passes: int) -> float:
        accumulation = self.config.size(ACCUMULATION)
        return passes / accumulation if passes % accumulation else passes // accumulation


class Groups(Step):
    """GRPO, and RLOO since it was rebuilt on GRPO's trainer."""

    actor_key, reward_key = "model_name_or_path", "reward_model_name_or_path"
    response_key, group_key = "max_completion_length", GROUP
    breaks: ClassVar[Mapping[str, int]] = {
        "small-group": 0,
        "uneven-groups": 0,
        "generation-sized-twice": 1,
        "uneven-generation-batch": 1,
        "uneven-eval-groups": 4,
    }

    @property
    def group(self) -> int:
        return self.config.size(GROUP)

    @property
    def micro(self) -> int:
        """The first GRPO counted prompts."""
        return self.config.size(MICRO) * (1 if self.has("repeats_prompts") else self.group)

    @cached_property
    def per_pass(self) -> int:
        """Samples in one pass on all GPUs."""
        return self.micro * self.processes.total

    @property
    def passes(self) -> int:
        """Micro-batches on each GPU in one step."""
        if batch := self.chosen(GENERATION_BATCH):
            return batch // self.per_pass
        return self.chosen(GENERATION_STEPS) or self.config.size(ACCUMULATION)

    @cached_property
    def samples(self) -> int:
        return self.chosen(GENERATION_BATCH) or self.per_pass * self.passes

    @cached_property
    def generated_at_once(self) -> int:
        return self.samples if self.has("accumulation_counts") else self.per_pass

    @property
    def sizing_key(self) -> str:
        """The one that decides how many are generated at once."""
        if not self.has("accumulation_counts"):
            return MICRO
        return next(filter(self.chosen, (GENERATION_BATCH, GENERATION_STEPS)), ACCUMULATION)

    @property
    def iterations(self) -> int:
        return self.chosen("num_iterations") or 1

    @property
    def updates(self) -> float:
        return self._per_accumulation(self.iterations * self.passes)

    @property
    def evaluates(self) -> bool:
        strategy = self.config.get("eval_strategy")
        return isinstance(strategy, str) and strategy != "no"

    @property
    def eval_samples(self) -> int:
        return self.config.size(EVAL_MICRO) * self.processes.total

    @property
    def eval_group_key(self) -> str:
        return EVAL_GROUP if self.chosen(EVAL_GROUP) else GROUP

    @property
    def eval_group(self) -> int:
        return self.config.size(self.eval_group_key)

    def tests(self) -> Mapping[str, Callable[[], object]]:
        sizes = (GENERATION_BATCH, GENERATION_STEPS)
        return {
            "small-group": lambda: self.group < 2,
            "generation-sized-twice": lambda: all(self.uses(key) and self.config.get(key) is not None for key in sizes),
            # The findings name the GPUs, so nothing is said while their number is unknown.
            "uneven-groups": lambda: self.per_pass and self.generated_at_once % self.group,
            "uneven-generation-batch": lambda: self.samples % self.per_pass,
            "uneven-eval-groups": lambda: (
                self.has("repeats_prompts") and self.evaluates and self.eval_samples % self.eval_group
            ),
        }

    def keys_behind(self, rule: str) -> tuple[str, ...]:
        if rule == "small-group":
            return (GROUP,)
        if rule == "generation-sized-twice":
            return (GENERATION_BATCH, GENERATION_STEPS)
        if rule == "uneven-groups":
            keys = tuple(dict.fromkeys((GROUP, MICRO, self.sizing_key)))
        elif rule == "uneven-generation-batch":
            keys = (GENERATION_BATCH, MICRO)
        else:
            keys = (EVAL_MICRO, self.eval_group_key, "eval_strategy")
        return (*keys, *self.processes.keys[:1])

    def tree(self) -> Iterator[SplitLevel]:
        def keys(line: int, usual: str) -> tuple[str, ...]:
            broken = (rule for rule, at in self.breaks.items() if at == line and rule in self.faults)
            return next(map(self.keys_behind, broken), (usual,))

        count, accumulation, at_once = self.processes, self.config.size(ACCUMULATION), self.generated_at_once
        prompts = f"{self.samples / self.group:,.2f}".rstrip("0").rstrip(".")
        text = f"{prompts} prompt{'s' * (prompts != '1')} x {self.group} = {self.samples:,} samples"
        yield SplitLevel(text, 0, keys(0, GROUP), note=f"generated {at_once:,} at a time" * (at_once != self.samples))
        text = f"{self.updates:.4g} update{'s' * (self.updates != 1)} of {self.per_pass * accumulation:,}"
        note = f"each sample is used {self.iterations} times (num_iterations)" * (self.iterations > 1)
        yield SplitLevel(text, 1, keys(1, ACCUMULATION), note=note)
        yield SplitLevel(f"{count.label} x {self.micro * accumulation:,}", 2, count.keys)
        yield SplitLevel(
            f"{accumulation} micro-batch{'es' * (accumulation > 1)} of {self.micro}", 3, (MICRO, ACCUMULATION)
        )
        if if_known(lambda: self.evaluates):
            yield SplitLevel(f"eval: {self.eval_samples:,} in groups of {self.eval_group}", 0, keys(4, EVAL_MICRO))


class Episodes(Step):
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


def layout_of(job: Job) -> Step:
    return (Episodes if "episodes" in cast("TrlRelease", job.release).traits else Groups)(job)
