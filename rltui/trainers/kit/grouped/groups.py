"""A step that generates `num_generations` responses to each prompt, and then trains on them."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar

from rltui.trainers.checks import if_known
from rltui.trainers.kit.grouped.step import (
    ACCUMULATION,
    EVAL_GROUP,
    EVAL_MICRO,
    GENERATION_BATCH,
    GENERATION_STEPS,
    GROUP,
    MICRO,
    TrainerStep,
)
from rltui.trainers.kit.layout import R
from rltui.workload.batch import SplitLevel


class GroupedStep(TrainerStep[R]):
    """The rules read three traits: `checks_train_batch`, `checks_eval_batch` and `floors_generation_batch`."""

    breaks: ClassVar[Mapping[str, int]] = {
        "small-group": 0,
        "uneven-groups": 0,
        "generation-sized-twice": 1,
        "uneven-generation-batch": 1,
        "uneven-eval-groups": 4,
    }

    @property
    def counts_samples(self) -> bool:
        """Whether the micro-batch counts samples. Otherwise it counts prompts, each with all its responses."""
        return True

    @property
    def generates_whole_step(self) -> bool:
        """Otherwise each pass generates its own samples."""
        return True

    @abstractmethod
    def validation(self, trait: str) -> tuple[str, ...]:
        """Where the trainer enforces the rules of a trait."""

    @property
    def group(self) -> int:
        return self.config.size(GROUP)

    @property
    def micro(self) -> int:
        return self.config.size(MICRO) * (1 if self.counts_samples else self.group)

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
        return self.samples if self.generates_whole_step else self.per_pass

    @property
    def sizing_key(self) -> str:
        """The one that decides how many are generated at once."""
        if not self.generates_whole_step:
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
                self.counts_samples and self.evaluates and self.eval_samples % self.eval_group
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
