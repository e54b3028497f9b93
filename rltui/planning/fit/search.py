"""Finds the smallest changes that make a launch valid and fit. Each is checked by really editing the launch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import inf
from typing import TYPE_CHECKING

from rltui.findings import MILDEST_FIRST, Fix, InputError, worst_effect
from rltui.planning.consequences import weighed
from rltui.planning.editing import config_of, with_fix
from rltui.planning.fit.make_valid import blocking, combined, make_valid
from rltui.planning.fit.reduce_memory import ROOMY, TIGHT, Goal, MemoryReducer, Turn, same_experiment
from rltui.planning.fit.trials import Trials
from rltui.planning.memory_inputs import fullest_gpu
from rltui.planning.plan import Fit, FitOption, Plan
from rltui.planning.planner import plan
from rltui.planning.values import format_value
from rltui.workload.hardware import GIB, Hardware

if TYPE_CHECKING:
    from rltui.facts.known import Facts
    from rltui.launchfile.launch import Launch
    from rltui.trainers.trainer import Knob

REPAIRS_THE_SCRIPT = "repair the script"
MOST_OPTIONS = 3
MOST_KEYS_TO_BE_MILDER = 3
TRIALS_FOR_ALTERNATIVES = 250
GPUS_PER_NODE = 8
GPU_COUNTS = (2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)


def fit(launch: Launch, facts: Facts, goal: Goal = ROOMY) -> Fit:
    start = plan(launch, facts)
    mended = make_valid(start, facts)
    if mended is None:
        return Fit(f"No change of settings was found that clears this: {blocking(start)[0].title}.")
    repair, valid = mended
    if valid.memory.verdict == "unknown":
        unchecked = f"Memory is unknown ({valid.memory.reason})"
        if not repair.changes_launch:
            return Fit(f"It is valid. {unchecked}.", needed=False)
        return Fit(f"This makes it valid. {unchecked}.", (_option(start, facts, repair, valid, ()),))
    if goal.excess_gib(valid.memory) > 0:
        return _Search(start, facts, repair, valid, goal).smaller()
    if repair.changes_launch:
        return Fit("This makes it valid, and it fits.", (_option(start, facts, repair, valid, ()),))
    larger = tuple(_Search(start, facts, repair, valid, goal).larger())
    return Fit("It fits, with room for a larger micro-batch." if larger else "It fits.", larger, needed=False)


class _Search:
    """From `valid`, which is `start` after `repair`."""

    def __init__(
        self,
        start: Plan,
        facts: Facts,
        repair: Fix,
        valid: Plan,
        goal: Goal,
        trials: Trials | None = None,
    ) -> None:
        self.start, self.facts, self.repair, self.valid = start, facts, repair, valid
        trials = Trials.of(valid, facts) if trials is None else trials
        assert trials is not None, "only a known trainer has a memory verdict"
        self.reducer = MemoryReducer(trials, goal)
        self.harmless = [knob for knob in self.reducer.knobs if knob.phases and knob.effect != "experiment"]

    def larger(self) -> Iterator[FitOption]:
        options = (self._verified([turn]) for turn in self.reducer.enlarged())
        return (replace(option, cost="faster updates, less headroom") for option in options if option)

    def smaller(self) -> Fit:
        options = self._options(self.harmless)
        may_be_tight = self.reducer.goal is ROOMY
        fits_tightly = may_be_tight and TIGHT.excess_gib(self.valid.memory) == 0 and not self.repair.changes_launch
        if len(options) < MOST_OPTIONS and may_be_tight and not fits_tightly:
            # Less room is offered last, and the list must stay mildest first.
            worst = max(map(_harm, options), default=0)
            options += tuple(each for each in self._tightly() if each not in options and _harm(each) >= worst)
        if options:
            return Fit("Each change below is valid and fits.", options)
        if fits_tightly:
            return Fit("It fits, but tightly, and no setting gives it more room.", needed=False)
        memory = self.valid.memory
        if (memory.uncorrected_gib or inf) < (memory.capacity_gib or 0) and (held := self._held_by_others_gib()):
            return Fit(f"It would fit but for the {held} GiB that other processes hold. Choose other GPUs, or wait.")
        gpus, options = self._last_resorts()
        if may_be_tight and not options and not gpus:  # A phase that no setting lowers may be tight, yet fit.
            gpus, options = self._tight()._last_resorts()
        unless = " without changing the experiment" if options else ""
        would = f"It would fit on {gpus} GPUs of this size" if gpus else "Nor was one on more of them"
        return Fit(f"No fit was found on these GPUs{unless}. {would}.", options, gpus_needed=gpus)

    def _held_by_others_gib(self) -> int:
        gpu = fullest_gpu(self.valid.hardware, self.valid.needs)
        return round((gpu.used_bytes or 0) / GIB) if gpu else 0

    def _last_resorts(self) -> tuple[int | None, tuple[FitOption, ...]]:
        """More GPUs, and changes to the experiment."""
        gpus, spread = self._fewest_gpus()
        return gpus, (*spread, *self._options([knob for knob in self.reducer.knobs if knob.phases]))[:MOST_OPTIONS]

    def _tight(self) -> _Search:
        return _Search(self.start, self.facts, self.repair, self.valid, TIGHT, self.reducer.trials)

    def _tightly(self) -> list[FitOption]:
        search = self._tight()
        return list(islice(filter(None, map(search._verified, search._solutions(search.harmless))), 1))

    def _options(self, knobs: Sequence[Knob]) -> tuple[FitOption, ...]:
        """The mildest effect first, then the fewest keys, then the trainer's order of preference."""
        options = islice(filter(None, map(self._verified, self._solutions(knobs))), MOST_OPTIONS)
        return tuple(sorted(options, key=lambda option: (_harm(option), len(option.fix.set))))

    def _solutions(self, knobs: Sequence[Knob]) -> Iterator[list[Turn]]:
        """Those of a milder effect, the preferred one, then others that each do without one key of an earlier one."""
        seen: list[set[str]] = []
        for turns in self._milder_solutions(knobs):
            if (keys := {turn.knob.key for turn in turns}) not in seen:
                seen.append(keys)
                yield turns
        bans: list[frozenset[str]] = [frozenset()]
        followed: list[set[str]] = []
        for banned in bans:
            if followed and len(self.reducer.trials) > TRIALS_FOR_ALTERNATIVES:
                return
            found = self.reducer.solve([knob for knob in knobs if knob.key not in banned])
            if found is not None and (keys := {turn.knob.key for turn in found}) not in followed:
                followed.append(keys)
                bans.extend(banned | {turn.knob.key} for turn in found)
                if keys not in seen:
                    yield found

    def _milder_solutions(self, knobs: Sequence[Knob]) -> Iterator[list[Turn]]:
        """Without the knobs of the worst effect. Switching on every offload to spare one micro-batch is no bargain."""
        for harm in sorted({MILDEST_FIRST.index(knob.effect) for knob in knobs})[:-1]:
            turns = self.reducer.solve([knob for knob in knobs if MILDEST_FIRST.index(knob.effect) <= harm])
            if turns is not None and sum(1 + len(turn.knob.along_with) for turn in turns) <= MOST_KEYS_TO_BE_MILDER:
                yield turns

    def _verified(self, turns: Sequence[Turn]) -> FitOption | None:
        """Other settings may be computed from a key, so only the edited launch tells what a change really does."""
        trial = self.reducer.trial(turns)
        if trial is None:
            return None
        fix = combined(self.repair, Fix("", set=trial.changes, effect=worst_effect(t.knob.effect for t in turns)))
        try:
            fix, launch = weighed(self.start, self.facts, fix)
        except InputError:
            return None
        result = plan(launch, self.facts)
        if blocking(result) or self.reducer.goal.excess_gib(result.memory) > 0:
            return None
        return _option(self.start, self.facts, fix, result, turns)

    def _fewest_gpus(self) -> tuple[int | None, tuple[FitOption, ...]]:
        """How many would do, by bisection; and the change itself, if this machine has them."""
        using = (self.valid.needs.gpus_per_node or 1) * (self.valid.needs.nodes or 1)
        counts = [count for count in GPU_COUNTS if count > using]
        found: tuple[int | None, tuple[FitOption, ...]] = None, ()
        while counts:
            middle = (len(counts) - 1) // 2
            count, search = counts[middle], self._on(counts[middle])
            turns = search.reducer.solve(search.harmless) if search else None
            if search and turns is not None:
                option = search._verified(turns) if count <= len(self.valid.hardware.gpus) else None
                found = count, (replace(option, cost=f"takes {count} GPUs"),) if option else ()
            # With no valid split for that many, fewer is the only hope.
            counts = counts[middle + 1 :] if search and turns is None else counts[:middle]
        return found

    def _on(self, count: int) -> _Search | None:
        facts, trials, per_node = self.facts, self.reducer.trials, min(count, GPUS_PER_NODE)
        kind = fullest_gpu(self.valid.hardware, self.valid.needs)
        if kind and count > len(self.valid.hardware.gpus):
            imagined = Hardware.of(replace(kind, used_bytes=None), per_node, source="--gpus", count_known=False)
            facts = replace(facts, choices=replace(facts.choices, hardware=imagined))
        resized = Fix("", set=trials.trainer.resize(trials.job, per_node, count // per_node))
        mended = make_valid(self.start, facts, combined(self.repair, resized)) if resized.set else None
        return _Search(self.start, facts, *mended, self.reducer.goal) if mended else None


def _harm(option: FitOption) -> int:
    return MILDEST_FIRST.index(option.fix.effect)


def _needed_settings(start: Plan, facts: Facts, fix: Fix) -> dict[str, object]:
    """Without the keys that are set to the values that they have, unless that is what keeps them there."""
    before = start.config.values
    changed = {key: value for key, value in fix.set.items() if key not in before or before[key] != value}
    if len(changed) == len(fix.set):
        return changed
    try:
        after = config_of(with_fix(start.launch, facts, replace(fix, set=changed)), facts).values
    except InputError:
        return dict(fix.set)
    return {key: value for key, value in fix.set.items() if key in changed or after.get(key) != value}


def _option(start: Plan, facts: Facts, fix: Fix, result: Plan, turns: Sequence[Turn]) -> FitOption:
    before, settings = start.config.values, _needed_settings(start, facts, fix)
    changes = [
        f"keep {key} at {format_value(value)}"
        if key in before and before[key] == value
        else f"{key} {format_value(before.get(key))} → {format_value(value)}"
        for key, value in settings.items()
    ]
    changes += [f"remove {key}" for key in fix.unset] + [f"{name}={value}" for name, value in fix.env.items()]
    text = ", ".join(([REPAIRS_THE_SCRIPT] if fix.edits else []) + changes)
    moved = not blocking(start) and not same_experiment(start.batch, result.batch)
    fix = replace(fix, text=text, set=settings, effect="experiment" if moved else fix.effect)
    costs = [*dict.fromkeys(turn.knob.cost for turn in turns), *(["tight"] if result.memory.verdict == "tight" else [])]
    return FitOption(replace(fix, peak_gib=result.memory.peak_gib), "; ".join(costs) or "only what makes it valid")
