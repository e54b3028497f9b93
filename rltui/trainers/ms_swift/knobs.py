"""What the search for a fit may change in an ms-swift job."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rltui.trainers.checks import divisors, if_known
from rltui.trainers.kit.grouped.step import ACCUMULATION, EVAL_MICRO, GENERATION_STEPS, GROUP, MICRO
from rltui.trainers.kit.knobs import ALL_PHASES, ENGINE_SHARES, PASSES, UPDATES, halvings, other_values
from rltui.trainers.ms_swift.files import ZERO_PRESETS
from rltui.trainers.ms_swift.layout import ENGINE_LENGTH, ENGINE_PARALLEL, ENGINE_SHARE, Swift
from rltui.trainers.ms_swift.steps import MEGATRON_MICRO, PIPELINE, TENSOR, UPDATE, Grpo, MegatronGrpo
from rltui.trainers.trainer import Knob


def resize(layout: Swift, gpus_per_node: int, nodes: int) -> Mapping[str, object]:
    """Accumulation makes up for the GPUs where it can. Megatron's sizes are global already."""
    if layout.unplanned or not (changes := if_known(lambda: layout.resized(gpus_per_node, nodes))):
        return {}
    if not isinstance(layout, Grpo):
        return changes
    for key in (ACCUMULATION, GENERATION_STEPS):
        if passes := layout.size_if_known(key):
            others = max(1, round(passes * layout.processes.total / (gpus_per_node * nodes)))
            changes |= {key: others} if others != passes else {}
    return layout.with_deepspeed_following(changes)


def _on_trainer(layout: Swift) -> Iterator[Knob]:
    if not isinstance(layout, Grpo):
        return
    config = layout.config
    for micro, keeps in reversed(layout.same_global_batch().items()):
        if micro != layout.micro:
            along = {
                key: value
                for key, value in layout.with_deepspeed_following({MICRO: micro, **keeps}).items()
                if key != MICRO
            }
            yield Knob(MICRO, (micro,), layout.micro_batch_effect, "more passes per update", PASSES, along, True)
    key = "gradient_checkpointing"
    yield Knob(key, other_values(layout, key, [True]), "none", "about a third more compute", UPDATES)
    preset, plan = config.get("deepspeed"), layout.sharding
    if preset in ZERO_PRESETS or (preset is None and plan.sharding == "ddp"):
        stronger = ZERO_PRESETS[max(2, ZERO_PRESETS.index(preset) + 1 if preset else 0) :]
        yield Knob("deepspeed", stronger, "none", "more communication, or a slower update", ALL_PHASES)
    elif plan.stage_key and plan.stage_key in config:
        higher = tuple(stage for stage in (2, 3) if stage > config.integer(plan.stage_key))
        yield Knob(plan.stage_key, higher, "none", "more communication", ALL_PHASES)
    if plan.shards_weights and layout.placement == "colocate" and config.get("move_model_batches") is None:
        yield Knob("move_model_batches", (8,), "none", "a slower weight sync", ("weight-sync",))
    if layout.evaluates:
        yield Knob(EVAL_MICRO, other_values(layout, EVAL_MICRO, {*range(1, 17), layout.eval_group}), "none", "nothing")


def _on_megatron(layout: Swift) -> Iterator[Knob]:
    if not isinstance(layout, MegatronGrpo):
        return
    sizes = other_values(layout, MEGATRON_MICRO, divisors(layout.size(UPDATE)))
    yield Knob(MEGATRON_MICRO, sizes, "none", "more passes per update", PASSES, micro_batch=True)
    key, along = "recompute_granularity", {"recompute_method": "uniform", "recompute_num_layers": 1}
    yield Knob(key, other_values(layout, key, ["full"]), "none", "about a third more compute", UPDATES, along)
    for key, gpus in ((TENSOR, layout.processes.per_node), (PIPELINE, layout.processes.total)):
        yield Knob(key, other_values(layout, key, divisors(gpus)), "none", "more communication", ALL_PHASES)


def _engine(layout: Swift) -> Iterator[Knob]:
    if layout.unplanned or layout.placement != "colocate":
        return
    if layout.config.integer("sleep_level", 0) < 1:
        yield Knob("sleep_level", (1,), "none", "wakes vLLM every step", PASSES)
    for key in ("offload_optimizer", "offload_model"):
        yield Knob(key, other_values(layout, key, [True]), "none", "copies to the host every step", ALL_PHASES)
    yield Knob(
        ENGINE_SHARE, other_values(layout, ENGINE_SHARE, ENGINE_SHARES), "none", "a smaller KV cache", ALL_PHASES
    )
    sizes = other_values(layout, ENGINE_PARALLEL, divisors(layout.processes.per_node))
    yield Knob(ENGINE_PARALLEL, sizes, "none", "slower generation", ALL_PHASES)
    if (prompt := layout.optional_size("max_length")) and layout.config.get(ENGINE_LENGTH) is None:
        enough = prompt + layout.size(layout.response_key)
        yield Knob(ENGINE_LENGTH, (enough,), "none", "nothing", ("start-up", "rollout"))


def _experiment(layout: Swift) -> Iterator[Knob]:
    if layout.unplanned:
        return
    if isinstance(layout, Grpo):
        passes = layout.size(ACCUMULATION)
        near = other_values(layout, ACCUMULATION, range(max(1, passes - 8), passes + 9))
        yield Knob(ACCUMULATION, near, "experiment", "another batch size")
    groups = other_values(layout, GROUP, range(2, min(2 * layout.size(GROUP), 64) + 1))
    yield Knob(GROUP, groups, "experiment", "another group size")
    key = layout.response_key
    yield Knob(key, halvings(layout.size(key)), "experiment", "shorter responses", ALL_PHASES)


KNOBS = (_on_trainer, _on_megatron, _engine, _experiment)
