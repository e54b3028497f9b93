"""What the search for a fit may change in a ColossalChat job."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rltui.trainers.checks import divisors
from rltui.trainers.colossalchat import pipeline
from rltui.trainers.colossalchat.buffers import ACCUMULATION, MICRO, Buffer
from rltui.trainers.colossalchat.releases import release_of
from rltui.trainers.trainer import Job, Knob
from rltui.workload.estimate import PhaseName

_UPDATES: tuple[PhaseName, ...] = ("actor-update", "critic-update")
_COLLECTING: tuple[PhaseName, ...] = ("rollout", "log-probs")
_ALL: tuple[PhaseName, ...] = (*_UPDATES, *_COLLECTING, "start-up", "weight-sync", "checkpoint")


def knobs(job: Job) -> list[Knob]:
    found = _of_pipeline(job) if release_of(job).script == "ray" else _of_buffers(job)
    return [knob for knob in found if knob.key in job.config and knob.values]


def _trading(job: Job, key: str, against: str) -> Iterator[tuple[int, dict[str, int]]]:
    """Other values of `key`, each with the value of `against` that keeps their product."""
    product = job.config.size(key) * job.config.size(against)
    return ((size, {against: product // size}) for size in reversed(divisors(product)) if size != job.config.size(key))


def _shorter(job: Job, key: str) -> list[int]:
    length = job.config.size(key)
    return [shorter for shorter in (length * 3 // 4, length // 2, length // 4) if shorter >= 16]


def _of_buffers(job: Job) -> Iterator[Knob]:
    config, buffer = job.config, Buffer(job)
    for size, along in _trading(job, MICRO, ACCUMULATION) if ACCUMULATION in config else ():
        yield Knob(MICRO, (size,), "none", "more passes per update", _UPDATES, along, micro_batch=True)
    if buffer.prompts_key != MICRO and not buffer.has_timesteps:
        for size, along in _trading(job, buffer.prompts_key, buffer.rounds_key):
            yield Knob(buffer.prompts_key, (size,), "none", "more rounds of generation", _COLLECTING, along)
    chunks = tuple(buffer.group * count for count in divisors(config.size(buffer.prompts_key)))
    yield Knob("inference_batch_size", chunks, "none", "slower generation", _COLLECTING)
    yield Knob("logits_forward_batch_size", (1, 2, 4), "none", "more passes for log-probs", _COLLECTING)
    yield Knob("grad_checkpoint", (True,), "none", "about a third more compute", _UPDATES)
    yield Knob("plugin", ("gemini", "zero2_cpu"), "none", "a slower update", _ALL)
    yield Knob("strategy", ("colossalai_zero2", "colossalai_gemini"), "none", "more communication", _ALL)
    if ACCUMULATION not in config:
        yield Knob(MICRO, tuple(divisors(buffer.micro)), "experiment", "smaller, more frequent updates", _ALL)
    if "max_length" in config:
        prompt = config.size("max_length") - config.size("max_seq_len")
        for length in _shorter(job, "max_seq_len"):
            yield Knob(
                "max_seq_len", (length,), "experiment", "shorter responses", _ALL, {"max_length": prompt + length}
            )


def _of_pipeline(job: Job) -> Iterator[Knob]:
    config, sizes = job.config, pipeline.Pipeline(job)
    micro = tuple(divisors(sizes.mini_samples))
    yield Knob(pipeline.MICRO, micro, "none", "more passes per update", _UPDATES, micro_batch=True)
    at_once = tuple(divisors(config.size(pipeline.ROLLOUT)))
    yield Knob(pipeline.ROLLOUT_MICRO, at_once, "none", "slower generation", _COLLECTING)
    yield Knob(
        "zero_stage", (1, 2) if config.size(pipeline.PIPELINE, 1) == 1 else (1,), "none", "more communication", _ALL
    )
    for size in divisors(config.size("num_trainers") // config.size(pipeline.PIPELINE, 1)):
        if size > config.size(pipeline.TENSOR, 1):
            batch = config.size(pipeline.BATCH) * size // config.size(pipeline.TENSOR, 1)
            yield Knob(pipeline.TENSOR, (size,), "none", "more communication", _ALL, {pipeline.BATCH: batch})
    yield Knob("max_new_tokens", tuple(_shorter(job, "max_new_tokens")), "experiment", "shorter responses", _ALL)


def resize(job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
    config = job.config
    if release_of(job).script == "ray":
        total, width = gpus_per_node * nodes, config.size(pipeline.PRODUCER_TENSOR, 1)
        share = pipeline.Pipeline(job).producer_gpus / (
            pipeline.Pipeline(job).producer_gpus + config.size("num_trainers")
        )
        producers = max(1, int(total * share) // width)
        return {"num_inferencer": producers, "num_trainers": max(1, total - producers * width)}
    if "nproc_per_node" not in config:
        return {}
    nodes_key = "num_nodes" if "num_nodes" in config else "nnodes"
    return {"nproc_per_node": gpus_per_node} | ({nodes_key: nodes} if config.values[nodes_key] != nodes else {})
