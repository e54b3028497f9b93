"""The rules on how OpenRLHF's models and engines are laid over GPUs."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.trainers.checks import divisors
from rltui.trainers.kit.backends.engines import engine_splits_heads
from rltui.trainers.kit.problems import Problem, Proposal, nearest, restated, setting
from rltui.trainers.openrlhf.checks.batch import validated_world
from rltui.trainers.openrlhf.layout import TRAIN_POOL, OpenRlhf

_AT_START = "It stops at start-up."


def _problem(name: str, trait: str, title: str, cause: str, keys: tuple[str, ...], *proposals: Proposal) -> Problem:
    return Problem(name, trait, title, cause, keys, proposals, category="config")


def _like(layout: OpenRlhf, prefix: str, model: str) -> Proposal:
    nodes, per_node = layout.shape_of(model)
    return setting(dict(zip(layout.gpu_keys(prefix), (per_node, nodes), strict=False)))


def gpus_are_a_power_of_two(layout: OpenRlhf) -> Iterator[Problem]:
    for group in layout.groups if layout.has("power-of-two") else ():
        if group.trained and group.gpus & (group.gpus - 1):
            keys = layout.gpu_keys(group.prefix)
            title = f"The {group.kind}'s {group.gpus} GPUs aren't a power of two"
            proposals = nearest(keys[0], layout.shape_of(group.prefix)[1], (1, 2, 4, 8))
            yield _problem(f"{group.kind}-power-of-two", "power-of-two", title, _AT_START, keys, *proposals)


def critic_gpus_divide_the_actors(layout: OpenRlhf) -> Iterator[Problem]:
    if layout.has_critic and layout.world % (gpus := layout.gpus_of("critic")):
        keys = (*layout.gpu_keys("critic"), *layout.gpu_keys("actor"))
        title = f"The critic's {gpus} GPUs don't divide the actor's {layout.world}"
        proposals = nearest(keys[0], layout.shape_of("critic")[1], divisors(layout.world))
        yield _problem("critic-divides", "critic-divides", title, _AT_START, keys, *proposals)


def engines_pair_with_ranks(layout: OpenRlhf) -> Iterator[Problem]:
    engines, gpus = layout.engines, validated_world(layout)
    if not engines or not gpus % engines or (layout.has("engines-multiply") and not engines % gpus):
        return
    keys = (layout.key("vllm_num_engines"), *layout.gpu_keys("actor"))
    trait = "engines-fewer" if engines > gpus and layout.has("engines-fewer") else "engines-divide"
    title = f"{engines} vLLM engines don't divide the actor's {gpus} GPUs"
    yield _problem("engines-divide", trait, title, _AT_START, keys, *nearest(keys[0], engines, divisors(gpus)))


def engines_exist(layout: OpenRlhf) -> Iterator[Problem]:
    if not layout.on_ray or layout.engines:
        return
    key = layout.key("vllm_num_engines")
    if layout.has("single-controller"):
        trait, cause = "single-controller", "This release generates only with vLLM."
    elif layout.get("zero_stage") == 3:
        trait, cause = "zero3-needs-vllm", "ZeRO-3 can't generate without it."
    elif layout.on("packing_samples") or layout.size("ring_attn_size", 1) > 1:
        trait, cause = "packing-needs-vllm", "Packed samples need it."
    elif layout.get("vllm_num_engines") is None:
        trait, cause = "engines-compared", f"Without --{key}, even as 0, it stops with a TypeError."
    else:
        return
    count = layout.world // layout.size("vllm_tensor_parallel_size") if layout.engines_colocated else 1
    yield _problem("no-engines", trait, "No vLLM engine is asked for", cause, (key,), setting({key: count}))


def colocated_models_are_alike(layout: OpenRlhf) -> Iterator[Problem]:
    pairs = []
    if layout.on("colocate_actor_ref") or layout.on("colocate_all_models"):
        checked = layout.has_reference or not layout.has("ref-alike-if-used")
        pairs += [("ref", "actor")] * checked
    if layout.has_critic and layout.on("colocate_critic_reward"):
        pairs.append(("reward", "critic"))
    for guest, host in pairs:
        if layout.shape_of(guest) != layout.shape_of(host):
            shapes = ["{} x {}".format(*layout.shape_of(prefix)) for prefix in (guest, host)]
            yield _problem(
                f"{guest}-alike",
                f"{guest}-alike",
                f"The {guest} model has {shapes[0]} GPUs, but its {host} has {shapes[1]}",
                f"Colocated models need the same nodes and GPUs per node. {_AT_START}",
                (*layout.gpu_keys(guest), *layout.gpu_keys(host)),
                _like(layout, guest, host),
            )


def guests_fit_the_actors_gpus(layout: OpenRlhf) -> Iterator[Problem]:
    for group in layout.groups:
        if group.kind in ("critic", "reward") and group.pool == TRAIN_POOL and group.gpus > layout.world:
            yield _problem(
                f"{group.kind}-outside-pool",
                "placement",
                f"The {group.kind} asks for {group.gpus} of the {layout.world} colocated GPUs",
                "Colocated models take their GPUs from the actor's placement group, so Ray refuses the rest.",
                (*layout.gpu_keys(group.prefix), *layout.gpu_keys("actor")),
                _like(layout, group.prefix, "actor"),
            )


def engines_fill_the_actors_gpus(layout: OpenRlhf) -> Iterator[Problem]:
    if layout.has("share-reset") and layout.number("vllm_gpu_memory_utilization") < 0.9:
        return
    if layout.engines and layout.engines_colocated and layout.engine_gpus != layout.world:
        keys = layout.keys("vllm_num_engines", "vllm_tensor_parallel_size")
        parallel = layout.size("vllm_tensor_parallel_size")
        sizes = sorted(divisors(layout.world), key=lambda size: abs(size - parallel))
        yield _problem(
            "engines-fill",
            "engines-fill",
            f"{layout.engines} engines x {parallel} GPUs aren't the actor's {layout.world} GPUs",
            f"With all models colocated, the engines must cover the actor's GPUs exactly. {_AT_START}",
            (*keys, *layout.gpu_keys("actor")),
            Proposal([{keys[0]: layout.world // size, keys[1]: size} for size in sizes]),
        )


def sharing_divides_each_model(layout: OpenRlhf) -> Iterator[Problem]:
    if group := next((group for group in layout.groups if group.gpus % layout.sharing), None):
        names = [name for name in ("ring_attn_size", "ds_tensor_parallel_size") if layout.size(name, 1) > 1]
        yield _problem(
            "sharing-by-gpus",
            "ring",
            f"The {group.kind}'s {group.gpus} GPUs don't form groups of {layout.sharing}",
            "Ring attention and tensor parallelism apply to every model, and each fails as it joins its group.",
            (*layout.keys(*names), *layout.gpu_keys(group.prefix)),
            *(each for name in names for each in nearest(layout.key(name), layout.size(name), divisors(group.gpus))),
        )


def engine_splits_the_heads(layout: OpenRlhf) -> Iterator[Problem]:
    if layout.engines and layout.size("vllm_tensor_parallel_size") > 1:
        key, count, gpus = layout.key("vllm_tensor_parallel_size"), layout.key("vllm_num_engines"), layout.engine_gpus
        sizes = [size for size in reversed(divisors(gpus)) if size < layout.size(key)]
        proposals = [Proposal([{key: size, count: gpus // size} for size in sizes])]
        found = engine_splits_heads(layout, layout.model(), key, gpus)
        yield from restated(found, "engine-heads", "engine", also=[count], proposals=proposals)


def ring_stride_divides_the_heads(layout: OpenRlhf) -> Iterator[Problem]:
    stride = layout.size("ring_head_stride", 1)
    if layout.size("ring_attn_size", 1) > 1 and (heads := layout.model().kv_heads) % stride:
        key = layout.key("ring_head_stride")
        title = f"A ring stride of {stride} doesn't divide {heads} KV heads"
        cause = "ring-flash-attn asserts this in the first forward pass."
        yield Problem(
            "ring-stride", "ring", title, cause, (key,), nearest(key, stride, divisors(heads)), category="model"
        )


def cluster_has_the_gpus(layout: OpenRlhf) -> Iterator[Problem]:
    pools, hardware = layout.pools, layout.job.hardware
    total, nodes = sum(pools.values()), layout.nodes
    if layout.on_ray and hardware.count_known and hardware.gpus and nodes > layout.nodes_named:
        shares = ", ".join(f"{pool} {gpus}" for pool, gpus in pools.items())
        yield Problem(
            "more-nodes",
            "placement",
            f"The models need {total} GPUs in all, which is {nodes} nodes like this",
            f"By pool: {shares}. On a smaller cluster, Ray waits for the missing GPUs forever.",
            layout.all_gpu_keys,
            severity="warning",
            category="hardware",
        )


RULES = (
    gpus_are_a_power_of_two,
    critic_gpus_divide_the_actors,
    engines_pair_with_ranks,
    engines_exist,
    colocated_models_are_alike,
    guests_fit_the_actors_gpus,
    engines_fill_the_actors_gpus,
    sharing_divides_each_model,
    engine_splits_the_heads,
    ring_stride_divides_the_heads,
    cluster_has_the_gpus,
)
