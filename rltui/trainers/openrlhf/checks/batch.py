"""The rules on OpenRLHF's batch sizes."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

from rltui.findings import Effect
from rltui.trainers.checks import divisors
from rltui.trainers.kit.problems import Problem, Proposal, multiples_around, nearest, other_prompts, rescaled
from rltui.trainers.openrlhf.layout import OpenRlhf


def micro_batch_effect(layout: OpenRlhf) -> Effect:
    """Until the loss became a mean over the whole update, each micro-batch had its own mean over tokens."""
    return "none" if layout.has("mean-per-update") else "weighting"


def validated_world(layout: OpenRlhf) -> int:
    """What `_validate_args` calls the actor's world size."""
    return layout.data_parallel if layout.has("ring-groups-count") else layout.world


def _other_prompts(layout: OpenRlhf, sample_multiple: int) -> list[Proposal]:
    sizes = layout.size("rollout_batch_size"), layout.size("n_samples_per_prompt")
    return other_prompts(layout.key("rollout_batch_size"), *sizes, sample_multiple)


def _both_batches(layout: OpenRlhf, update_multiple: int) -> Proposal:
    keys = layout.key("rollout_batch_size"), layout.key("train_batch_size")
    sizes = layout.size("rollout_batch_size"), layout.size("n_samples_per_prompt"), layout.size("train_batch_size")
    return rescaled(*keys, *sizes, update_multiple)


def prompts_split_over_gpus(layout: OpenRlhf) -> Iterator[Problem]:
    if not layout.has("prompts-per-rank"):
        return
    prompts, gpus = layout.size("rollout_batch_size"), validated_world(layout)
    if not prompts % gpus:
        return
    keys = (layout.key("rollout_batch_size"), *layout.gpu_keys("actor"))
    proposals = nearest(keys[0], prompts, multiples_around(prompts, gpus), "experiment")
    proposals.append(_both_batches(layout, gpus * layout.size("micro_train_batch_size")))
    title = f"{prompts:,} prompts don't split over the actor's {gpus} GPUs"
    if layout.has("prompts-by-gpus"):
        yield Problem("prompts-by-gpus", "prompts-by-gpus", title, "It stops at start-up.", keys, proposals)
    elif prompts < gpus:
        cause = "Each GPU's loader would get a batch size of 0, which it refuses once the models have loaded."
        yield Problem("prompts-by-gpus", "prompts-per-rank", title, cause, keys, proposals)
    else:
        cause = f"Each GPU takes {prompts // gpus:,}, so a step has only {layout.prompts:,}."
        yield Problem("prompts-floored", "prompts-per-rank", title, cause, keys, proposals, "warning")


