"""The rules on batch sizes."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.problems import Problem, Proposal, below_one, nearest, other_prompts, rescaled, setting
from rltui.trainers.slime import flags
from rltui.trainers.slime.flags import BUDGET, GPUS, GROUP, MICRO, NODES, PROMPTS, UPDATE_COUNT, UPDATE_SIZE
from rltui.trainers.slime.layout import GRID, Slime

FIRST_BUDGET = 8192


def _other_updates(layout: Slime) -> list[Proposal]:
    """Sizes that divide the step and suit the GPUs, through the flag that the launch uses."""
    unit = if_known(lambda: layout.data_parallel * layout.size(MICRO)) or 1
    sizes = [size for size in divisors(layout.samples) if not size % unit]
    if layout.update_key == UPDATE_COUNT:
        counts = [layout.samples // size for size in sizes]
        return nearest(UPDATE_COUNT, layout.size(UPDATE_COUNT), counts, "experiment")
    both = rescaled(PROMPTS, UPDATE_SIZE, layout.size(PROMPTS), layout.size(GROUP), layout.stated_update, unit)
    return nearest(UPDATE_SIZE, layout.stated_update, sizes, "experiment") or [both]


def sizes_are_positive(layout: Slime) -> Iterator[Problem]:
    keys = (PROMPTS, GROUP, UPDATE_SIZE, UPDATE_COUNT, MICRO, *GRID, flags.ENGINE_SIZE)
    for problem in below_one(layout.config.values, (*keys, *((NODES, GPUS) if layout.trains else ()))):
        yield problem._replace(category="config")


def update_is_stated_once(layout: Slime) -> Iterator[Problem]:
    config = layout.config
    if config.get(UPDATE_COUNT) is None:
        if config.get(UPDATE_SIZE) is None and layout.trains:
            cause = f"Megatron then takes one micro-batch on each GPU as an update: {layout.update:,} samples."
            is_refused = layout.has("whole-updates")
            yield Problem(
                "update-unset",
                "whole-updates" if is_refused else "steps-set-update",
                f"Neither {UPDATE_SIZE} nor {UPDATE_COUNT} is set",
                "It stops at start-up." if is_refused else cause,
                (UPDATE_SIZE, UPDATE_COUNT),
                [setting({UPDATE_COUNT: 1}, "experiment")],
                "error" if is_refused else "warning",
            )
        return
    count = layout.size(UPDATE_COUNT)
    derived = layout.samples // count
    if not derived:
        title = f"{layout.samples:,} samples can't make {count:,} updates"
        proposals = [setting({UPDATE_COUNT: 1}, "experiment")]
        yield Problem("update-disagrees", "steps-set-update", title, "Each would be empty.", (UPDATE_COUNT,), proposals)
    elif (stated := layout.size(UPDATE_SIZE, derived)) != derived:
        yield Problem(
            "update-disagrees",
            "steps-set-update",
            f"{layout.samples:,} samples in {count:,} updates make {derived:,} each, not {stated:,}",
            f"Given both, {UPDATE_SIZE} must be what {UPDATE_COUNT} works out to. It stops at start-up.",
            (UPDATE_SIZE, UPDATE_COUNT),
            [setting({UPDATE_SIZE: None}), setting({UPDATE_COUNT: None})],
        )


def samples_fill_updates(layout: Slime) -> Iterator[Problem]:
    samples, update = layout.samples, layout.update
    if not samples % update or layout.trains_remainder or layout.own("use_dynamic_global_batch_size"):
        return
    keys = (layout.update_key, PROMPTS, GROUP)
    proposals = [*_other_updates(layout), *other_prompts(PROMPTS, layout.size(PROMPTS), layout.size(GROUP), update)]
    title = f"{samples:,} samples don't split into updates of {update:,}"
    if layout.has("whole-updates"):
        yield Problem("samples-by-update", "whole-updates", title, "It stops at start-up.", keys, proposals)
    elif samples < update and layout.trains:
        title = f"A step's {samples:,} samples don't fill an update of {update:,}"
        cause = f"{UPDATE_SIZE} counts samples, and a step needs at least one update. It stops before it trains."
        yield Problem("update-over-samples", "steps-set-update", title, cause, keys, proposals)
    elif layout.trains:
        cause = f"The last {samples % update:,} of each step are generated and never trained on."
        yield Problem("samples-by-update", "steps-set-update", title, cause, keys, proposals, "warning")


def update_splits_over_gpus(layout: Slime) -> Iterator[Problem]:
    update, ranks, micro = layout.stated_update, layout.data_parallel, layout.size(MICRO)
    if not update % (ranks * micro) or not layout.on_megatron or layout.on("decrease_batch_size_if_needed"):
        return
    smaller = nearest(MICRO, micro, () if update % ranks else divisors(update // ranks))
    more = other_prompts(
        PROMPTS, layout.size(PROMPTS), layout.size(GROUP), ranks * micro * layout.size(UPDATE_COUNT, 1)
    )
    yield Problem(
        "update-by-gpus",
        "megatron-batch",
        f"An update of {update:,} doesn't split over {ranks} data-parallel ranks x {micro}",
        f"Megatron checks this against {MICRO} when the actor starts, with token batching too.",
        (layout.update_key, MICRO, GPUS),
        [*smaller, *_other_updates(layout), *(more if layout.update_key == UPDATE_COUNT else ())],
    )


def token_batching_has_a_budget(layout: Slime) -> Iterator[Problem]:
    if layout.by_tokens and layout.config.get(BUDGET) is None:
        title, keys = f"use_dynamic_batch_size needs {BUDGET}", (BUDGET, "use_dynamic_batch_size")
        proposals = [setting({BUDGET: FIRST_BUDGET}), setting({keys[1]: False})]
        yield Problem("budget-unset", "needs-budget", title, "It stops at start-up.", keys, proposals)


def oversampling_covers_the_step(layout: Slime) -> Iterator[Problem]:
    key, prompts = "over_sampling_batch_size", layout.size(PROMPTS)
    if (drawn := layout.config.integer(key, prompts)) < prompts:
        title, cause = f"{key} {drawn:,} is below the step's {prompts:,} prompts", "It stops at start-up."
        proposals = [setting({key: prompts})]
        yield Problem("oversampling-below-batch", "oversamples", title, cause, (key, PROMPTS), proposals)


RULES = (
    sizes_are_positive,
    update_is_stated_once,
    samples_fill_updates,
    update_splits_over_gpus,
    token_batching_has_a_budget,
    oversampling_covers_the_step,
)
