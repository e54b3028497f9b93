"""The rules on the pools of GPUs, and on how the model is divided among them."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix
from rltui.launchfile.launchers import invocation
from rltui.trainers.checks import divisors
from rltui.trainers.kit.backends import engines, megatron
from rltui.trainers.kit.backends.megatron_shape import dimensions
from rltui.trainers.kit.problems import Problem, Proposal, nearest, restated, setting
from rltui.trainers.slime import flags
from rltui.trainers.slime.flags import ENDS, ENGINE_GPUS, ENGINE_SIZE, EXPERT, GPUS, NODES, PIPELINE, TENSOR
from rltui.trainers.slime.layout import GRID, Slime


def is_async(layout: Slime) -> bool:
    started = invocation(layout.job.launch.words)
    return started is not None and started.target.removesuffix(".py").endswith("train_async")


def engines_have_gpus(layout: Slime) -> Iterator[Problem]:
    if layout.has_engines and not layout.on("colocate") and layout.config.get(ENGINE_GPUS) is None:
        title, cause = "The engines have no GPUs", f"They need {ENGINE_GPUS} of their own, or colocate."
        proposals = [setting({"colocate": True}), setting({ENGINE_GPUS: layout.size(GPUS)})]
        keys = (ENGINE_GPUS, "colocate")
        yield Problem("engines-without-gpus", "places-engines", title, cause, keys, proposals, category="config")


def async_is_not_colocated(layout: Slime) -> Iterator[Problem]:
    if layout.on("colocate") and layout.trains and is_async(layout):
        title, cause = "train_async.py can't colocate", "It generates while it trains, on other GPUs."
        half = max(1, layout.size(GPUS) // 2)
        proposals: list[Proposal | Fix] = [
            setting({"colocate": False, GPUS: half, ENGINE_GPUS: half * layout.size(NODES)}),
            Fix("Launch train.py instead"),
        ]
        yield Problem("async-colocated", "async-apart", title, cause, ("colocate",), proposals, category="config")


def pools_fit_the_node(layout: Slime) -> Iterator[Problem]:
    """Other nodes can't be seen from here, so this only says what the sum comes to."""
    if layout.size(NODES) > 1 or layout.nodes == 1 or layout.job.launch.allocation or layout.on("colocate"):
        return
    if layout.joins_nodes:
        return
    yield Problem(
        "pools-span-nodes",
        "places-engines",
        f"Training and rollout need {layout.all_gpus} GPUs together, so {layout.nodes} nodes",
        "Without colocate the pools add up. On one node, the job waits for the rest for ever.",
        (ENGINE_GPUS, GPUS),
        [setting({"colocate": True, ENGINE_GPUS: None})],
        "warning",
        "cluster",
    )


def engines_fill_their_pool(layout: Slime) -> Iterator[Problem]:
    if not layout.has_engines or layout.on("sglang_config"):
        return
    gpus, size = layout.engine_gpus, layout.size(ENGINE_SIZE)
    if gpus % size:
        yield Problem(
            "engines-by-gpus",
            "places-engines",
            f"{gpus} rollout GPU{'s' * (gpus > 1)} can't form engines of {size}",
            "No engine can start." if gpus < size else f"The {gpus % size} left over get no whole engine.",
            (ENGINE_SIZE, GPUS if layout.on("colocate") else ENGINE_GPUS),
            nearest(ENGINE_SIZE, size, divisors(gpus)),
            "error" if gpus < size else "warning",
            "config",
        )
    if layout.size("sglang_dp_size") == layout.size("sglang_pp_size") == 1:
        heads = engines.engine_splits_heads(layout, layout.model, ENGINE_SIZE, gpus)
        yield from restated(heads, "engine-heads-split")


def engine_settings_agree(layout: Slime) -> Iterator[Problem]:
    if layout.has_engines and layout.size("sglang_dp_size") > 1 and not layout.on("sglang_enable_dp_attention"):
        keys = ("sglang_dp_size", "sglang_enable_dp_attention")
        title, proposals = f"{keys[0]} needs {keys[1]}", [setting({keys[1]: True}), setting({keys[0]: None})]
        cause = "It stops at start-up."
        yield Problem("dp-needs-attention", "dp-needs-attention", title, cause, keys, proposals, category="config")
    if layout.has_engines:
        yield from engines.share_is_a_fraction(layout, flags.SHARE)


def grid_divides_the_gpus(layout: Slime) -> Iterator[Problem]:
    if not layout.on_megatron:
        return
    yield from megatron.replicas_divide_gpus(layout, "actor", GRID, layout.world)
    groups = megatron.expert_groups_divide_gpus(layout, EXPERT, flags.EXPERT_TENSOR, TENSOR, PIPELINE, layout.world)
    yield from restated(groups, "expert-grid")
    if layout.size(PIPELINE) == 1 and (given := tuple(key for key in ENDS if layout.config.get(key) is not None)):
        title, cause = f"{given[0]} needs more than one pipeline stage", "It stops at start-up."
        proposals = [setting(dict.fromkeys(given))]
        yield Problem("ends-need-stages", "ends-need-stages", title, cause, given, proposals, category="config")


def model_splits(layout: Slime) -> Iterator[Problem]:
    if not layout.on_megatron:
        return
    model, gpus = layout.model, layout.world
    yield from megatron.tensor_size_splits_heads(layout, model, TENSOR, gpus)
    yield from megatron.experts_split(layout, model, EXPERT, gpus)
    if not any(map(layout.on, megatron.UNEVEN_STAGE_FLAGS)):
        yield from megatron.stages_split_layers(layout, model, PIPELINE, gpus, ends=ENDS)
    if model.experts and layout.size(TENSOR) > 1 and not layout.on("sequence_parallel"):
        yield Problem(
            "experts-need-sequence-parallel",
            "",
            "Experts with tensor parallelism need sequence_parallel",
            "Megatron refuses the first training pass without it.",
            ("sequence_parallel", TENSOR),
            [setting({"sequence_parallel": True})],
            category="config",
            sources=("Megatron's MoELayer.forward",),
        )


def flags_match_the_checkpoint(layout: Slime) -> Iterator[Problem]:
    """Only against the checkpoint's own config.json: not a guess from its name, nor a model that stands in."""
    found, spelt, name = layout.found_model, layout.spelt_model, layout.model_name
    if not (found and spelt and layout.trains) or (found.name, found.source) != (name, "config.json"):
        return
    given = dimensions(spelt)
    if wrong := {key: size for key, size in dimensions(found).items() if given.get(key, size) != size}:
        yield Problem(
            "shape-disagrees",
            "compares-config",
            f"The flags describe another model than {name}",
            "; ".join(f"{key} is {given[key]:,}, and {size:,} in its config.json" for key, size in wrong.items()) + ".",
            (*wrong, flags.MODEL),
            [Fix("Source the file of flags that belongs to this model, or name the checkpoint that they describe")],
            category="model",
        )


RULES = (
    engines_have_gpus,
    async_is_not_colocated,
    pools_fit_the_node,
    engines_fill_their_pool,
    engine_settings_agree,
    grid_divides_the_gpus,
    model_splits,
    flags_match_the_checkpoint,
)
