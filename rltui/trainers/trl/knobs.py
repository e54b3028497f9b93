"""What the search for a fit may change in a TRL job."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.config import UnusableValueError
from rltui.trainers.trainer import Job, Knob
from rltui.trainers.trl.groups import (
    ACCUMULATION,
    EVAL_MICRO,
    GENERATION_BATCH,
    GROUP,
    MICRO,
    groups_of,
    same_global_batch,
)
from rltui.trainers.trl.models import dtype_key, liger_key, prompt_cap, requested_dtype, response_key
from rltui.trainers.trl.processes import processes, resized
from rltui.trainers.trl.release import release_of
from rltui.trainers.trl.sharding import freeing_deepspeed, layout_of
from rltui.trainers.trl.vllm import TENSOR_PARALLEL, length_key, placement
from rltui.workload.estimate import PhaseName

_UPDATES: tuple[PhaseName, ...] = ("actor-update", "critic-update")
_PASSES: tuple[PhaseName, ...] = (*_UPDATES, "log-probs")
_ALL: tuple[PhaseName, ...] = (*_PASSES, "start-up", "weight-sync", "rollout", "checkpoint")


def knobs(job: Job) -> list[Knob]:
    found: list[Knob] = []
    for source in (_micro_batch, _recomputing, _engine, _sharding, _mending, _experiment):
        with suppress(UnusableValueError):
            for knob in source(job):
                freed = freeing_deepspeed(job.config, {knob.key, *knob.along_with})
                found.append(replace(knob, along_with={**knob.along_with, **freed}))
    return [knob for knob in found if knob.values]


def resize(job: Job, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
    """Where it can, accumulation makes up for the GPUs, so that the global batch stays."""
    try:
        spare = placement(job) == "spare" and gpus_per_node > 1
        world = (gpus_per_node - spare) * nodes
        changes = dict(resized(job, gpus_per_node - spare, nodes))
        passes = processes(job).total * job.config.size(ACCUMULATION)
    except UnusableValueError:
        return {}
    if changes and world > 0 and passes // world != job.config.size(ACCUMULATION):
        changes[ACCUMULATION] = max(1, round(passes / world))
    return changes | freeing_deepspeed(job.config, changes)


def _others(job: Job, key: str, values: tuple[object, ...] | list[int]) -> tuple[object, ...]:
    return tuple(value for value in values if value != job.config.get(key))


def _micro_batch(job: Job) -> Iterator[Knob]:
    turn, current = same_global_batch(job), job.config.size(MICRO)
    phases = _PASSES if release_of(job).has("accumulation_counts") else (*_PASSES, "rollout")
    for micro in (size for size in reversed(turn.among) if size != current):
        keeps = {key: job.config.size(key) * current // micro for key in turn.against}
        yield Knob(MICRO, (micro,), turn.effect, "more passes per update", phases, keeps, micro_batch=True)
    if release_of(job).has("episodes"):
        key = "local_rollout_forward_batch_size"
        sizes = [2**power for power in range(7)]
        yield Knob(key, _others(job, key, sizes), "none", "slower generation", ("rollout", "log-probs"))


def _recomputing(job: Job) -> Iterator[Knob]:
    release, key = release_of(job), "gradient_checkpointing"
    heeded = key not in release.forced and not release.has("episodes")
    if heeded and not job.config.flag(key):
        yield Knob(key, (True,), "none", "about a third more compute", _UPDATES)
    liger = liger_key(job)
    if liger and not job.config.flag(liger) and "liger-kernel" in job.versions:
        yield Knob(liger, (True,), "none", "uses Liger's fused loss", ("actor-update",))


def _engine(job: Job) -> Iterator[Knob]:
    where, release = placement(job), release_of(job)
    if where not in ("spare", "colocate"):
        return
    if where == "colocate" and release.uses(key := "vllm_enable_sleep_mode") and not job.config.flag(key):
        yield Knob(key, (True,), "none", "wakes vLLM every step", _PASSES)
    key = "vllm_gpu_memory_utilization"
    shares = tuple(tenths / 10 for tenths in range(1, 10))
    yield Knob(key, _others(job, key, shares), "none", "a smaller KV cache", _ALL)
    if where == "colocate":
        sizes = _others(job, TENSOR_PARALLEL, divisors(processes(job).per_node))
        yield Knob(TENSOR_PARALLEL, sizes, "none", "slower generation", _ALL)
    if (limit := length_key(job)) and (prompt := prompt_cap(job)):
        enough = prompt + job.config.size(response_key(job))
        yield Knob(limit, _others(job, limit, [enough]), "none", "nothing", ("start-up", "rollout"))


def _sharding(job: Job) -> Iterator[Knob]:
    layout, release = layout_of(job), release_of(job)
    cost = "more communication"
    if layout.stage_key:
        higher = tuple(stage for stage in (2, 3) if stage > job.config.integer(layout.stage_key, 2))
        yield Knob(layout.stage_key, higher, "none", cost, _ALL)
    if layout.optimizer_key and not layout.offloads_optimizer and layout.sharding != "ddp":
        yield Knob(layout.optimizer_key, ("cpu",), "none", "a slower update, on the host", _ALL)
    if layout.weights_key and not layout.offloads_weights and layout.sharding == "zero3":
        yield Knob(layout.weights_key, ("cpu",), "none", "much slower passes", _ALL)
    plain = layout.sharding == "ddp" and not layout.deepspeed and release.launcher == "accelerate"
    if plain and not job.config.flag("multi_gpu") and ("deepspeed" in job.versions or not job.versions):
        along = {"distributed_type": "DEEPSPEED"}
        yield Knob("zero_stage", (2, 3), "none", f"needs DeepSpeed; {cost}", _ALL, along)


def _mending(job: Job) -> Iterator[Knob]:
    """Keys that only make the split valid."""
    nearby = list(range(1, 17))
    if not release_of(job).has("episodes"):
        split = groups_of(job)
        if split.evaluates:
            yield Knob(EVAL_MICRO, _others(job, EVAL_MICRO, [*nearby, split.eval_group]), "none", "nothing")
        if batch := split.chosen(GENERATION_BATCH):
            unit = split.micro * split.world
            near = [unit * count for count in range(max(1, batch // unit - 8), batch // unit + 9)]
            yield Knob(GENERATION_BATCH, _others(job, GENERATION_BATCH, near), "experiment", "another batch size")
    accumulation = job.config.size(ACCUMULATION)
    near = list(range(max(1, accumulation - 8), accumulation + 9))
    yield Knob(ACCUMULATION, _others(job, ACCUMULATION, near), "experiment", "another batch size")


def _experiment(job: Job) -> Iterator[Knob]:
    release, config = release_of(job), job.config
    in_fp32 = requested_dtype(job) in (None, "float32") and not layout_of(job).deepspeed
    if in_fp32 and release.habits.dtype == "setting" and dtype_key(job) in release.arguments:
        yield Knob(dtype_key(job), ("bfloat16",), "experiment", "weights and moments in bf16", _ALL)
    micro = config.size(MICRO)
    same_batch = same_global_batch(job).among
    others = [size for size in range(1, min(micro, 32) + 9) if size not in same_batch]
    yield Knob(MICRO, _others(job, MICRO, others), "experiment", "another batch size", _PASSES)
    group = "rloo_k" if release.has("episodes") else GROUP
    if release.uses(group):
        phases = () if release.has("repeats_prompts") or release.has("episodes") else _PASSES
        sizes = list(range(2, min(2 * config.size(group), 64) + 1))
        yield Knob(group, _others(job, group, sizes), "experiment", "another group size", phases)
    response = if_known(lambda: config.size(response_key(job))) or 0
    shorter = [length for length in (response * 3 // 4, response // 2, response // 4) if length >= 16]
    yield Knob(response_key(job), tuple(shorter), "experiment", "shorter responses", _ALL)
