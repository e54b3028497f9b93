"""The rules of PPO's batch split, and of RLOO's while it shared PPO's loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from rltui.findings import Severity
from rltui.trainers.kit.grouped.proposals import InTurn, other_divisor, other_factor
from rltui.trainers.kit.grouped.step import ACCUMULATION, MICRO
from rltui.trainers.kit.problems import Problem, Proposal
from rltui.trainers.trl.steps import FEWEST_WHITENED, LEAVE_ONE_OUT, MINI_BATCHES, Episodes


def episodes_split_evenly(layout: Episodes) -> Iterator[Problem]:
    if not (faults := layout.faults):
        return
    per_gpu, parts, group, micro = layout.per_gpu, layout.config.size(MINI_BATCHES), layout.group, layout.micro
    sizes = f"Each GPU generates {per_gpu} samples a step, from {MICRO} and {ACCUMULATION}."

    def problem(
        rule: str, severity: Severity, title: str, cause: str, key: str, fits: Callable[[int], bool]
    ) -> Problem:
        """`fits` is asked about a GPU's samples."""

        def by_key() -> list[list[Proposal]]:
            factors = (other_factor(layout, each, per_gpu, fits) for each in (ACCUMULATION, MICRO))
            return [other_divisor(layout, key, per_gpu, 2 if key == LEAVE_ONE_OUT else 1), *factors]

        keys, sources = (key, MICRO, ACCUMULATION), layout.release.cite("trainer/{}_trainer.py, __init__", "episodes")
        return Problem(rule, "", title, cause, keys, InTurn(layout, by_key), severity, sources=sources, ranked=True)

    if (rule := "uneven-mini-batches") in faults:
        title = f"{per_gpu} samples don't make {parts} equal mini-batches"
        yield problem(rule, "error", title, sizes, MINI_BATCHES, lambda total: total % parts == 0)
    if (rule := "uneven-groups") in faults:
        title = f"{per_gpu} samples don't make groups of {group}"
        yield problem(rule, "error", title, sizes, LEAVE_ONE_OUT, lambda total: total % group == 0)
    if (rule := "small-group") in faults:
        title, cause = "rloo_k is 1, so the loss is NaN", "The baseline divides by k - 1."
        yield problem(rule, "warning", title, cause, LEAVE_ONE_OUT, lambda _: False)
    if (rule := "whitening") in faults:
        title = f"whiten_rewards needs {FEWEST_WHITENED} samples a GPU in a mini-batch, not {layout.mini_batch}"
        least = FEWEST_WHITENED * parts
        yield problem(rule, "error", title, sizes, MINI_BATCHES, lambda total: total >= least and total % parts == 0)
    if (rule := "short-micro-batch") in faults:
        title = f"A mini-batch of {layout.mini_batch} ends in a short micro-batch"
        cause = f"Its last {layout.mini_batch % micro} samples weigh as much as {micro} others."
        yield problem(rule, "warning", title, cause, MINI_BATCHES, lambda total: total % parts == 0)


RULES = (episodes_split_evenly,)
