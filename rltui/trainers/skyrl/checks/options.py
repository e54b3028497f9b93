"""Settings that SkyRL refuses together."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Effect, Fix
from rltui.trainers.kit.problems import Changes, Problem, setting
from rltui.trainers.skyrl.layout import (
    COLOCATE,
    ENGINE,
    INPUT_LENGTH,
    KL_LOSS,
    KL_REWARD,
    PROMPT_LENGTH,
    PROMPTS,
    STRATEGY,
    TURNS,
    SkyRl,
    megatron_key,
    mini_key,
    model_key,
)

_BATCHED = "generator.batched"
_ESTIMATOR = "trainer.algorithm.advantage_estimator"


def _refused(trait: str, title: str, cause: str, *ways: Changes, effect: Effect = "none") -> Problem:
    """Its keys are those that the ways out change."""
    keys = tuple(dict.fromkeys(key for way in ways for key in way))
    return Problem(
        f"skyrl-{trait}", trait, title, cause, keys, [setting(way, effect) for way in ways], category="config"
    )


def input_holds_a_prompt(layout: SkyRl) -> Iterator[Problem]:
    prompt, is_single = layout.size(PROMPT_LENGTH), layout.size(TURNS) == 1
    if (length := layout.size(INPUT_LENGTH, prompt)) < prompt or (is_single and length != prompt):
        title = f"max_input_length is {length:,} and max_prompt_length {prompt:,}"
        cause = "With one turn they must be equal." if is_single else "A conversation must hold at least its prompt."
        problem = _refused("input-length", title, cause, {INPUT_LENGTH: prompt}, {PROMPT_LENGTH: length})
        yield problem._replace(category="sequence-length", proposals=[setting({INPUT_LENGTH: prompt})])


def model_is_named(layout: SkyRl) -> Iterator[Problem]:
    key, written = model_key("policy"), layout.config.origins
    is_rebuilt = layout.release.code.fields and not layout.release.is_old_spelling
    if is_rebuilt and key not in written and any(each.startswith("trainer.policy.model.") for each in written):
        cause = "Setting any key of policy.model makes that section anew, without its default path."
        problem = _refused("unnamed-model", "The policy has no model", cause)
        yield problem._replace(keys=(key,), proposals=[Fix(f"Name the model in {key}")])


def algorithm_is_whole(layout: SkyRl) -> Iterator[Problem]:
    config, longest = layout.config, "trainer.algorithm.max_seq_len"
    if layout.on(KL_LOSS) and layout.on(KL_REWARD):
        title, cause = "KL is both in the loss and in the reward", "SkyRL takes only one, and the loss is its default."
        yield _refused("one-kl", title, cause, {KL_LOSS: False}, {KL_REWARD: False}, effect="experiment")
    if config.get(_ESTIMATOR) == "gae" and "critic" not in layout.learners:
        ways = {model_key("critic"): config.text(model_key("policy"))}, {_ESTIMATOR: "grpo"}
        yield _refused("gae-critic", "GAE has no critic", "It needs a value model.", *ways, effect="experiment")
    if config.get("trainer.algorithm.loss_reduction") == "seq_mean_token_sum_norm" and config.get(longest) is None:
        title, cause = "seq_mean_token_sum_norm has no max_seq_len", "The loss is divided by it."
        yield _refused("stated-length", title, cause, {longest: layout.lengths.total})


def strategy_supports_it(layout: SkyRl) -> Iterator[Problem]:
    offloads = (f"trainer.{role}.fsdp_config.cpu_offload" for role in ("policy", "critic"))
    if layout.config.get(STRATEGY) == "fsdp" and any(map(layout.on, offloads)):
        title, cause = "FSDP 1 can't train with cpu_offload", "In this release only fsdp2 supports it."
        yield _refused("fsdp1", title, cause, {STRATEGY: "fsdp2"})
    if not layout.is_megatron:
        return
    if "critic" in layout.learners:
        yield _refused("megatron", "Megatron can't train a critic", "Only FSDP does.", {STRATEGY: "fsdp2"})
    for role in ("policy", "ref"):
        if layout.size(key := f"trainer.{role}.sequence_parallel_size") > 1:
            cause = "It shares a sequence's tokens through context_parallel_size instead."
            yield _refused("megatron", f"Megatron takes no {role}.sequence_parallel_size", cause, {key: 1})
        if layout.size(key := megatron_key(role, "context_parallel_size"), 1) > 1 and not layout.packs:
            title, cause = "Context parallelism needs packed samples", "Megatron divides only rows without padding."
            yield _refused("megatron", title, cause, {layout.packing_key: True}, {key: 1})


def engine_is_batched(layout: SkyRl) -> Iterator[Problem]:
    key, is_vllm = layout.key(f"{ENGINE}.async_engine"), layout.config.get(layout.key(f"{ENGINE}.backend")) == "vllm"
    if is_vllm and layout.config.get(key) is False and not layout.on(_BATCHED):
        title, cause = "A synchronous engine needs batched generation", "It takes all of a step's prompts in one call."
        yield _refused("batched-engine", title, cause, {key: True}, {_BATCHED: True})


def run_can_start(layout: SkyRl) -> Iterator[Problem]:
    if layout.config.get(key := "trainer.max_ckpts_to_keep") == 0:
        yield _refused("keeps-checkpoints", "max_ckpts_to_keep is 0", "A negative number keeps them all.", {key: -1})
    # `uv run --env-file` and a launcher's own environment may supply it unseen.
    is_supplied = any("WANDB_API_KEY" in text or "--env-file" in text for text in layout.job.launch.files.values())
    if layout.config.get("trainer.logger") == "wandb" and not (
        is_supplied or "WANDB_API_KEY" in layout.job.environment
    ):
        title, cause = "WANDB_API_KEY isn't set here", "SkyRL stops without that variable, even after wandb login."
        problem = _refused("wandb-key", title, cause, {"trainer.logger": "console"})
        yield problem._replace(severity="warning", proposals=[*problem.proposals, Fix("Export WANDB_API_KEY")])


def fully_async_is_sound(layout: SkyRl) -> Iterator[Problem]:
    if not layout.release.entry.is_fully_async:
        return
    name, section = "Fully async training", "trainer.fully_async"
    if layout.on(COLOCATE):
        yield _refused("async-apart", f"{name} can't colocate", "Generation never pauses for it.", {COLOCATE: False})
    if layout.on(_BATCHED):
        yield _refused("async-unbatched", f"{name} can't be batched", "A batch can't be paused.", {_BATCHED: False})
    if not layout.on(f"{section}.enabled"):
        yield _refused("async-switch", f"{name} isn't enabled", "Its trainer insists.", {f"{section}.enabled": True})
    if (prompts := layout.size(PROMPTS)) != (mini := layout.size(mini_key("policy"))):
        cause = f"train_batch_size {prompts:,} must equal policy_mini_batch_size {mini:,}."
        ways = {PROMPTS: mini}, {mini_key("policy"): prompts}
        problem = _refused("async-step", f"{name} makes one update a step", cause, *ways, effect="experiment")
        yield problem._replace(category="batch-split")
    key, most = (
        f"{section}.num_parallel_generation_workers",
        mini * (layout.config.integer(f"{section}.max_staleness_steps") + 1),
    )
    if not mini <= (workers := layout.size(key)) <= most:
        title = f"{workers:,} generation workers aren't between {mini:,} and {most:,}"
        cause = "They must fill one mini-batch, and at most max_staleness_steps more."
        yield _refused("async-workers", title, cause, {key: max(mini, min(workers, most))})


RULES = (
    input_holds_a_prompt,
    model_is_named,
    algorithm_is_whole,
    strategy_supports_it,
    engine_is_batched,
    run_can_start,
    fully_async_is_sound,
)
