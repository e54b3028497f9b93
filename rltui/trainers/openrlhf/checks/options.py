"""The flags that OpenRLHF needs, and those that it refuses together."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from rltui.findings import Effect, Severity
from rltui.trainers.flag_style import flag_names
from rltui.trainers.kit.problems import Problem, below_one, setting
from rltui.trainers.kit.prompt_formats import takes_one_prompt
from rltui.trainers.openrlhf.layout import OpenRlhf
from rltui.trainers.openrlhf.releases import RELEASES, arguments_start, script_name

_SIZES = [
    "rollout_batch_size",
    "n_samples_per_prompt",
    "train_batch_size",
    "micro_train_batch_size",
    "micro_rollout_batch_size",
    "actor_num_nodes",
    "actor_num_gpus_per_node",
    "ring_attn_size",
    "ds_tensor_parallel_size",
]


def _refusal(layout: OpenRlhf, trait: str, title: str, flat: str, value: object, effect: Effect = "none") -> Problem:
    """Setting the flag to `value` lifts it."""
    key = layout.key(flat)
    proposals = [setting({key: value}, effect)]
    return Problem(f"{trait}:{flat}", trait, title, "The job stops as it starts.", (key,), proposals, category="config")


def inputs_are_named(layout: OpenRlhf) -> Iterator[Problem]:
    absent = [(name, what) for name, what in (("pretrain", "model"), ("prompt_data", "prompts")) if not layout.on(name)]
    has_reward = layout.remote_reward or layout.has_reward_model
    if not has_reward and script_name(layout.job.launch) == layout.release.script:  # Another may score by itself.
        absent.append(("reward_pretrain", "reward"))
    for name, what in absent:
        keys = layout.keys(name, "remote_rm_url") if what == "reward" else (layout.key(name),)
        cause = f"Give {' or '.join(f'--{key}' for key in keys)}. Without it the job stops as it loads."
        severity: Severity = "warning" if _may_say_more(layout) else "error"
        yield Problem(f"no-{what}", "entry", f"The launch names no {what}", cause, keys, (), severity, "config")


def _may_say_more(layout: OpenRlhf) -> bool:
    """Whether an unknown word or a fork's flag could supply what seems to be missing."""
    launch = layout.job.launch
    start = arguments_start(launch)
    if any(word.unknowns and not before.text.startswith("--") for before, word in pairwise(launch.words[start - 1 :])):
        return True
    return not all(RELEASES.with_flag(name.lstrip("-"), layout.release.script) for name in flag_names(launch, start))


def sizes_are_positive(layout: OpenRlhf) -> Iterator[Problem]:
    return below_one(layout.config.values, layout.keys(*_SIZES), "entry")


def modes_agree(layout: OpenRlhf) -> Iterator[Problem]:
    asynchronous = layout.on("async_train")
    if asynchronous and layout.on("vllm_enable_sleep") and layout.on("colocate_all_models"):
        yield _refusal(layout, "async-no-sleep", "Async training can't let vLLM sleep", "vllm_enable_sleep", False)
    if layout.on("partial_rollout") and not asynchronous:
        yield _refusal(layout, "partial-needs-async", "Partial rollouts need async training", "partial_rollout", False)
    if layout.on("eval_dataset") and not layout.remote_reward:
        yield _refusal(layout, "eval-needs-remote", "Evaluation needs a remote reward", "eval_dataset", None)
    if layout.on("pretrain_data") and layout.on("packing_samples"):
        title = "Pretraining data can't be packed"
        yield _refusal(layout, "packing-no-pretrain", title, "packing_samples", False)
    if layout.number("vllm_generate_batch_size") > layout.size("rollout_batch_size") and not asynchronous:
        title = "Generating more than a step's prompts needs async training"
        yield _refusal(layout, "oversampling", title, "vllm_generate_batch_size", None)


def deepspeed_supports_it(layout: OpenRlhf) -> Iterator[Problem]:
    if layout.on("deepspeed_enable_sleep") and not layout.on("adam_offload") and layout.get("zero_stage") != 3:
        yield _refusal(layout, "sleep-needs-zero3", "DeepSpeed can sleep only at ZeRO stage 3", "zero_stage", 3)
    if layout.size("ds_tensor_parallel_size", 1) > 1 and not layout.bf16:
        flat, value = ("bf16", True) if layout.knows("bf16") else ("param_dtype", "bf16")
        yield _refusal(layout, "tp-needs-bf16", "DeepSpeed's tensor parallelism needs bf16", flat, value, "experiment")


