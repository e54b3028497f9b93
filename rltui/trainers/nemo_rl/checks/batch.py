"""The rules on NeMo-RL's batch sizes and lengths."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.checks import divisors
from rltui.trainers.kit.problems import Problem, Proposal, below_one, nearest, other_prompts, rescaled, setting
from rltui.trainers.nemo_rl.layout import (
    GPUS,
    LOG_PROB_BATCH,
    MICRO_BATCH,
    NEW_TOKENS,
    NODES,
    TOTAL_LENGTH,
    UPDATE,
    VLLM,
    Learner,
    NemoRl,
)

_IN_FIRST_STEP = "It stops in the first step, after generating."
_ON_POLICY = "loss_fn.force_on_policy_ratio"


def _other_prompts(layout: NemoRl, sample_multiple: int) -> list[Proposal]:
    sizes = layout.size(layout.prompts_key), layout.size(layout.group_key)
    return other_prompts(layout.prompts_key, *sizes, sample_multiple)


def _other_updates(layout: NemoRl, learner: Learner) -> list[Proposal]:
    """An update that every other size divides as it should; failing that, other prompts with it."""
    key, update = learner.key("train_global_batch_size"), learner.size("train_global_batch_size")
    ranks = max(1, layout.world // learner.sharing)
    multiple = ranks * (1 if learner.batching else learner.size("train_micro_batch_size"))
    sizes = [size for size in divisors(layout.samples) if not size % multiple]
    prompts, group = layout.config.size(layout.prompts_key), layout.config.size(layout.group_key)
    return nearest(key, update, sizes, "experiment") or [
        rescaled(layout.prompts_key, key, prompts, group, update, multiple)
    ]


def sizes_are_positive(layout: NemoRl) -> Iterator[Problem]:
    keys = (layout.prompts_key, layout.group_key, UPDATE, GPUS, NODES, TOTAL_LENGTH)
    return below_one(layout.config.values, keys, "setup")


def updates_use_every_sample(layout: NemoRl) -> Iterator[Problem]:
    for learner in layout.learners:
        update = learner.size("train_global_batch_size")
        if layout.samples % update:
            yield Problem(
                "samples-by-update",
                "whole-updates",
                f"{layout.samples:,} samples don't make whole updates of {update:,}",
                f"Prompts x generations must be a multiple of the global batch. {_IN_FIRST_STEP}",
                (learner.key("train_global_batch_size"), layout.prompts_key, layout.group_key),
                [*_other_updates(layout, learner), *_other_prompts(layout, update)],
            )
            return


def updates_split_over_ranks(layout: NemoRl) -> Iterator[Problem]:
    for learner in layout.learners:
        update, ranks = learner.size("train_global_batch_size"), layout.ranks(learner)
        if update % ranks:
            taken = "" if layout.colocated else f"Generation takes {layout.engine_gpus} GPUs, so {layout.world} train. "
            yield Problem(
                "update-by-ranks",
                "even-shards",
                f"An update of {update:,} doesn't split over {ranks} data-parallel ranks",
                taken + _IN_FIRST_STEP,
                (learner.key("train_global_batch_size"), *layout.gpu_keys, *learner.parallel_keys.values()),
                _other_updates(layout, learner),
            )
            return


def micro_batches_are_whole(layout: NemoRl) -> Iterator[Problem]:
    for learner in layout.learners:
        share, left = divmod(learner.size("train_global_batch_size"), layout.ranks(learner))
        if not learner.batching and not left and share % (micro := learner.size("train_micro_batch_size")):
            key = learner.key("train_micro_batch_size")
            yield Problem(
                "micro-batch",
                "whole-micro-batches",
                f"A micro-batch of {micro} doesn't divide a GPU's {share:,} samples",
                f"Without packing or dynamic batching, every micro-batch must be full. {_IN_FIRST_STEP}",
                (key, learner.key("train_global_batch_size")),
                [*nearest(key, micro, divisors(share)), *_other_updates(layout, learner)],
            )
            return


def log_prob_batches_are_whole(layout: NemoRl) -> Iterator[Problem]:
    share, left = divmod(layout.samples, layout.ranks(layout.policy))
    if not layout.policy.batching and not left and share % (batch := layout.config.size(LOG_PROB_BATCH)):
        micro = layout.config.size(MICRO_BATCH)
        yield Problem(
            "log-prob-batch",
            "whole-micro-batches",
            f"A log-prob batch of {batch} doesn't divide a GPU's {share:,} samples",
            f"Log-probs are taken over the whole step in full batches. {_IN_FIRST_STEP}",
            (LOG_PROB_BATCH, layout.prompts_key, layout.group_key),
            [
                *nearest(LOG_PROB_BATCH, batch, divisors(share)),
                # Where it follows the micro-batch, both are wrong at once.
                *nearest(MICRO_BATCH, micro, divisors(share) if micro == batch else ()),
            ],
        )


def on_policy_takes_one_update(layout: NemoRl) -> Iterator[Problem]:
    if layout.config.flag(_ON_POLICY) and (update := layout.config.size(UPDATE)) != layout.samples:
        yield Problem(
            "on-policy",
            "on-policy",
            f"force_on_policy_ratio needs one update of {layout.samples:,}, not {update:,}",
            "It stops at start-up.",
            (UPDATE, _ON_POLICY, layout.prompts_key, layout.group_key),
            [setting({UPDATE: layout.samples}, "experiment"), setting({_ON_POLICY: False}, "experiment")],
        )


def oversampling_is_dynamic(layout: NemoRl) -> Iterator[Problem]:
    key, switch = f"{layout.algorithm}.batch_multiplier", f"{layout.algorithm}.use_dynamic_sampling"
    if layout.config.number(key, 1) != 1 and not layout.config.flag(switch):
        proposals = [setting({key: 1}), setting({switch: True}, "experiment")]
        title = "batch_multiplier needs use_dynamic_sampling"
        yield Problem("multiplier", "multiplier", title, "It stops at start-up.", (key, switch), proposals)


def loaders_fill_a_step(layout: NemoRl) -> Iterator[Problem]:
    config, key = layout.config, "data.num_prompts_per_dataloader"
    if not config.flag("data.use_multiple_dataloader"):
        return
    prompts, each = config.size(layout.prompts_key), config.size(key)
    factor = config.number("grpo.batch_multiplier", 1) if config.flag("grpo.use_dynamic_sampling") else 1
    if 1 <= factor < 2**20 and int(prompts * factor) % int(each * factor):
        title = f"Loaders of {each:,} prompts don't fill a step of {prompts:,}"
        proposals = nearest(key, each, divisors(prompts), "experiment")
        yield Problem("loaders", "loaders", title, "It stops at start-up.", (key, layout.prompts_key), proposals)


def token_budgets_hold_a_sequence(layout: NemoRl) -> Iterator[Problem]:
    if (section := layout.policy.batching) is None:
        return
    total = layout.config.size(TOTAL_LENGTH)
    for name in ("train_mb_tokens", "logprob_mb_tokens"):
        key = f"policy.{section}.{name}"
        if (budget := layout.config.size(key)) < total:
            yield Problem(
                f"budget:{name}",
                "packing" if section == "sequence_packing" else "dynamic-batching",
                f"{name} is {budget:,}, but a sequence may have {total:,} tokens",
                "The first sequence longer than the budget stops the job, however late it comes.",
                (key, TOTAL_LENGTH),
                [setting({key: total})],
                "warning",
                "sequence-length",
            )


def engine_length_matches(layout: NemoRl) -> Iterator[Problem]:
    key = f"{VLLM}.max_model_len"
    if not layout.uses_vllm or (engine := layout.config.size(key)) == (total := layout.config.size(TOTAL_LENGTH)):
        return
    if engine > total:
        trait, cause = "length-asserted", f"The first response that runs past {total:,} stops the job."
    else:
        trait, cause = "vllm", f"Responses end at {engine:,} tokens in all, and a longer prompt stops the job."
    title = f"vLLM's length is {engine:,}, but the trainer's is {total:,}"
    proposals = [setting({key: total}, "none" if engine > total else "experiment")]
    yield Problem("engine-length", trait, title, cause, (key, TOTAL_LENGTH), proposals, "warning", "sequence-length")


def turns_fit_the_length(layout: NemoRl) -> Iterator[Problem]:
    key = f"{layout.algorithm}.max_rollout_turns"
    turns, total, response = (layout.config.size(each) for each in (key, TOTAL_LENGTH, NEW_TOKENS))
    if turns > 1 and turns * response >= total:
        yield Problem(
            "turns",
            "turns",
            f"{turns:,} turns of up to {response:,} tokens can outgrow {total:,}",
            f"A rollout ends, cut, when it is full. With long responses that is in turn {-(-total // response)}.",
            (key, TOTAL_LENGTH, NEW_TOKENS),
            severity="info",
            category="sequence-length",
        )


RULES = (
    updates_use_every_sample,
    updates_split_over_ranks,
    micro_batches_are_whole,
    log_prob_batches_are_whole,
    on_policy_takes_one_update,
    sizes_are_positive,
    oversampling_is_dynamic,
    loaders_fill_a_step,
    token_budgets_hold_a_sequence,
    engine_length_matches,
    turns_fit_the_length,
)
