"""What vLLM needs in each place where TRL runs it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rltui.findings import Fix, Severity
from rltui.trainers.checks import change, divisors, if_known
from rltui.trainers.kit.backends.engines import engine_splits_heads, engines_divide_gpus
from rltui.trainers.kit.backends.vllm import length_fits_the_context
from rltui.trainers.kit.grouped.step import GROUP
from rltui.trainers.kit.problems import Changes, Problem, Proposal, restated, setting
from rltui.trainers.kit.processes import visible_gpus
from rltui.trainers.trl.layout import TENSOR_PARALLEL
from rltui.trainers.trl.steps import Groups

_SET_UP = "trainer/{}_trainer.py, __init__"
_WITHOUT_VLLM = Fix("Generate without vLLM, much more slowly", {"use_vllm": False})


def spare_gpu_exists(layout: Groups) -> Iterator[Problem]:
    if layout.placement != "spare":
        return
    index, gpus, count = layout.engine_gpu, visible_gpus(layout.job), layout.processes
    keys, sources = (*count.keys[:1], "vllm_device", "use_vllm"), layout.release.cite(_SET_UP, "spare_gpu")
    if index >= gpus:
        title = f"vLLM needs GPU {index}, but only {gpus} {'is' if gpus == 1 else 'are'} visible"
        is_auto = layout.config.get("vllm_device", "auto") == "auto"
        cause = f"It takes the GPU after the {count.total} training ones." if is_auto else "vllm_device counts from 0."
        proposals = (*_freeing_a_gpu(layout, gpus, {} if is_auto else {"vllm_device": "auto"}), _WITHOUT_VLLM)
        severity: Severity = "warning" if count.assumed else "error"
        yield Problem("no-spare-gpu", "", title, cause, keys, proposals, severity, "hardware", sources, ranked=True)
    elif index < count.per_node and gpus > 1:
        title, cause = f"vLLM shares GPU {index} with training", "That GPU needs room for both at once."
        yield Problem("shared-engine-gpu", "", title, cause, keys, (), "warning", "hardware", sources)


def _freeing_a_gpu(layout: Groups, gpus: int, device: dict[str, object]) -> Iterator[Proposal | Fix]:
    if layout.processes.nodes > 1 or gpus < 2:
        return
    if layout.processes.total < gpus:
        yield Fix("Give vLLM the first free GPU", device)
        return
    if not layout.resized(gpus - 1, 1):
        return
    group, micro = layout.size_if_known(GROUP) or 1, if_known(lambda: layout.micro)

    def on(world: int) -> Changes:
        return layout.with_deepspeed_following(layout.resized(world, 1) | device)

    worlds = [world for world in range(gpus - 1, 0, -1) if micro is None or micro * world % group == 0]
    yield Proposal([*map(on, worlds)], "experiment")
    if micro and gpus - 1 not in worlds:
        groups = sorted(divisors(micro * (gpus - 1))[1:], key=lambda size: abs(size - group))
        yield Proposal([{**on(gpus - 1), GROUP: size} for size in groups], "experiment")


def x_r1_engine_has_zero3(layout: Groups) -> Iterator[Problem]:
    if not layout.has("vllm_needs_zero3") or layout.placement != "spare" or layout.release.launcher == "yaml":
        return
    if "vllm_dtype" not in layout.release.fields:
        title, cause = "The installed TRL is too new for X-R1's vLLM", "X-R1 reads vllm_dtype, which it no longer has."
        fix = Fix("Install the TRL that X-R1 pins", command="pip install -r requirements.txt")
        yield Problem("trl-too-new", "", title, cause, ("use_vllm",), [fix], category="dependency")
    if layout.sharding.sharding != "zero3":
        stage = layout.sharding.stage_key
        yield Problem(
            "vllm-needs-zero3",
            "",
            "X-R1 can only send weights to vLLM under ZeRO-3",
            "It clears `ds_active_sub_modules`, which only ZeRO-3 adds to a weight, and fails after the first update.",
            ("use_vllm", stage or "distributed_type"),
            [setting({stage: 3}), _WITHOUT_VLLM] if stage else [_WITHOUT_VLLM],
            category="config",
            sources=("X-R1 src/x_r1/x_grpo_trainer.py, _move_model_to_vllm",),
        )


def server_has_a_gpu(layout: Groups) -> Iterator[Problem]:
    config = layout.config
    if layout.placement != "server":
        return
    if "CUDA_VISIBLE_DEVICES" in layout.job.environment or config.get("gpu_ids", "all") != "all":
        return
    address, count = str(config.get("vllm_server_base_url") or config.get("vllm_server_host")), layout.processes
    is_here = re.search(r"\b(0\.0\.0\.0|127\.0\.0\.1|localhost)\b", address)
    if is_here and count.per_node >= visible_gpus(layout.job) and not count.assumed:
        yield Problem(
            "no-server-gpu",
            "",
            "Training takes every GPU, leaving none for the vLLM server",
            "The server (`trl vllm-serve`) is expected on this machine, and can't share a GPU with the trainer.",
            (*count.keys[:1], "use_vllm"),
            [setting({"vllm_mode": "colocate"})] if layout.uses("vllm_mode") else [],
            "warning",
            "hardware",
            layout.release.cite(_SET_UP),
        )


def tensor_parallel_divides(layout: Groups) -> Iterator[Problem]:
    if layout.placement != "colocate" or layout.config.size(TENSOR_PARALLEL) == 1:
        return
    count, model = layout.processes, if_known(lambda: layout.actor)
    found = [
        *engines_divide_gpus(layout, (TENSOR_PARALLEL,), count.total),
        *(engine_splits_heads(layout, model, TENSOR_PARALLEL, count.total) if model else ()),
    ]
    sources = (*layout.release.cite(_SET_UP, "accumulation_counts"), "vLLM: ModelConfig.verify_with_parallel_config")
    for problem in restated(found, "vllm-tensor-parallel", also=count.keys[:1], category="config", sources=sources):
        yield problem._replace(severity="warning") if count.assumed else problem


def engine_holds_a_sequence(layout: Groups) -> Iterator[Problem]:
    if layout.placement not in ("spare", "colocate"):
        return
    response, prompt = layout.response, layout.prompt_cap
    if layout.has("engine_needs_prompt_length") and prompt is None:
        yield Problem(
            "engine-length",
            "",
            "Colocated vLLM needs a max_prompt_length",
            "It is added to the response length, so null fails.",
            ("max_prompt_length",),
            [change("max_prompt_length", "null", 512, "experiment")],
            category="sequence-length",
            sources=layout.release.cite(_SET_UP, "engine_needs_prompt_length"),
        )
    if (limit := layout.engine_length) is None:
        return
    key = layout.response_key if layout.has("engine_length_is_sum") else layout.engine_length_key or ""
    model, needed = if_known(lambda: layout.actor), (prompt or 0) + response
    if too_long := [*length_fits_the_context(layout, model, key, limit)] if model else []:
        yield from too_long
    elif limit < needed:
        yield Problem(
            "engine-cuts",
            "",
            f"{key} {limit:,} is under the {needed:,} tokens of a sample",
            "vLLM stops there, so responses are cut short, and a longer prompt fails.",
            (key, layout.response_key),
            [setting({key: needed}, "experiment")],
            "warning",
            "sequence-length",
            layout.release.cite(_SET_UP),
        )


RULES = (spare_gpu_exists, x_r1_engine_has_zero3, server_has_a_gpu, tensor_parallel_divides, engine_holds_a_sequence)