def filtering_has_groups_and_scores(layout: OpenRlhf) -> Iterator[Problem]:
    if not layout.on("dynamic_filtering"):
        return
    bounds = layout.get("dynamic_filtering_reward_range")
    if not layout.remote_reward:
        lack = "a remote reward or an agent"
    elif layout.size("n_samples_per_prompt") < 2:
        lack = "more than one sample per prompt"
    elif isinstance(bounds, list) and all(isinstance(bound, float) for bound in bounds) and bounds[:1] >= bounds[1:]:
        lack = "a range from low to high"
    else:
        return
    yield _refusal(layout, "filtering", f"Dynamic filtering needs {lack}", "dynamic_filtering", False, "experiment")


def images_are_supported(layout: OpenRlhf) -> Iterator[Problem]:
    if layout.number("max_images_per_prompt") > 0:
        if layout.on("packing_samples"):
            yield _refusal(layout, "vision", "Samples with images can't be packed", "packing_samples", False)
        if layout.has_critic:
            title = "Training on images allows no critic"
            yield _refusal(layout, "vision", title, "advantage_estimator", "reinforce", "experiment")


def one_reward_model(layout: OpenRlhf) -> Iterator[Problem]:
    if not layout.remote_reward and "," in str(layout.get("reward_pretrain")):
        title, first = "This release takes only one reward model", layout.model_path("reward")
        yield _refusal(layout, "one-reward-model", title, "reward_pretrain", first, "experiment")


def template_takes_the_prompt(layout: OpenRlhf) -> Iterator[Problem]:
    template, keys = layout.get("input_template"), layout.keys("input_template")
    if not isinstance(template, str) or layout.on("apply_chat_template"):
        return
    if "{}" not in template:
        title, cause = "The input template has no {}", "It is ignored, and prompts are used as they are."
        yield Problem("input-template", "entry", title, cause, keys, severity="warning", category="data")
    elif not takes_one_prompt(template):
        cause = "It goes through str.format, so braces other than the prompt's must be doubled: \\boxed{{}}."
        yield Problem("input-template", "entry", "The input template has stray braces", cause, keys, category="data")


def penalty_fits_the_response(layout: OpenRlhf) -> Iterator[Problem]:
    response = layout.size("generate_max_len" if layout.knows("generate_max_len") else "max_new_tokens")
    if (buffer := layout.number("overlong_buffer_len")) > response:
        key = layout.key("overlong_buffer_len")
        yield Problem(
            "overlong-buffer",
            "overlong-buffer",
            f"The overlong buffer, {buffer:,.0f}, is longer than a response, {response:,}",
            "It stops in the first step, after generating.",
            (key, *layout.length_keys),
            [setting({key: response // 4}, "experiment")],
            category="sequence-length",
        )


def responses_leave_room_for_prompts(layout: OpenRlhf) -> Iterator[Problem]:
    if not layout.knows("prompt_max_len") and (response := layout.size("max_new_tokens")) > layout.size("max_len"):
        total, keys = layout.size("max_len"), layout.keys("max_new_tokens", "max_len")
        yield Problem(
            "response-over-length",
            "one-length",
            f"Responses may have {response:,} tokens, but a whole sequence {total:,}",
            f"That leaves prompts a negative length, which cuts the first {response - total:,} tokens from each.",
            keys,
            [setting({keys[0]: None}), setting({keys[1]: response + total}, "experiment")],
            "warning",
            "sequence-length",
        )


def token_budget_holds_a_sequence(layout: OpenRlhf) -> Iterator[Problem]:
    needed = -(-layout.lengths.total // layout.sharing)
    for name in ("train_max_tokens_per_gpu", "rollout_max_tokens_per_gpu") if layout.by_tokens else ():
        if (budget := layout.size(name, needed)) < needed:
            yield Problem(
                f"budget:{name}",
                "token-batches",
                f"One sequence may put {needed:,} tokens on a GPU, over the {budget:,} set",
                f"It then gets a micro-batch of its own, so {layout.key(name)} doesn't cap memory.",
                (layout.key(name), *layout.length_keys),
                severity="info",
                category="sequence-length",
            )


RULES = (
    inputs_are_named,
    sizes_are_positive,
    modes_agree,
    deepspeed_supports_it,
    filtering_has_groups_and_scores,
    images_are_supported,
    one_reward_model,
    template_takes_the_prompt,
    penalty_fits_the_response,
    responses_leave_room_for_prompts,
    token_budget_holds_a_sequence,
)
