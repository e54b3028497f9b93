"""The rules of rl_example.py, whose producers generate on their own GPUs for the trainers."""

from __future__ import annotations

from collections.abc import Iterator
from math import gcd, lcm

from rltui.trainers.checks import divisors
from rltui.trainers.colossalchat.layout import (
    BATCH,
    MICRO,
    MINI,
    PIPELINE,
    PRODUCER_TENSOR,
    ROLLOUT,
    ROLLOUT_MICRO,
    TENSOR,
    PipelineLayout,
)
from rltui.trainers.kit.backends.parallel import heads_split
from rltui.trainers.kit.problems import Problem, multiples_around, nearest, restated, setting


def _rollout_makes_whole_updates(pipeline: PipelineLayout) -> Iterator[Problem]:
    config, prompts, update = pipeline.config, pipeline.prompts, pipeline.prompts_per_update
    if prompts % update:
        title = f"{prompts:,} prompts a step don't make whole updates of {update:,}"
        cause = f"A step is {ROLLOUT} x num_inferencer; an update is {BATCH} x {pipeline.data_parallel} replicas."
        step = lcm(update // gcd(update, config.size("num_inferencer")), config.size(ROLLOUT_MICRO))
        proposals = [
            *nearest(ROLLOUT, config.size(ROLLOUT), multiples_around(config.size(ROLLOUT), step), "experiment"),
            *nearest(BATCH, config.size(BATCH), divisors(prompts // pipeline.data_parallel), "experiment"),
        ]
        keys = (ROLLOUT, BATCH, "num_inferencer", "num_trainers")
        yield Problem("uneven-updates", "ray-updates", title, cause, keys, proposals)


def _batches_make_whole_parts(pipeline: PipelineLayout) -> Iterator[Problem]:
    for name, trait, whole, part in (
        ("mini", "ray-mini-batch", BATCH, MINI),
        ("generation", "ray-generation", ROLLOUT, ROLLOUT_MICRO),
    ):
        size, piece = pipeline.config.size(whole), pipeline.config.size(part)
        if size % piece:
            title = f"{part} {piece} doesn't divide {whole} {size}"
            yield Problem(
                f"uneven-{name}",
                trait,
                title,
                "Both count prompts.",
                (part, whole),
                nearest(part, piece, divisors(size)),
            )


def _micro_batch_fits_mini_batch(pipeline: PipelineLayout) -> Iterator[Problem]:
    micro, samples = pipeline.config.size(MICRO), pipeline.mini_samples
    if micro > samples:
        title = f"{MICRO} {micro} is over a mini-batch's {samples} samples"
        cause = f"A mini-batch is {MINI} x num_generations."
        yield Problem("large-micro-batch", "ray-micro-batch", title, cause, (MICRO, MINI), [setting({MICRO: samples})])


def _parallelism_divides(pipeline: PipelineLayout) -> Iterator[Problem]:
    config, trainers = pipeline.config, pipeline.config.size("num_trainers")
    if trainers % pipeline.model_parallel:
        title = f"TP x PP = {pipeline.model_parallel} doesn't divide the {trainers} trainers"
        proposals = [
            proposal for key in (TENSOR, PIPELINE) for proposal in nearest(key, config.size(key), divisors(trainers))
        ]
        keys = (TENSOR, PIPELINE, "num_trainers")
        yield Problem("model-parallel", "hybrid-parallel", title, "Each replica takes that many GPUs.", keys, proposals)
    model = pipeline.model_at("model")
    for key in (TENSOR, PRODUCER_TENSOR) if config.get("backend") == "vllm" else (TENSOR,):
        yield from restated(heads_split(pipeline, model, key, model.heads, ""), f"heads-{key}", "hybrid-parallel")


def _code_reward_has_verifier(pipeline: PipelineLayout) -> Iterator[Problem]:
    if pipeline.config.get("reward_type") == "code" and not pipeline.config.get(key := "code_verifier_api_url"):
        title, cause = "The code reward needs --code-verifier-api-url", "Start the verifier, and give its address."
        yield Problem("no-verifier", "ray-verifier", title, cause, ("reward_type", key), category="config")


RULES = (
    _rollout_makes_whole_updates,
    _batches_make_whole_parts,
    _micro_batch_fits_mini_batch,
    _parallelism_divides,
    _code_reward_has_verifier,
)
