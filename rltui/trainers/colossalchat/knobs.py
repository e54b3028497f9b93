"""What the search for a fit may change in a ColossalChat job."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rltui.trainers.checks import divisors
from rltui.trainers.colossalchat.layout import (
    ACCUMULATION,
    BATCH,
    MICRO,
    PIPELINE,
    PRODUCER_TENSOR,
    ROLLOUT,
    ROLLOUT_MICRO,
    TENSOR,
    Buffer,
    PipelineLayout,
    Script,
)
from rltui.trainers.kit.knobs import UPDATES
from rltui.trainers.trainer import Knob
from rltui.workload.estimate import PhaseName

_COLLECTING: tuple[PhaseName, ...] = ("rollout", "log-probs")
_ALL: tuple[PhaseName, ...] = (*UPDATES, *_COLLECTING, "start-up", "weight-sync", "checkpoint")


def knobs(layout: Script) -> Iterator[Knob]:
    return _of_pipeline(layout) if isinstance(layout, PipelineLayout) else _of_buffers(layout)


def _trading(layout: Script, key: str, against: str) -> Iterator[tuple[int, dict[str, int]]]:
    """Other values of `key`, each with the value of `against` that keeps their product."""
    product = layout.config.size(key) * layout.config.size(against)
    return (
        (size, {against: product // size}) for size in reversed(divisors(product)) if size != layout.config.size(key)
    )


def _shorter(layout: Script, key: str) -> list[int]:
    length = layout.config.size(key)
    return [shorter for shorter in (length * 3 // 4, length // 2, length // 4) if shorter >= 16]


def _of_buffers(buffer: Buffer) -> Iterator[Knob]:
    config = buffer.config
    for size, along in _trading(buffer, BATCH, ACCUMULATION) if ACCUMULATION in config else ():
        yield Knob(BATCH, (size,), "none", "more passes per update", UPDATES, along, micro_batch=True)
    if buffer.prompts_key != BATCH and not buffer.has_timesteps:
        for size, along in _trading(buffer, buffer.prompts_key, buffer.rounds_key):
            yield Knob(buffer.prompts_key, (size,), "none", "more rounds of generation", _COLLECTING, along)
    chunks = tuple(buffer.group * count for count in divisors(config.size(buffer.prompts_key)))
    yield Knob("inference_batch_size", chunks, "none", "slower generation", _COLLECTING)
    yield Knob("logits_forward_batch_size", (1, 2, 4), "none", "more passes for log-probs", _COLLECTING)
    yield Knob("grad_checkpoint", (True,), "none", "about a third more compute", UPDATES)
    yield Knob("plugin", ("gemini", "zero2_cpu"), "none", "a slower update", _ALL)
    yield Knob("strategy", ("colossalai_zero2", "colossalai_gemini"), "none", "more communication", _ALL)
    if ACCUMULATION not in config:
        yield Knob(BATCH, tuple(divisors(buffer.micro)), "experiment", "smaller, more frequent updates", _ALL)
    if "max_length" in config:
        prompt = config.size("max_length") - config.size("max_seq_len")
        for length in _shorter(buffer, "max_seq_len"):
            yield Knob(
                "max_seq_len", (length,), "experiment", "shorter responses", _ALL, {"max_length": prompt + length}
            )


def _of_pipeline(pipeline: PipelineLayout) -> Iterator[Knob]:
    config = pipeline.config
    micro = tuple(divisors(pipeline.mini_samples))
    yield Knob(MICRO, micro, "none", "more passes per update", UPDATES, micro_batch=True)
    at_once = tuple(divisors(config.size(ROLLOUT)))
    yield Knob(ROLLOUT_MICRO, at_once, "none", "slower generation", _COLLECTING)
    yield Knob("zero_stage", (1, 2) if config.size(PIPELINE, 1) == 1 else (1,), "none", "more communication", _ALL)
    for size in divisors(config.size("num_trainers") // config.size(PIPELINE, 1)):
        if size > config.size(TENSOR, 1):
            batch = config.size(BATCH) * size // config.size(TENSOR, 1)
            yield Knob(TENSOR, (size,), "none", "more communication", _ALL, {BATCH: batch})
    yield Knob("max_new_tokens", tuple(_shorter(pipeline, "max_new_tokens")), "experiment", "shorter responses", _ALL)


def resize(layout: Script, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
    config = layout.config
    if isinstance(layout, PipelineLayout):
        total, width = gpus_per_node * nodes, config.size(PRODUCER_TENSOR, 1)
        share = layout.producer_gpus / (layout.producer_gpus + config.size("num_trainers"))
        producers = max(1, int(total * share) // width)
        return {"num_inferencer": producers, "num_trainers": max(1, total - producers * width)}
    if "nproc_per_node" not in config:
        return {}
    nodes_key = "num_nodes" if "num_nodes" in config else "nnodes"
    return {"nproc_per_node": gpus_per_node} | ({nodes_key: nodes} if config.values[nodes_key] != nodes else {})
