"""The rules of GRPO's batch split."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix
from rltui.trainers.kit.grouped import rules
from rltui.trainers.kit.problems import Problem
from rltui.trainers.trl.steps import Groups


def group_has_two_samples(layout: Groups) -> Iterator[Problem]:
    return rules.group_has_two_samples(layout, layout.release.algorithm.upper())


def generation_is_sized_once(layout: Groups) -> Iterator[Problem]:
    if (rule := "generation-sized-twice") in layout.faults:
        keys = layout.keys_behind(rule)
        fixes = [Fix(f"Remove {key}", unset=(key,)) for key in reversed(keys)]
        title, cause = f"{keys[0]} and {keys[1]} are both set", "Each gives the other, so TRL refuses both at once."
        yield Problem(rule, "", title, cause, keys, fixes, sources=layout.validation("accumulation_counts"))


RULES = (
    group_has_two_samples,
    generation_is_sized_once,
    rules.samples_make_whole_groups,
    rules.generation_batch_fills_passes,
    rules.evaluation_makes_whole_groups,
)
