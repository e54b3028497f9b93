"""What the search for a fit may turn, those that keep the experiment first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rltui.findings import Effect
from rltui.trainers.checks import divisors
from rltui.trainers.easyr1 import keys
from rltui.trainers.easyr1.keys import ACTOR
from rltui.trainers.easyr1.layout import EasyR1
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, UPDATES, halvings
from rltui.trainers.trainer import Knob
from rltui.workload.estimate import PhaseName

LARGEST_MICRO_BATCH = 256


def resize(layout: EasyR1, gpus_per_node: int, nodes: int) -> dict[str, int]:
    return {keys.GPUS_PER_NODE: gpus_per_node, keys.NODES: nodes}


def _knob(
    layout: EasyR1,
    name: str,
    values: Iterable[object],
    cost: str,
    phases: tuple[PhaseName, ...],
    effect: Effect = "none",
) -> Knob:
    key = layout.key(name)
    return Knob(key, tuple(value for value in values if value != layout.config.values.get(key)), effect, cost, phases)


def _micro_batches(layout: EasyR1) -> Iterator[Knob]:
    # Before dynamic batching, each micro-batch's mean loss counted alike, however many tokens it had.
    effect: Effect = "none" if layout.has("dynamic-batching") else "weighting"
    for role in layout.roles:
        sizes = [size for size in divisors(layout.rank_update(role)) if size <= LARGEST_MICRO_BATCH]
        knob = _knob(layout, f"{role}.{keys.MICRO_BATCH}", sizes, "more passes per update", UPDATES, effect)
        yield replace(knob, micro_batch=role == ACTOR)
        sizes = [size for size in divisors(layout.rank_samples(role)) if size <= LARGEST_MICRO_BATCH]
        yield _knob(layout, f"{role}.{keys.READING_BATCH}", sizes, "more log-prob passes", ("log-probs",))


def _memory(layout: EasyR1) -> Iterator[Knob]:
    sizes, copies = divisors(layout.size(keys.GPUS_PER_NODE)), "host RAM, and copies each step"
    for role in layout.roles:
        yield _knob(layout, f"{role}.padding_free", [True], "none; it is usually faster", PASSES)
        yield _knob(layout, f"{role}.model.enable_gradient_checkpointing", [True], "a third more compute", UPDATES)
    yield _knob(layout, keys.ENGINE_SHARE, ENGINE_SHARES, "fewer sequences generated at once", ALL_PHASES)
    yield _knob(layout, keys.ENGINE_PARALLEL, sizes, "more communication in rollout", ALL_PHASES)
    yield _knob(layout, f"{keys.REFERENCE}.{keys.CPU_OFFLOAD}", [True], copies, ALL_PHASES)
    for role in layout.roles:
        yield _knob(layout, f"{role}.offload.offload_optimizer", [True], copies, ALL_PHASES)
        yield _knob(layout, f"{role}.offload.offload_params", [True], copies, ALL_PHASES)
        knob = _knob(layout, f"{role}.{keys.ULYSSES}", sizes, "more communication in training", PASSES)
        yield replace(knob, along_with={f"{role}.padding_free": True})


def _experiment(layout: EasyR1) -> Iterator[Knob]:
    knob = _knob(layout, f"{ACTOR}.fsdp.torch_dtype", ["bf16"], "weights in 16 bits", ALL_PHASES, "experiment")
    yield replace(knob, along_with={f"{ACTOR}.optim.strategy": "adamw_bf16"})
    for key, cost in ((keys.RESPONSE_LENGTH, "long responses are cut"), (keys.PROMPT_LENGTH, "long prompts are lost")):
        yield _knob(layout, key, halvings(layout.size(key)), cost, ALL_PHASES, "experiment")
    key = f"{ACTOR}.{keys.UPDATE}"
    yield _knob(layout, key, divisors(layout.size(keys.PROMPTS)), "another update size", (), "experiment")
    batches = [layout.size(key) * count for count in (1, 2, 3, 4, 6, 8, 12, 16)]
    yield _knob(layout, keys.PROMPTS, batches, "another batch size", (), "experiment")


KNOBS = (_micro_batches, _memory, _experiment)
