"""What a rule is written with: the problem that it finds, and the changes worth trying against it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import gcd, lcm
from typing import NamedTuple

from rltui.findings import Category, Effect, Fix, Severity

Changes = Mapping[str, object]

TRIALS_PER_PROPOSAL = 6


class Proposal(NamedTuple):
    """Changes to try in turn. The first that brings no error and no uneven split is worded and offered."""

    trials: Sequence[Changes]
    effect: Effect = "none"


class Problem(NamedTuple):
    """A broken rule."""

    id: str
    trait: str
    """It counts only in releases that have this trait, which is also its citation. Empty for all releases."""
    title: str
    cause: str
    keys: tuple[str, ...]
    """The one most at fault comes first."""
    proposals: Sequence[Proposal | Fix] = ()
    """Best first. A Fix has its own words, and may bring a warning. One that changes no key is offered untried."""
    severity: Severity = "error"
    category: Category = "batch-split"
    sources: tuple[str, ...] = ()
    """In place of the trait's citation."""
    ranked: bool = False
    """Whether its fixes keep the order of its proposals, whatever their effect on training."""

    @property
    def identity(self) -> tuple[str, ...]:
        """The same rule on the same key, whatever the numbers."""
        return (self.id, *self.keys[:1])


def restated(
    problems: Iterable[Problem],
    name: str,
    trait: str = "",
    *,
    keys: Sequence[str] = (),
    also: Iterable[str] = (),
    proposals: Sequence[Proposal | Fix] | None = None,
    category: Category | None = None,
    sources: tuple[str, ...] = (),
) -> Iterator[Problem]:
    """A shared rule's problems under a trainer's own id, with the keys or proposals that suit it better."""
    for problem in problems:
        yield problem._replace(
            id=name,
            trait=trait,
            keys=(*(keys or problem.keys), *also),
            proposals=problem.proposals if proposals is None else proposals,
            category=category or problem.category,
            sources=sources or (() if trait else problem.sources),
        )


def setting(changes: Changes, effect: Effect = "none") -> Proposal:
    return Proposal([changes], effect)


def nearest(key: str, current: int, among: Iterable[int], effect: Effect = "none") -> list[Proposal]:
    """One proposal that lowers the key and one that raises it, the closer first."""
    values = sorted(among)
    lower = values[bisect_right(values, 0) : bisect_left(values, current)][::-1]
    higher = values[bisect_right(values, current) :]
    sides = (higher, lower) if lower and higher and higher[0] - current < current - lower[0] else (lower, higher)
    return [Proposal([{key: value} for value in side[:TRIALS_PER_PROPOSAL]], effect) for side in sides if side]


def multiples_around(number: int, step: int) -> range:
    middle = number // step * step
    return range(max(step, middle - TRIALS_PER_PROPOSAL * step), middle + (TRIALS_PER_PROPOSAL + 1) * step, step)


def other_prompts(key: str, prompts: int, group: int, sample_multiple: int) -> list[Proposal]:
    """The nearest counts of prompts whose samples are a multiple of `sample_multiple`."""
    step = sample_multiple // gcd(sample_multiple, group)
    return nearest(key, prompts, multiples_around(prompts, step), "experiment")


def rescaled(prompts_key: str, update_key: str, prompts: int, group: int, update: int, multiple: int) -> Proposal:
    """Moves an update of samples to a nearby multiple and the prompts with it, keeping the updates in a step."""
    updates = max(1, round(prompts * group / update))
    step = lcm(multiple, group // gcd(group, updates))
    sizes = sorted(multiples_around(update, step), key=lambda size: abs(size - update))
    return Proposal([{prompts_key: size * updates // group, update_key: size} for size in sizes], "experiment")


def below_one(values: Mapping[str, object], keys: Iterable[str], trait: str = "") -> Iterator[Problem]:
    """The other rules are silent about a size that can't be divided by, so one has to name it."""
    for key in keys:
        if isinstance(value := values.get(key), int) and value < 1:
            yield Problem(f"size:{key}", trait, f"{key} is {value}", "It must be at least 1.", (key,))
