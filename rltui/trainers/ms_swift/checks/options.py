"""Options that ms-swift refuses together, and what its processes and vLLM ask of the GPUs."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.findings import Fix
from rltui.trainers.kit.backends.engines import engine_splits_heads, engines_divide_gpus, share_is_a_fraction
from rltui.trainers.kit.backends.vllm import length_fits_the_context
from rltui.trainers.kit.problems import Changes, Problem, Proposal, restated, setting
from rltui.trainers.ms_swift.layers import DEVICES
from rltui.trainers.ms_swift.layout import ENGINE_LENGTH, ENGINE_PARALLEL, ENGINE_SHARE, Swift


def _refused(trait: str, title: str, cause: str, keys: tuple[str, ...], *proposals: Proposal | Fix) -> Problem:
    return Problem(trait.replace("_", "-"), trait, title, cause, keys, proposals, category="config")


def vllm_is_placed(layout: Swift) -> Iterator[Problem]:
    config = layout.config
    mode, uses_vllm, keys = config.get("vllm_mode"), config.flag("use_vllm"), ("vllm_mode", "use_vllm")
    if uses_vllm and mode is None:
        cause, meant = "It has no default: vLLM shares the GPUs, or is a server.", setting({keys[0]: layout.placement})
        yield _refused("needs_vllm_mode", "use_vllm needs a vllm_mode", cause, keys, meant)
    elif mode is not None and not uses_vllm:
        fixes = (setting({"use_vllm": True}), Fix("Remove vllm_mode", unset=("vllm_mode",)))
        yield _refused("mode_needs_vllm", "vllm_mode is set, but use_vllm is off", "It is refused.", keys, *fixes)
    elif uses_vllm and mode == "server" and not layout.names_server:
        cause, here = "It connects to a `swift rollout` that you start.", setting({"vllm_server_host": "127.0.0.1"})
        yield _refused("server_needs_host", "The vLLM server has no address", cause, ("vllm_server_host", *keys), here)
    if config.flag("async_generate") and layout.placement != "server":
        title, cause = "async_generate needs a vLLM server", "Only a server can generate while the model trains."
        yield _refused(
            "async_needs_server", title, cause, ("async_generate", *keys), setting({"async_generate": False})
        )


def unpadded_batches_can_run(layout: Swift) -> Iterator[Problem]:
    config, key = layout.config, "padding_free"
    if not config.flag(key):
        return
    if "flash" not in config.text("attn_impl", ""):
        title, cause = "padding_free needs flash attention", "Other kernels can't keep joined sequences apart."
        fixes = (setting({"attn_impl": "flash_attn"}), setting({key: False}))
        yield _refused("unpadded_needs_flash", title, cause, ("attn_impl", key), *fixes)
    if config.flag(liger := "use_liger_kernel"):
        title, cause = "Liger's loss can't be used with padding_free", "ms-swift refuses the two together."
        yield _refused(
            "liger_needs_padding", title, cause, (key, liger), setting({key: False}), setting({liger: False})
        )


def rewards_are_whole(layout: Swift) -> Iterator[Problem]:
    config, key = layout.config, "reward_funcs"
    functions = config.get(key, [])
    # A server may turn out to run an environment, which gives its own rewards.
    others = map(config.get, ("reward_model", "use_gym_env", "gym_env", "multi_turn_scheduler"))
    if not (functions or any(others) or layout.has_teacher or layout.placement == "server"):
        yield _refused("needs_reward", "GRPO has no reward", "Give reward_funcs or a reward_model.", (key,))
    if isinstance(functions, list) and "soft_overlong" in functions and config.get("soft_cache_length") is None:
        title, cause = "soft_overlong needs a soft_cache_length", "It is the span of tokens in which the penalty grows."
        yield _refused("overlong_needs_cache", title, cause, ("soft_cache_length", key))


def each_process_has_one_gpu(layout: Swift) -> Iterator[Problem]:
    count, visible, config = layout.processes, layout.visible, layout.config
    if visible <= count.per_node or layout.job.environment.get("SWIFT_SINGLE_DEVICE_MODE") == "1":
        return
    more: Changes = layout.resized(visible, count.nodes)
    fixes = [setting(layout.only_devices(count.per_node)), *([setting(more, "experiment")] if more else [])]
    title = f"{visible} GPUs are visible to {count.per_node} process{'es' * (count.per_node > 1)}"
    spread = "With several GPUs each, it spreads the model over them (device_map), which {} can't work with."
    if visible % count.per_node:
        trait, cause = "counts_visible_gpus", "ms-swift asserts that the processes divide the visible GPUs."
    elif config.flag("use_vllm"):
        trait, cause = "vllm_refuses_device_map", spread.format("vLLM")
    elif config.get("deepspeed"):
        trait, cause = "zero_refuses_device_map", spread.format("DeepSpeed")
    else:
        return
    yield Problem("spare-gpus", trait, title, cause, (*count.keys[:1], DEVICES), fixes, category="hardware")


def colocated_engine_starts(layout: Swift) -> Iterator[Problem]:
    if layout.placement != "colocate":
        return
    yield from share_is_a_fraction(layout, ENGINE_SHARE)
    gpus = layout.processes.total
    yield from restated(engines_divide_gpus(layout, (ENGINE_PARALLEL,), gpus), "vllm-tensor-parallel")
    model = layout.model_at("model")
    yield from restated(engine_splits_heads(layout, model, ENGINE_PARALLEL, gpus), "vllm-heads-split")
    is_stretched = layout.config.get("rope_scaling") or layout.config.get("vllm_engine_kwargs")
    if not is_stretched and (length := layout.optional_size(ENGINE_LENGTH)):
        yield from length_fits_the_context(layout, model, ENGINE_LENGTH, length)


def megatron_supports_it(layout: Swift) -> Iterator[Problem]:
    config = layout.config
    refusals = (
        ("megatron_needs_vllm", "use_vllm", True, not config.flag("use_vllm")),
        ("megatron_is_synchronous", "async_generate", False, config.flag("async_generate")),
        ("megatron_iterates_once", "num_iterations", 1, config.size("num_iterations", 1) > 1),
    )
    for trait, key, value, is_broken in refusals:
        if is_broken:
            title, cause = f"On Megatron, {key} must be {str(value).lower()}", "Its GRPO refuses anything else."
            yield _refused(trait, title, cause, (key,), setting({key: value}, "experiment"))


GRPO_RULES = (
    vllm_is_placed,
    unpadded_batches_can_run,
    rewards_are_whole,
    each_process_has_one_gpu,
    colocated_engine_starts,
)
MEGATRON_RULES = (megatron_supports_it, colocated_engine_starts)