def deepspeed_accepts_the_batch(layout: OpenRlhf) -> Iterator[Problem]:
    update, micro = layout.size("train_batch_size"), layout.size("micro_train_batch_size")
    # Token batching hides the sizes from the trained models' DeepSpeed, but not from the frozen ones'.
    groups = [group for group in layout.groups if not (layout.by_tokens and group.trained)]
    ranks = {group: group.gpus // layout.sharing for group in groups if not group.gpus % layout.sharing}
    doubled = layout.has("pretrain-doubles") and layout.on("pretrain_data")
    for group, count in ranks.items():
        if not update * (2 if doubled and group.kind == "actor" else 1) % (count * micro):
            continue
        keys = (*layout.keys("micro_train_batch_size", "train_batch_size"), *layout.gpu_keys(group.prefix))
        every = lcm(*ranks.values())
        effect = "none" if layout.by_tokens else micro_batch_effect(layout)
        proposals = nearest(keys[0], micro, () if update % every else divisors(update // every), effect)
        updates = [size for size in divisors(layout.samples) if not size % (every * micro)]
        proposals += nearest(keys[1], update, updates, "experiment") or [_both_batches(layout, every * micro)]
        yield Problem(
            "update-by-gpus",
            "deepspeed-batch",
            f"An update of {update:,} isn't a multiple of {count} GPUs x {micro}",
            f"DeepSpeed checks this for the {group.kind} on its own GPUs, and stops once that model has loaded.",
            keys,
            proposals,
        )
        return


def enough_rollout_batches(layout: OpenRlhf) -> Iterator[Problem]:
    samples, micro = layout.samples, layout.size("micro_rollout_batch_size")
    keys = layout.keys("micro_rollout_batch_size", "rollout_batch_size", "n_samples_per_prompt")
    widest = max(layout.groups, key=lambda group: group.gpus)
    if layout.has("enough-batches") and samples // micro < layout.data_parallel:
        trait, group, batches, when = "enough-batches", layout.groups[0], samples // micro, "at start-up"
    elif not layout.by_tokens and -(-samples // micro) < widest.gpus // layout.sharing:
        trait, group, batches, when = "deals-batches", widest, -(-samples // micro), "in the first step"
    else:
        return
    ranks = group.gpus // layout.sharing
    yield Problem(
        "too-few-rollout-batches",
        trait,
        f"{samples:,} samples make {batches} rollout batches for {ranks} GPUs",
        f"Each of the {group.kind}'s data-parallel ranks needs one batch of {micro}, so it stops {when}.",
        (*keys, *layout.gpu_keys(group.prefix)),
        [*nearest(keys[0], micro, divisors(samples // ranks)), *_other_prompts(layout, ranks * micro)],
    )


def ranks_get_equal_work(layout: OpenRlhf) -> Iterator[Problem]:
    samples, micro, ranks = layout.samples, layout.size("micro_rollout_batch_size"), layout.data_parallel
    if layout.by_tokens or samples // micro < ranks or not samples % (micro * ranks):
        return
    most = -(-samples // (micro * ranks)) * micro
    keys = layout.keys("micro_rollout_batch_size", "rollout_batch_size", "n_samples_per_prompt")
    sizes = () if samples % ranks else divisors(samples // ranks)
    yield Problem(
        "unequal-ranks",
        "deals-batches",
        f"Rollout batches of {micro} don't deal evenly to {ranks} GPUs",
        f"The first gets {most:,} samples and the last {max(0, samples - most * (ranks - 1)):,}. Nothing checks "
        "this, and ranks with unequal work may hang in training.",
        keys,
        [*nearest(keys[0], micro, sizes), *_other_prompts(layout, ranks * micro)],
        "warning",
    )


def updates_use_every_sample(layout: OpenRlhf) -> Iterator[Problem]:
    samples, update, ranks = layout.samples, layout.size("train_batch_size"), layout.data_parallel
    if not samples % update:
        return
    micro = 1 if layout.by_tokens else layout.size("micro_train_batch_size")
    trained = samples // update * update if layout.by_tokens else samples // (ranks * micro) * ranks * micro
    if not trained:
        cause = "No batch is ever full, so the job generates and never trains."
    elif layout.by_tokens:
        cause = f"The last {samples - trained:,} samples of every step are dropped."
    else:
        dropped = f", and {samples - trained:,} samples of each step are dropped" if trained < samples else ""
        cause = f"Gradients carry over, so an update mixes samples of different steps{dropped}."
    keys = layout.keys("train_batch_size", "rollout_batch_size", "n_samples_per_prompt")
    updates = [size for size in divisors(samples) if not size % (ranks * micro)]
    yield Problem(
        "samples-by-update",
        "token-batches" if layout.by_tokens else "drops-partial",
        f"{samples:,} samples don't make whole updates of {update:,}",
        cause,
        keys,
        [*nearest(keys[0], update, updates, "experiment"), *_other_prompts(layout, update)],
        "warning",
    )


def token_updates_split_over_gpus(layout: OpenRlhf) -> Iterator[Problem]:
    update, ranks = layout.size("train_batch_size"), layout.data_parallel
    if layout.by_tokens and update % ranks:
        keys = (layout.key("train_batch_size"), *layout.gpu_keys("actor"))
        updates = [size for size in divisors(layout.samples) if not size % ranks]
        yield Problem(
            "update-floored",
            "token-batches",
            f"An update of {update:,} doesn't split over {ranks} GPUs",
            f"Each GPU takes {update // ranks:,} samples, so an update has only {update - update % ranks:,}.",
            keys,
            nearest(keys[0], update, updates, "experiment") or [_both_batches(layout, ranks)],
            "warning",
        )


def groups_have_a_baseline(layout: OpenRlhf) -> Iterator[Problem]:
    estimator = layout.get("advantage_estimator")
    if estimator in ("rloo", "reinforce_baseline", "group_norm", "dr_grpo") and layout.size("n_samples_per_prompt") < 2:
        keys = layout.keys("n_samples_per_prompt", "advantage_estimator")
        refused = estimator != "dr_grpo" or layout.has("dr-grpo-needs-groups")
        yield Problem(
            "group-of-one",
            "needs-groups",
            f"{estimator} needs more than one sample per prompt",
            "Its baseline is the group's mean, so " + ("it stops at start-up." if refused else "every advantage is 0."),
            keys,
            [Proposal([{keys[0]: size} for size in (8, 4, 2)], "experiment")],
            "error" if refused else "warning",
        )


RULES = (
    prompts_split_over_gpus,
    deepspeed_accepts_the_batch,
    enough_rollout_batches,
    ranks_get_equal_work,
    updates_use_every_sample,
    token_updates_split_over_gpus,
    groups_have_a_baseline,
)
