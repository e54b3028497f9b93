"""The search over a trainer's knobs: turn them in order of preference until it fits, then turn back what can be."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rltui.planning.fit.trials import Trial, Trials
    from rltui.trainers.trainer import Knob
    from rltui.workload.batch import BatchSplit
    from rltui.workload.estimate import MemoryEstimate, PhaseName

COMFORTABLE = 0.9
"""The share of a GPU above which the verdict is `tight`."""
ENGINE_FAILURE_GIB = 1000
"""An engine that won't start counts as far over, so that no saving is worth it."""
ROUNDS = 2
NEGLIGIBLE_GIB = 0.01


@dataclass(frozen=True)
class Turn:
    knob: Knob
    value: object


@dataclass(frozen=True)
class Goal:
    """How full each phase may make the GPU."""

    share: float = COMFORTABLE
    phase_shares: Mapping[PhaseName, float] = field(default_factory=dict)
    engine_is_known_to_start: bool = False

    def over(self, memory: MemoryEstimate) -> dict[PhaseName, float]:
        """GiB by which each phase misses it."""
        missed: dict[PhaseName, float] = {}
        for phase in memory.phases:
            gib = phase.gib - (memory.capacity_gib or 0) * self.phase_shares.get(phase.name, self.share)
            if gib > 0:
                missed[phase.name] = missed.get(phase.name, 0) + gib
        doubt = memory.engine_risk or memory.sequences_in_cache == 0
        if memory.engine_problem or (doubt and not self.engine_is_known_to_start):
            missed |= {"start-up": ENGINE_FAILURE_GIB, "rollout": missed.get("rollout", 0)}
        return missed

    def excess_gib(self, memory: MemoryEstimate) -> float:
        """Zero means that it is met."""
        return inf if memory.verdict == "unknown" else sum(self.over(memory).values())


ROOMY, TIGHT = Goal(), Goal(1.0)


def same_experiment(before: BatchSplit, after: BatchSplit) -> bool:
    names = ("prompts_per_step", "samples_per_step", "updates_per_step")
    pairs = ((getattr(before, name), getattr(after, name)) for name in names)
    return all(old == new for old, new in pairs if old is not None)


class MemoryReducer:
    def __init__(self, trials: Trials, goal: Goal) -> None:
        self.trials, self.goal = trials, goal
        self.knobs = tuple(trials.trainer.knobs(trials.job))

    def solve(self, knobs: Sequence[Knob]) -> list[Turn] | None:
        turns: list[Turn] = []
        for _ in range(ROUNDS):  # A later knob can make an earlier one's values valid.
            before = self._excess(turns)
            for knob in knobs:
                if self._excess(turns) == 0:
                    break
                if self._could_help(knob, turns):
                    turns = self._turned(knob, turns)
            if self._excess(turns) == 0:
                return self._relaxed(turns)
            if self._excess(turns) >= before:
                break
        return None

    def enlarged(self) -> Iterator[Turn]:
        """The largest micro-batch that still fits, for each knob that is one."""
        for knob in self.knobs:
            _, larger = self._sides(knob)
            roomy = [value for value in larger if knob.micro_batch and self._fits_at_worst([Turn(knob, value)])]
            if roomy:
                yield Turn(knob, roomy[-1])

    def trial(self, turns: Sequence[Turn]) -> Trial | None:
        """None if it is invalid. A turn that isn't meant to change the global batch has the batch restored."""
        changes: dict[str, object] = {}
        for turn in turns:
            changes |= {**turn.knob.along_with, turn.knob.key: turn.value}
        trial = self.trials.at(changes)
        if any(turn.knob.effect == "experiment" for turn in turns) or self._keeps_batch(trial):
            return trial if trial.valid else None
        for knob in self.knobs:
            for value in knob.values if not knob.phases and knob.effect != "experiment" else ():
                restored = self.trials.at({**changes, knob.key: value})
                if self._keeps_batch(restored) and restored.valid:
                    return restored
        return None

    def _keeps_batch(self, trial: Trial) -> bool:
        return same_experiment(self.trials.at({}).batch, trial.batch)

    def _excess(self, turns: Sequence[Turn]) -> float:
        trial = self.trial(turns)
        return inf if trial is None else self.goal.excess_gib(trial.memory)

    def _fits_at_worst(self, turns: Sequence[Turn]) -> bool:
        trial = self.trial(turns)
        return (
            trial is not None
            and self._excess(turns) == 0
            and (trial.high_gib or inf) <= (trial.memory.capacity_gib or 0)
        )

    def _could_help(self, knob: Knob, turns: Sequence[Turn]) -> bool:
        trial = self.trial(turns)
        return trial is not None and not self.goal.over(trial.memory).keys().isdisjoint(knob.phases)

    def _turned(self, knob: Knob, turns: list[Turn]) -> list[Turn]:
        """With this knob at its best. A turn that gains nothing yet is kept if it should save: two passes can share
        one phase, and only both together lower it. `_relaxed` takes it back if it wasn't needed."""
        others = [turn for turn in turns if turn.knob.key != knob.key]
        best, least = turns, self._excess(turns)
        for saves, side in zip((True, False), self._sides(knob), strict=True):
            for value in reversed(side):
                candidate = [*others, Turn(knob, value)]
                excess = self._excess(candidate)
                if excess < least - NEGLIGIBLE_GIB or (excess <= least and saves and best is turns):
                    best, least = candidate, excess
                if excess < ENGINE_FAILURE_GIB:  # The furthest value that works stands for its side.
                    break
        return best

    def _only_needed(self, turns: list[Turn]) -> list[Turn]:
        for turn in reversed(turns):
            without = [other for other in turns if other is not turn]
            if self._excess(without) == 0:
                turns = without
        return turns

    def _relaxed(self, turns: list[Turn]) -> list[Turn]:
        turns = self._only_needed(turns)
        for turn in reversed(turns):
            side = next(side for side in self._sides(turn.knob) if turn.value in side)
            options = ([Turn(turn.knob, value) if other is turn else other for other in turns] for value in side)
            turns = next(option for option in options if self._excess(option) == 0)
        # A turn may have been needed only by another's furthest value.
        return self._only_needed(turns)

    def _sides(self, knob: Knob) -> tuple[list[object], list[object]]:
        """The values that usually save memory (smaller, or switched on) and the rest, each nearest first."""
        current = self.trials.job.config.values.get(knob.key)
        values = [value for value in knob.values if value != current]
        numbers = sorted(value for value in values if isinstance(value, int | float) and not isinstance(value, bool))
        if not numbers:
            return [value for value in values if value is not False], [value for value in values if value is False]
        pivot = current if isinstance(current, int | float) else inf
        return [value for value in reversed(numbers) if value < pivot], [value for value in numbers if value > pivot]
