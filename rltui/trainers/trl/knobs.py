"""What the search for a fit may change in a TRL job."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.backends.deepspeed import sizes_freed
from rltui.trainers.kit.grouped.step import ACCUMULATION, EVAL_MICRO, GENERATION_BATCH, MICRO
from rltui.trainers.kit.knobs import ALL_PHASES, PASSES, UPDATES, other_values
from rltui.trainers.trainer import Knob
from rltui.trainers.trl.layout import TENSOR_PARALLEL, Trl
from rltui.trainers.trl.steps import Groups


def resize(layout: Trl, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
    """Where it can, accumulation makes up for the GPUs, so that the global batch stays."""
    per_node = gpus_per_node - (layout.placement == "spare" and gpus_per_node > 1)
    changes, accumulation = layout.resized(per_node, nodes), layout.config.size(ACCUMULATION)
    passes, world = layout.processes.total * accumulation, per_node * nodes
    if changes and world > 0 and passes // world != accumulation:
        changes[ACCUMULATION] = max(1, round(passes / world))
    return layout.with_deepspeed_following(changes)


def _micro_batch(layout: Trl) -> Iterator[Knob]:
    others, current = layout.same_global_batch(), layout.config.size(MICRO)
    phases = PASSES if layout.has("accumulation_counts") else (*PASSES, "rollout")
    for micro, keeps in reversed(others.items()):
        if micro != current:
            effect = layout.micro_batch_effect
            yield Knob(MICRO, (micro,), effect, "more passes per update", phases, keeps, micro_batch=True)
    if layout.has("episodes"):
        key = "local_rollout_forward_batch_size"
        sizes = [2**power for power in range(7)]
        yield Knob(key, other_values(layout, key, sizes), "none", "slower generation", ("rollout", "log-probs"))


def _recomputing(layout: Trl) -> Iterator[Knob]:
    release, key = layout.release, "gradient_checkpointing"
    heeded = key not in release.forced and not layout.has("episodes")
    if heeded and not layout.config.flag(key):
        yield Knob(key, (True,), "none", "about a third more compute", UPDATES)
    liger = layout.liger_key
    if liger and not layout.config.flag(liger) and "liger-kernel" in layout.job.versions:
        yield Knob(liger, (True,), "none", "uses Liger's fused loss", ("actor-update",))


def _engine(layout: Trl) -> Iterator[Knob]:
    where = layout.placement
    if where not in ("spare", "colocate"):
        return
    if where == "colocate" and layout.uses(key := "vllm_enable_sleep_mode") and not layout.config.flag(key):
        yield Knob(key, (True,), "none", "wakes vLLM every step", PASSES)
    key = "vllm_gpu_memory_utilization"
    shares = tuple(tenths / 10 for tenths in range(1, 10))
    yield Knob(key, other_values(layout, key, shares), "none", "a smaller KV cache", ALL_PHASES)
    if where == "colocate":
        sizes = other_values(layout, TENSOR_PARALLEL, divisors(layout.processes.per_node))
        yield Knob(TENSOR_PARALLEL, sizes, "none", "slower generation", ALL_PHASES)
    if (limit := layout.engine_length_key) and (prompt := layout.prompt_cap):
        enough = prompt + layout.response
        yield Knob(limit, other_values(layout, limit, [enough]), "none", "nothing", ("start-up", "rollout"))


def _sharding(layout: Trl) -> Iterator[Knob]:
    plan, release = layout.sharding, layout.release
    cost = "more communication"
    if plan.stage_key:
        higher = tuple(stage for stage in (2, 3) if stage > layout.config.integer(plan.stage_key, 2))
        yield Knob(plan.stage_key, higher, "none", cost, ALL_PHASES)
    if plan.optimizer_key and not plan.offloads_optimizer and plan.sharding != "ddp":
        yield Knob(plan.optimizer_key, ("cpu",), "none", "a slower update, on the host", ALL_PHASES)
    if plan.weights_key and not plan.offloads_weights and plan.sharding == "zero3":
        yield Knob(plan.weights_key, ("cpu",), "none", "much slower passes", ALL_PHASES)
    plain = plan.sharding == "ddp" and not plan.deepspeed and release.launcher == "accelerate"
    if (
        plain
        and not layout.config.flag("multi_gpu")
        and ("deepspeed" in layout.job.versions or not layout.job.versions)
    ):
        along = {"distributed_type": "DEEPSPEED"}
        yield Knob("zero_stage", (2, 3), "none", f"needs DeepSpeed; {cost}", ALL_PHASES, along)


def _validity(layout: Trl) -> Iterator[Knob]:
    """Keys that only make the split valid."""
    nearby = list(range(1, 17))
    if isinstance(layout, Groups):
        if layout.evaluates:
            yield Knob(EVAL_MICRO, other_values(layout, EVAL_MICRO, [*nearby, layout.eval_group]), "none", "nothing")
        if batch := layout.chosen(GENERATION_BATCH):
            unit = layout.per_pass
            near = [unit * count for count in range(max(1, batch // unit - 8), batch // unit + 9)]
            yield Knob(
                GENERATION_BATCH, other_values(layout, GENERATION_BATCH, near), "experiment", "another batch size"
            )
    accumulation = layout.config.size(ACCUMULATION)
    near = list(range(max(1, accumulation - 8), accumulation + 9))
    yield Knob(ACCUMULATION, other_values(layout, ACCUMULATION, near), "experiment", "another batch size")


def _experiment(layout: Trl) -> Iterator[Knob]:
    release, config = layout.release, layout.config
    in_fp32 = layout.requested_dtype in (None, "float32") and not layout.sharding.deepspeed
    if in_fp32 and layout.script.dtype == "setting" and layout.dtype_key in release.program.arguments:
        yield Knob(layout.dtype_key, ("bfloat16",), "experiment", "weights and moments in bf16", ALL_PHASES)
    micro = config.size(MICRO)
    same_batch = layout.same_global_batch()
    others = [size for size in range(1, min(micro, 32) + 9) if size not in same_batch]
    yield Knob(MICRO, other_values(layout, MICRO, others), "experiment", "another batch size", PASSES)
    group = layout.group_key
    if layout.uses(group):
        phases = () if layout.has("repeats_prompts") or layout.has("episodes") else PASSES
        sizes = list(range(2, min(2 * config.size(group), 64) + 1))
        yield Knob(group, other_values(layout, group, sizes), "experiment", "another group size", phases)
    response = if_known(lambda: config.size(layout.response_key)) or 0
    shorter = [length for length in (response * 3 // 4, response // 2, response // 4) if length >= 16]
    yield Knob(layout.response_key, tuple(shorter), "experiment", "shorter responses", ALL_PHASES)


def _with_deepspeed_following(source: Callable[[Trl], Iterator[Knob]]) -> Callable[[Trl], Iterator[Knob]]:
    def knobs(layout: Trl) -> Iterator[Knob]:
        for knob in source(layout):
            freed = sizes_freed(layout.config, {knob.key, *knob.along_with})
            yield replace(knob, along_with={**knob.along_with, **freed})

    return knobs


KNOBS = tuple(map(_with_deepspeed_following, (_micro_batch, _recomputing, _engine, _sharding, _validity, _experiment)))
