"""What the search for a fit may turn, those that keep the experiment first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from rltui.findings import Effect
from rltui.trainers.checks import divisors, if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.trainer import Job, Knob
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ACTOR, MODEL
from rltui.trainers.verl.problems import micro_batch_effect
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import ACTOR_UPDATE, CRITIC_UPDATE, REFERENCE, VALUES, Stage
from rltui.trainers.verl.traits import Trait
from rltui.workload.estimate import PhaseName

LARGEST_MICRO_BATCH = 256
LARGEST_BUDGET = 2**17
SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85)
_UPDATES: tuple[PhaseName, ...] = ("actor-update", "critic-update")
_PASSES: tuple[PhaseName, ...] = (*_UPDATES, "log-probs")
_ENGINE: tuple[PhaseName, ...] = ("start-up", "weight-sync", "rollout")
_EVERY_PHASE: tuple[PhaseName, ...] = (*_PASSES, *_ENGINE, "checkpoint")


def knobs_of(job: Job) -> list[Knob]:
    run, found = Run.of(job), list[Knob]()
    found += filter(None, (if_known(partial(_micro_batch, run, stage)) for stage in run.stages))
    for group in (_recomputing, _engine, _offloading, _sharing_sequences, _experiment):
        try:
            found.extend(group(run))
        except UnusableValueError:
            continue
    return [
        knob for knob in found if knob.values and (knob.key in run.config or knob.key.endswith("token_len_per_gpu"))
    ]


def _knob(
    run: Run,
    key: str,
    values: Iterable[object],
    cost: str,
    phases: tuple[PhaseName, ...],
    effect: Effect = "none",
    along_with: Mapping[str, object] | None = None,
) -> Knob:
    others = tuple(value for value in dict.fromkeys(values) if value != run.config.values.get(key))
    return Knob(key, others, effect, cost, phases, along_with or {})


def _phases(stage: Stage) -> tuple[PhaseName, ...]:
    if stage is CRITIC_UPDATE:
        return ("critic-update", "log-probs")  # The value pass takes its size from the update's.
    return ("actor-update",) if stage is ACTOR_UPDATE else ("log-probs",)


def _micro_batch(run: Run, stage: Stage) -> Knob:
    phases = _phases(stage)
    if run.is_dynamic(stage):
        key, least = run.budget_key(stage), -(-run.lengths.total // run.sequence_parallel(stage))
        powers = (size for power in range(10, 18) for size in (2**power, 3 * 2 ** (power - 1)))
        values = [least, *(size for size in powers if least < size <= LARGEST_BUDGET)]
        phases = (*phases, "log-probs")  # Their budgets default to the update's.
    else:
        key = run.micro_key(stage)
        held = run.mini(stage) if stage.mini_key else run.rank_samples(stage)
        values = [size * run.micro_unit(stage) for size in divisors(held) if size <= LARGEST_MICRO_BATCH]
    if stage is VALUES and key not in run.config.written:
        values = []
    others = tuple(value for value in values if value != run.config.values.get(key))
    cost = "more passes per update" if stage.mini_key else "more log-prob passes"
    return Knob(key, others, micro_batch_effect(run, stage), cost, phases, micro_batch=stage is ACTOR_UPDATE)


def _trained(run: Run) -> list[Stage]:
    return [stage for stage in run.stages if stage.mini_key]


def _recomputing(run: Run) -> Iterator[Knob]:
    cost = "about a third more compute"
    for stage in _trained(run):
        model = run.model_section(stage)
        if run.is_megatron:
            section = f"{stage.owner}.megatron.override_transformer_config"
            along = {f"{section}.recompute_method": "uniform", f"{section}.recompute_num_layers": 1}
            yield _knob(run, f"{section}.recompute_granularity", ["full"], cost, _UPDATES, along_with=along)
        else:
            yield _knob(run, f"{model}.use_remove_padding", [True], "none; it is usually faster", _PASSES)
            yield _knob(run, f"{model}.enable_gradient_checkpointing", [True], cost, _UPDATES)
    yield _knob(run, f"{ACTOR}.entropy_from_logits_with_chunking", [True], "slightly slower entropy", _PASSES)


def _engine(run: Run) -> Iterator[Knob]:
    sleeps = not run.has(Trait.FREE_CACHE_NEEDS_EAGER)
    yield _knob(run, keys.FREE_CACHE, [True] * sleeps, "the engine wakes each step", _PASSES)
    yield _knob(run, keys.ENGINE_SHARE, SHARES, "fewer sequences generated at once", _EVERY_PHASE)
    sizes = divisors(run.config.size(keys.GPUS_PER_NODE))
    yield _knob(run, keys.ENGINE_TP, sizes, "more communication in rollout", _ENGINE)


def _offloading(run: Run) -> Iterator[Knob]:
    cost = "host RAM, and copies each step"
    for stage in _trained(run):
        section = f"{stage.owner}.megatron" if run.is_megatron else run.fsdp_section(stage)
        yield _knob(run, f"{section}.optimizer_offload", [True], cost, _EVERY_PHASE)
        gradients = {key: True for key in [f"{section}.grad_offload"] if key in run.config}
        yield _knob(run, f"{section}.param_offload", [True], cost, _EVERY_PHASE, along_with=gradients)
    if REFERENCE in run.stages and not (run.has(Trait.REFERENCE_ON_HOST) or run.uses_engine):
        yield _knob(run, f"{run.fsdp_section(REFERENCE)}.param_offload", [True], cost, _EVERY_PHASE)
    if run.is_megatron:
        yield _knob(run, f"{keys.REF}.megatron.param_offload", [True], cost, _EVERY_PHASE)
        return
    yield _knob(run, f"{MODEL}.use_fused_kernels", [True], "needs a supported architecture", _PASSES)
    for stage in _trained(run):
        yield _knob(run, f"{run.model_section(stage)}.enable_activation_offload", [True], cost, _UPDATES)


def _sharing_sequences(run: Run) -> Iterator[Knob]:
    sizes, cost = divisors(run.config.size(keys.GPUS_PER_NODE)), "more communication in training"
    for stage in _trained(run):
        effect = micro_batch_effect(run, stage)
        if run.is_megatron:
            yield from (_knob(run, key, sizes, cost, _EVERY_PHASE, effect) for key in run.parallel_keys(stage))
            return  # The critic has the actor's grid.
        packed = {f"{run.model_section(stage)}.use_remove_padding": True}
        own = run.sequence_key(stage) if stage is CRITIC_UPDATE else f"{ACTOR}.ulysses_sequence_parallel_size"
        yield _knob(run, own, sizes, cost, _PASSES, effect, packed)
    for stage in _trained(run) if not run.is_megatron else ():
        strategies = {f"{each.owner}.strategy": "fsdp2" for each in (*_trained(run), REFERENCE)}
        along = {key: value for key, value in strategies.items() if key in run.config}
        cost = "much slower updates, on the CPU"
        yield _knob(run, f"{run.fsdp_section(stage)}.offload_policy", [True], cost, _EVERY_PHASE, along_with=along)


def _experiment(run: Run) -> Iterator[Knob]:
    for key, cost in ((keys.RESPONSE_LENGTH, "long responses are cut"), (keys.PROMPT_LENGTH, "long prompts are lost")):
        length = run.config.size(key)
        shorter = [length * share // 4 for share in (3, 2, 1) if length * share // 4 >= 128]
        yield _knob(run, key, shorter, cost, (*_PASSES, *_ENGINE), "experiment")
    sizes = [size // run.mini_factor(ACTOR_UPDATE) for size in divisors(run.samples)]
    yield _knob(run, ACTOR_UPDATE.mini_key, filter(None, sizes), "another update size", (), "experiment")
    mini = run.config.size(ACTOR_UPDATE.mini_key)
    batches = [mini * count for count in (1, 2, 3, 4, 6, 8, 12, 16)]
    yield _knob(run, run.prompts_key, batches, "another batch size", (), "experiment")
