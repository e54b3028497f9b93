"""What the search for a fit may turn, those that keep the experiment first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from rltui.findings import Effect
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.knobs import ALL_PHASES, PASSES, UPDATES
from rltui.trainers.trainer import Knob
from rltui.trainers.verl import keys
from rltui.trainers.verl.checks.problems import micro_batch_effect
from rltui.trainers.verl.keys import ACTOR, MODEL
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, REFERENCE, VALUES, Stage
from rltui.workload.estimate import PhaseName

LARGEST_MICRO_BATCH = 256
LARGEST_BUDGET = 2**17
SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85)
_ENGINE: tuple[PhaseName, ...] = ("start-up", "weight-sync", "rollout")


def resize(layout: VerlLayout, gpus_per_node: int, nodes: int) -> dict[str, int]:
    return {keys.GPUS_PER_NODE: gpus_per_node, keys.NODES: nodes}


def _knob(
    layout: VerlLayout,
    key: str,
    values: Iterable[object],
    cost: str,
    phases: tuple[PhaseName, ...],
    effect: Effect = "none",
    along_with: Mapping[str, object] | None = None,
) -> Knob:
    others = tuple(value for value in dict.fromkeys(values) if value != layout.config.values.get(key))
    return Knob(key, others, effect, cost, phases, along_with or {})


def _phases(stage: Stage) -> tuple[PhaseName, ...]:
    if stage is CRITIC_UPDATE:
        return ("critic-update", "log-probs")  # The value pass takes its size from the update's.
    return ("actor-update",) if stage is ACTOR_UPDATE else ("log-probs",)


def _micro_batches(layout: VerlLayout) -> Iterator[Knob]:
    return filter(None, (if_known(partial(_micro_batch, layout, stage)) for stage in layout.stages))


def _micro_batch(layout: VerlLayout, stage: Stage) -> Knob:
    phases = _phases(stage)
    if layout.is_dynamic(stage):
        key, least = layout.budget_key(stage), -(-layout.lengths.total // layout.sequence_parallel(stage))
        powers = (size for power in range(10, 18) for size in (2**power, 3 * 2 ** (power - 1)))
        values = [least, *(size for size in powers if least < size <= LARGEST_BUDGET)]
        phases = (*phases, "log-probs")  # Their budgets default to the update's.
    else:
        key = layout.micro_key(stage)
        held = layout.mini(stage) if stage.mini_key else layout.rank_samples(stage)
        values = [size * layout.micro_unit(stage) for size in divisors(held) if size <= LARGEST_MICRO_BATCH]
    if stage is VALUES and key not in layout.config.origins:
        values = []
    others = tuple(value for value in values if value != layout.config.values.get(key))
    cost = "more passes per update" if stage.mini_key else "more log-prob passes"
    return Knob(key, others, micro_batch_effect(layout, stage), cost, phases, micro_batch=stage is ACTOR_UPDATE)


def _trained(layout: VerlLayout) -> list[Stage]:
    return [stage for stage in layout.stages if stage.mini_key]


def _recomputing(layout: VerlLayout) -> Iterator[Knob]:
    cost = "about a third more compute"
    for stage in _trained(layout):
        model = layout.model_section(stage)
        if layout.is_megatron:
            section = f"{stage.owner}.megatron.override_transformer_config"
            along = {f"{section}.recompute_method": "uniform", f"{section}.recompute_num_layers": 1}
            yield _knob(layout, f"{section}.recompute_granularity", ["full"], cost, UPDATES, along_with=along)
        else:
            yield _knob(layout, f"{model}.use_remove_padding", [True], "none; it is usually faster", PASSES)
            yield _knob(layout, f"{model}.enable_gradient_checkpointing", [True], cost, UPDATES)
    yield _knob(layout, f"{ACTOR}.entropy_from_logits_with_chunking", [True], "slightly slower entropy", PASSES)


def _engine(layout: VerlLayout) -> Iterator[Knob]:
    sleeps = not layout.has("free-cache-needs-eager")
    yield _knob(layout, keys.FREE_CACHE, [True] * sleeps, "the engine wakes each step", PASSES)
    yield _knob(layout, keys.ENGINE_SHARE, SHARES, "fewer sequences generated at once", ALL_PHASES)
    sizes = divisors(layout.config.size(keys.GPUS_PER_NODE))
    yield _knob(layout, keys.ENGINE_TP, sizes, "more communication in rollout", _ENGINE)


def _offloading(layout: VerlLayout) -> Iterator[Knob]:
    cost = "host RAM, and copies each step"
    for stage in _trained(layout):
        section = f"{stage.owner}.megatron" if layout.is_megatron else layout.fsdp_section(stage)
        yield _knob(layout, f"{section}.optimizer_offload", [True], cost, ALL_PHASES)
        gradients = {key: True for key in [f"{section}.grad_offload"] if key in layout.config}
        yield _knob(layout, f"{section}.param_offload", [True], cost, ALL_PHASES, along_with=gradients)
    if REFERENCE in layout.stages and not (layout.has("reference-on-host") or layout.uses_engine):
        yield _knob(layout, f"{layout.fsdp_section(REFERENCE)}.param_offload", [True], cost, ALL_PHASES)
    if layout.is_megatron:
        yield _knob(layout, f"{keys.REF}.megatron.param_offload", [True], cost, ALL_PHASES)
        return
    yield _knob(layout, f"{MODEL}.use_fused_kernels", [True], "needs a supported architecture", PASSES)
    for stage in _trained(layout):
        yield _knob(layout, f"{layout.model_section(stage)}.enable_activation_offload", [True], cost, UPDATES)


def _sharing_sequences(layout: VerlLayout) -> Iterator[Knob]:
    sizes, cost = divisors(layout.config.size(keys.GPUS_PER_NODE)), "more communication in training"
    for stage in _trained(layout):
        effect = micro_batch_effect(layout, stage)
        if layout.is_megatron:
            yield from (_knob(layout, key, sizes, cost, ALL_PHASES, effect) for key in layout.parallel_keys(stage))
            return  # The critic has the actor's grid.
        packed = {f"{layout.model_section(stage)}.use_remove_padding": True}
        own = layout.sequence_key(stage) if stage is CRITIC_UPDATE else f"{ACTOR}.ulysses_sequence_parallel_size"
        yield _knob(layout, own, sizes, cost, PASSES, effect, packed)
    for stage in _trained(layout) if not layout.is_megatron else ():
        strategies = {f"{each.owner}.strategy": "fsdp2" for each in (*_trained(layout), REFERENCE)}
        along = {key: value for key, value in strategies.items() if key in layout.config}
        cost = "much slower updates, on the CPU"
        yield _knob(layout, f"{layout.fsdp_section(stage)}.offload_policy", [True], cost, ALL_PHASES, along_with=along)


def _experiment(layout: VerlLayout) -> Iterator[Knob]:
    for key, cost in ((keys.RESPONSE_LENGTH, "long responses are cut"), (keys.PROMPT_LENGTH, "long prompts are lost")):
        length = layout.config.size(key)
        shorter = [length * share // 4 for share in (3, 2, 1) if length * share // 4 >= 128]
        yield _knob(layout, key, shorter, cost, (*PASSES, *_ENGINE), "experiment")
    sizes = [size // layout.mini_factor(ACTOR_UPDATE) for size in divisors(layout.samples)]
    yield _knob(layout, ACTOR_UPDATE.mini_key, filter(None, sizes), "another update size", (), "experiment")
    mini = layout.config.size(ACTOR_UPDATE.mini_key)
    batches = [mini * count for count in (1, 2, 3, 4, 6, 8, 12, 16)]
    yield _knob(layout, layout.prompts_key, batches, "another batch size", (), "experiment")


KNOBS = (_micro_batches, _recomputing, _engine, _offloading, _sharing_sequences, _experiment)
