"""What `validate_batch_sizes` asks of the batch sizes, and the prompts that a step drops."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd, lcm

from rltui.trainers.checks import divisors
from rltui.trainers.kit.problems import Problem, Proposal, below_one, multiples_around, nearest, setting
from rltui.trainers.skyrl.layout import (
    ENGINE_TENSOR,
    ENGINES,
    FORWARD,
    GROUP,
    MICRO,
    PROMPTS,
    SkyRl,
    gpus_key,
    mini_key,
    nodes_key,
)


def sizes_are_positive(layout: SkyRl) -> Iterator[Problem]:
    placed = (key for role in layout.roles for key in (gpus_key(role), nodes_key(role)))
    engines = layout.keys(ENGINES, ENGINE_TENSOR) if layout.has_own_engines else ()
    keys = (PROMPTS, GROUP, MICRO, FORWARD, *map(mini_key, layout.learners), *placed, *engines)
    return below_one(layout.config.values, keys, "whole-passes")


def updates_divide_the_step(layout: SkyRl) -> Iterator[Problem]:
    prompts = layout.size(PROMPTS)
    for key in map(mini_key, layout.learners):
        if prompts % (mini := layout.size(key)):
            yield Problem(
                "skyrl-mini-batch",
                "whole-updates",
                f"{prompts:,} prompts don't divide into updates of {mini:,}",
                f"{layout.short(key)} counts prompts, not samples, and must divide train_batch_size.",
                (key, PROMPTS),
                [
                    *nearest(key, mini, divisors(prompts), "experiment"),
                    *nearest(PROMPTS, prompts, multiples_around(prompts, mini), "experiment"),
                ],
            )


def ranks_get_whole_passes(layout: SkyRl) -> Iterator[Problem]:
    group, micro, prompts = layout.size(GROUP), layout.size(MICRO), layout.size(PROMPTS)
    for role in layout.learners:
        key, ranks, share = mini_key(role), layout.ranks(role), layout.rank_share(role)
        mini = layout.size(key)
        samples, keys = mini * group, (key, GROUP, gpus_key(role))
        sum_up = f"An update of the {role} has {mini:,} prompts x {group} = {samples:,} samples for {ranks} ranks."
        if not share:
            title = f"{samples} samples are too few for {ranks} ranks"
            yield Problem("skyrl-rank-share", "whole-passes", title, sum_up, keys, _other_updates(layout, role))
        elif share % micro:
            yield Problem(
                "skyrl-micro-batch",
                "whole-passes",
                f"{share:,} samples a rank don't divide into passes of {micro:,}",
                sum_up + " SkyRL checks this even with a token budget." * bool(layout.token_budget),
                (MICRO, *keys),
                [*nearest(MICRO, micro, divisors(share)), *_other_updates(layout, role)],
            )
        elif samples % ranks and not prompts % mini:
            is_refused = prompts * group // ranks % share
            yield Problem(
                "skyrl-rank-share",
                "rank-updates",
                f"{samples:,} samples don't divide among {ranks} ranks",
                f"{sum_up} SkyRL rounds that down to {share:,} each"
                + (", which doesn't divide a rank's share of the step." if is_refused else " for its checks."),
                keys,
                _other_updates(layout, role),
                "error" if is_refused else "warning",
            )


def _other_updates(layout: SkyRl, role: str) -> list[Proposal]:
    key, prompts = mini_key(role), layout.size(PROMPTS)
    mini, wanted = layout.size(key), layout.ranks(role) * layout.size(MICRO)
    step, updates = wanted // gcd(wanted, layout.size(GROUP)), max(1, prompts // mini)
    sizes = sorted(multiples_around(mini, step), key=lambda size: abs(size - mini))
    rescaled = Proposal([{key: size, PROMPTS: size * updates} for size in sizes], "experiment")
    return [*nearest(key, mini, (size for size in divisors(prompts) if not size % step), "experiment"), rescaled]


def step_covers_the_ranks(layout: SkyRl) -> Iterator[Problem]:
    prompts, multiple = layout.size(PROMPTS), layout.prompt_multiple
    ranks = lcm(*(layout.ranks(role) for role in layout.roles if role != "critic"))
    step = lcm(multiple, *(layout.size(mini_key(role)) for role in layout.learners))
    proposals = nearest(PROMPTS, prompts, multiples_around(prompts, step), "experiment")
    by_samples = layout.has("samples-cover-ranks")
    trait, unit = ("samples-cover-ranks", "samples") if by_samples else ("prompts-cover-ranks", "prompts")
    count = prompts * layout.size(GROUP) if by_samples else prompts
    trims = "trims-samples" if layout.has("trims-samples") else "trims-prompts"
    if count < ranks and layout.has(trait):
        title = f"A step's {count} {unit} are too few for {ranks} ranks"
        cause = "They must reach the least common multiple of the policy's and the reference's data-parallel sizes."
        yield Problem("skyrl-too-few-prompts", trait, title, cause, (PROMPTS,), proposals)
    elif dropped := prompts % multiple:
        title = f"{dropped} of each step's {prompts:,} prompts are dropped"
        cause = f"SkyRL keeps a multiple of {multiple}, so that every rank gets the same number of samples."
        together = setting(
            {PROMPTS: (kept := max(multiple, prompts - dropped)), mini_key("policy"): kept}, "experiment"
        )
        yield Problem("skyrl-prompts-dropped", trims, title, cause, (PROMPTS,), [*proposals, together], "warning")


RULES = (sizes_are_positive, updates_divide_the_step, ranks_get_whole_passes, step_covers_the_ranks)
