"""A step of transformers' Trainer: micro-batches on each process, which accumulate into updates."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import gcd
from typing import TYPE_CHECKING

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.backends.deepspeed import sizes_freed
from rltui.trainers.kit.batch import with_valid_values
from rltui.trainers.kit.layout import Layout, R
from rltui.workload.batch import BatchSplit, SplitLevel

if TYPE_CHECKING:
    from rltui.findings import Effect, Finding, Fix
    from rltui.trainers.kit.problems import Changes
    from rltui.trainers.kit.processes import Processes

MICRO, ACCUMULATION, GROUP = "per_device_train_batch_size", "gradient_accumulation_steps", "num_generations"
GENERATION_BATCH, GENERATION_STEPS = "generation_batch_size", "steps_per_generation"
EVAL_MICRO, EVAL_GROUP = "per_device_eval_batch_size", "num_generations_eval"


class TrainerStep(Layout[R], ABC):
    """Each training loop gives these sizes, and says which of its rules they break."""

    @cached_property
    @abstractmethod
    def processes(self) -> Processes: ...

    @property
    @abstractmethod
    def micro_batch_effect(self) -> Effect:
        """Of trading the micro-batch for accumulation."""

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

    def uses(self, key: str) -> bool:
        return key in self.config

    def chosen(self, key: str) -> int | None:
        """A size that is optional, and that this release may lack."""
        return self.config.size(key) if self.config.values.get(key) is not None and self.uses(key) else None

    def with_deepspeed_following(self, changes: Changes) -> Changes:
        return {**changes, **sizes_freed(self.config, changes)}

    def same_global_batch(self) -> dict[int, dict[str, int]]:
        """By each micro-batch that can give a step and an update the same samples, the other keys' values."""
        against = (ACCUMULATION, GENERATION_STEPS) if self.chosen(GENERATION_STEPS) else (ACCUMULATION,)
        micro, sizes = self.config.size(MICRO), {key: self.config.size(key) for key in against}
        options = divisors(micro * gcd(*sizes.values()))
        return {each: {key: size * micro // each for key, size in sizes.items()} for each in options}

    @property
    def most_fixes(self) -> int:
        return 5

    def break_note(self, finding: Finding) -> str:
        return with_valid_values(finding)

    def offered(self, fix: Fix) -> Fix:
        """DeepSpeed's keys are too long to list after the change that they follow."""
        return replace(fix, text=re.sub(r"(, deepspeed[\w.]+ \d+ → auto)+", ", DeepSpeed's copy → auto", fix.text))
