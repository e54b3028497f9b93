"""The batch arithmetic of rl_example.py, whose producers generate on their own GPUs for the trainers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import gcd, lcm

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.config import Config
from rltui.trainers.rulebook import Breach, multiples_around, nearest, setting
from rltui.trainers.trainer import Job
from rltui.trainers.vllm_facts import splits_heads
from rltui.workload.batch import BatchSplit, SplitLevel

BATCH, MINI, MICRO = "train_batch_size", "train_minibatch_size", "train_microbatch_size"
ROLLOUT, ROLLOUT_MICRO = "inference_batch_size", "inference_microbatch_size"
TENSOR, PIPELINE, PRODUCER_TENSOR = "tensor_parallel_size", "pipeline_parallel_size", "producer_tensor_parallel_size"


@dataclass(frozen=True)
class Pipeline:
    """Batches and mini-batches count prompts for each replica; only the training micro-batch counts samples."""

    job: Job

    @property
    def config(self) -> Config:
        return self.job.config

    @property
    def model_parallel(self) -> int:
        return self.config.size(TENSOR, 1) * self.config.size(PIPELINE, 1)

    @property
    def data_parallel(self) -> int:
        return max(1, self.config.size("num_trainers") // self.model_parallel)

    @property
    def producer_gpus(self) -> int:
        return self.config.size("num_inferencer") * self.config.size(PRODUCER_TENSOR, 1)

    @property
    def prompts(self) -> int:
        return self.config.size(ROLLOUT) * self.config.size("num_inferencer")

    @property
    def prompts_per_update(self) -> int:
        return self.config.size(BATCH) * self.data_parallel

    @property
    def mini_samples(self) -> int:
        return self.config.size(MINI) * self.config.size("num_generations")

    @property
    def accumulation(self) -> int:
        return self.config.size(BATCH) // self.config.size(MINI) * -(-self.mini_samples // self.config.size(MICRO))


def _rollout_makes_whole_updates(pipeline: Pipeline) -> Iterator[Breach]:
    config, prompts, update = pipeline.config, pipeline.prompts, pipeline.prompts_per_update
    if prompts % update:
        title = f"{prompts:,} prompts a step don't make whole updates of {update:,}"
        cause = f"A step is {ROLLOUT} x num_inferencer; an update is {BATCH} x {pipeline.data_parallel} replicas."
        step = lcm(update // gcd(update, config.size("num_inferencer")), config.size(ROLLOUT_MICRO))
        remedies = [
            *nearest(ROLLOUT, config.size(ROLLOUT), multiples_around(config.size(ROLLOUT), step), "experiment"),
            *nearest(BATCH, config.size(BATCH), divisors(prompts // pipeline.data_parallel), "experiment"),
        ]
        keys = (ROLLOUT, BATCH, "num_inferencer", "num_trainers")
        yield Breach("uneven-updates", "ray-updates", title, cause, keys, remedies)


def _batches_make_whole_parts(pipeline: Pipeline) -> Iterator[Breach]:
    for name, trait, whole, part in (
        ("mini", "ray-mini-batch", BATCH, MINI),
        ("generation", "ray-generation", ROLLOUT, ROLLOUT_MICRO),
    ):
        size, piece = pipeline.config.size(whole), pipeline.config.size(part)
        if size % piece:
            title = f"{part} {piece} doesn't divide {whole} {size}"
            yield Breach(
                f"uneven-{name}",
                trait,
                title,
                "Both count prompts.",
                (part, whole),
                nearest(part, piece, divisors(size)),
            )


def _micro_batch_fits_mini_batch(pipeline: Pipeline) -> Iterator[Breach]:
    micro, samples = pipeline.config.size(MICRO), pipeline.mini_samples
    if micro > samples:
        title = f"{MICRO} {micro} is over a mini-batch's {samples} samples"
        cause = f"A mini-batch is {MINI} x num_generations."
        yield Breach("large-micro-batch", "ray-micro-batch", title, cause, (MICRO, MINI), [setting({MICRO: samples})])


def _parallelism_divides(pipeline: Pipeline) -> Iterator[Breach]:
    config, trainers = pipeline.config, pipeline.config.size("num_trainers")
    if trainers % pipeline.model_parallel:
        title = f"TP x PP = {pipeline.model_parallel} doesn't divide the {trainers} trainers"
        remedies = [
            remedy for key in (TENSOR, PIPELINE) for remedy in nearest(key, config.size(key), divisors(trainers))
        ]
        keys = (TENSOR, PIPELINE, "num_trainers")
        yield Breach("model-parallel", "hybrid-parallel", title, "Each replica takes that many GPUs.", keys, remedies)
    model = pipeline.job.models.get(config.text("model"))
    for key in (TENSOR, PRODUCER_TENSOR) if config.get("backend") == "vllm" else (TENSOR,):
        if model and not splits_heads(model, size := config.size(key, 1)):
            title = f"{key} {size} doesn't divide the heads ({model.heads}, {model.kv_heads} KV)"
            cause, remedies = "Each GPU takes an equal share.", nearest(key, size, divisors(model.heads))
            yield Breach(f"heads-{key}", "hybrid-parallel", title, cause, (key,), remedies, category="model")


def _code_reward_has_verifier(pipeline: Pipeline) -> Iterator[Breach]:
    if pipeline.config.get("reward_type") == "code" and not pipeline.config.get(key := "code_verifier_api_url"):
        title, cause = "The code reward needs --code-verifier-api-url", "Start the verifier, and give its address."
        yield Breach("no-verifier", "ray-verifier", title, cause, ("reward_type", key), category="config")


PIPELINE_RULES = (
    _rollout_makes_whole_updates,
    _batches_make_whole_parts,
    _micro_batch_fits_mini_batch,
    _parallelism_divides,
    _code_reward_has_verifier,
)


def pipeline_split(pipeline: Pipeline) -> BatchSplit:
    config = pipeline.config
    updates = if_known(lambda: pipeline.prompts / pipeline.prompts_per_update)
    return BatchSplit(
        world_size=if_known(lambda: config.size("num_trainers")),
        data_parallel=if_known(lambda: pipeline.data_parallel),
        prompts_per_step=if_known(lambda: pipeline.prompts),
        samples_per_step=if_known(lambda: pipeline.prompts * config.size("num_generations")),
        updates_per_step=int(updates) if updates and updates.is_integer() else updates,
        micro_batch_per_gpu=if_known(lambda: config.size(MICRO)),
        grad_accumulation=if_known(lambda: pipeline.accumulation),
        tree=if_known(lambda: tuple(_tree(pipeline))) or (),
    )


def _tree(pipeline: Pipeline) -> Iterator[SplitLevel]:
    config, group = pipeline.config, pipeline.config.size("num_generations")
    note = f"from {config.size('num_inferencer')} producers, {config.size(ROLLOUT_MICRO)} prompts at a time"
    text = f"{pipeline.prompts:,} prompts x {group} = {pipeline.prompts * group:,} samples"
    yield SplitLevel(text, 0, (ROLLOUT_MICRO, "num_generations"), note=note)
    updates = pipeline.prompts / pipeline.prompts_per_update
    text = f"{updates:.3g} update{'s' * (updates != 1)} of {pipeline.prompts_per_update * group:,}"
    yield SplitLevel(text, 1, (ROLLOUT, BATCH))
    yield SplitLevel(f"{pipeline.data_parallel} replicas x {config.size(BATCH) * group:,}", 2, (TENSOR, "num_trainers"))
    yield SplitLevel(f"{pipeline.accumulation} micro-batches of {config.size(MICRO)}", 3, (MICRO, MINI))
