"""Tries settings on the config alone, without editing any file, so that a search can afford hundreds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from rltui.facts.situation import job_of
from rltui.planning.memory_inputs import estimate_job, real_lengths

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.planning.plan import Plan
    from rltui.trainers.trainer import Job, Trainer
    from rltui.workload.batch import BatchSplit
    from rltui.workload.estimate import MemoryEstimate

MOST_VALUES_LISTED = 12


class Trials:
    def __init__(self, trainer: Trainer, job: Job, facts: Facts) -> None:
        self.trainer, self.job, self.facts = trainer, job, facts
        self.needs = trainer.needs(job)
        self.lengths = real_lengths(self.needs, facts)
        self._tried: dict[str, Trial] = {}

    @classmethod
    def of(cls, plan: Plan, facts: Facts) -> Trials | None:
        if plan.trainer is None or plan.release is None:
            return None
        return cls(plan.trainer, job_of(plan.launch, plan.release, plan.config, facts), facts)

    def __len__(self) -> int:
        return len(self._tried)

    def at(self, changes: Mapping[str, object]) -> Trial:
        current = self.job.config.values
        changes = {key: value for key, value in changes.items() if key not in current or current[key] != value}
        name = repr(sorted(changes.items()))
        if name not in self._tried:
            self._tried[name] = Trial(self, changes)
        return self._tried[name]


class Trial:
    """Each answer is worked out only when it is asked for."""

    def __init__(self, trials: Trials, changes: Mapping[str, object]) -> None:
        self._trials, self.changes = trials, changes
        self.job = replace(trials.job, config=trials.job.config.with_values(changes))

    @cached_property
    def valid(self) -> bool:
        return self._trials.trainer.is_valid(self.job)

    @cached_property
    def batch(self) -> BatchSplit:
        return self._trials.trainer.batch(self.job)

    @cached_property
    def memory(self) -> MemoryEstimate:
        """Without its range."""
        return self._estimate(ranged=False)

    @cached_property
    def high_gib(self) -> float | None:
        return self._estimate(ranged=True).high_gib

    def _estimate(self, *, ranged: bool) -> MemoryEstimate:
        trials = self._trials
        return estimate_job(trials.trainer, self.job, trials.needs, trials.facts, trials.lengths, ranged=ranged)


def valid_values(plan: Plan, facts: Facts, key: str) -> list[object]:
    choices = next((entry.choices for entry in plan.key_help if entry.key == key), ())
    trials = Trials.of(plan, facts)
    if choices or trials is None:
        return list(choices)
    current = plan.config.values.get(key)
    offered = {value for knob in trials.trainer.knobs(trials.job) if knob.key == key for value in knob.values}
    if not offered or type(current) is not int or any(type(value) is not int for value in offered):
        return []
    numbers = sorted((value for value in (*offered, current) if isinstance(value, int)), key=lambda n: abs(n - current))
    valid = [number for number in dict.fromkeys(numbers) if trials.at({key: number}).valid]
    return [*sorted(valid[:MOST_VALUES_LISTED])]
