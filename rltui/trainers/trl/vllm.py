"""Where vLLM runs, and what it needs there."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from rltui.findings import Finding, Fix
from rltui.trainers.checks import change, divisors, if_known, nearest_valid
from rltui.trainers.config import UnusableValueError
from rltui.trainers.trainer import Job
from rltui.trainers.trl.groups import GROUP, groups_of
from rltui.trainers.trl.mending import Turn
from rltui.trainers.trl.models import actor_shape, prompt_cap, response_key
from rltui.trainers.trl.processes import processes, resized, visible_gpus
from rltui.trainers.trl.release import release_of
from rltui.trainers.trl.sharding import layout_of
from rltui.trainers.vllm_facts import splits_heads

Placement = Literal["none", "spare", "colocate", "server"]
TENSOR_PARALLEL = "vllm_tensor_parallel_size"
_SET_UP = "trainer/{}_trainer.py, __init__"


def placement(job: Job) -> Placement:
    if not ("use_vllm" in release_of(job).fields and job.config.flag("use_vllm")):
        return "none"
    if release_of(job).has("spare_gpu"):
        return "spare"
    mode = job.config.get("vllm_mode") if release_of(job).uses("vllm_mode") else "server"
    if mode not in ("colocate", "server"):
        raise UnusableValueError("vllm_mode")
    return "colocate" if mode == "colocate" else "server"


def engine_gpu(job: Job) -> int:
    """The index of the GPU that a spare-GPU engine takes on the first node."""
    device = job.config.text("vllm_device", "auto")
    if device == "auto":
        alone = release_of(job).has("shares_lone_gpu") and if_known(lambda: visible_gpus(job)) == 1
        return 0 if alone else processes(job).total
    if match := re.fullmatch(r"cuda:(\d{1,4})", device):
        return int(match[1])
    raise UnusableValueError("vllm_device")


def length_key(job: Job) -> str | None:
    return next(filter(release_of(job).uses, ("vllm_max_model_length", "vllm_max_model_len")), None)


def engine_length(job: Job) -> int | None:
    """None when vLLM takes the model's whole context."""
    if release_of(job).has("engine_length_is_sum"):
        prompt = prompt_cap(job)
        return prompt and prompt + job.config.size(response_key(job))
    key = length_key(job)
    return job.config.size(key) if key and job.config.get(key) is not None else None


def spare_gpu_exists(job: Job) -> Iterator[Finding]:
    if placement(job) != "spare":
        return
    index, gpus, count = engine_gpu(job), visible_gpus(job), processes(job)
    keys, sources = (*count.keys[:1], "vllm_device", "use_vllm"), release_of(job).cite(_SET_UP, "spare_gpu")
    if index >= gpus:
        title = f"vLLM needs GPU {index}, but only {gpus} {'is' if gpus == 1 else 'are'} visible"
        auto = job.config.get("vllm_device", "auto") == "auto"
        cause = f"It takes the GPU after the {count.total} training ones." if auto else "vllm_device counts from 0."
        fixes = (*_freeing_a_gpu(job, gpus), Fix("Generate without vLLM, much more slowly", {"use_vllm": False}))
        yield Finding(
            "no-spare-gpu",
            "warning" if count.assumed else "error",
            "hardware",
            title,
            cause,
            keys,
            fixes=fixes,
            sources=sources,
        )
    elif index < count.per_node and gpus > 1:
        title, cause = f"vLLM shares GPU {index} with training", "That GPU needs room for both at once."
        yield Finding("shared-engine-gpu", "warning", "hardware", title, cause, keys, sources=sources)


def _freeing_a_gpu(job: Job, gpus: int) -> Iterator[Fix]:
    count = processes(job)
    if count.nodes > 1 or gpus < 2:
        return
    device = {} if job.config.get("vllm_device", "auto") == "auto" else {"vllm_device": "auto"}
    if count.total < gpus:
        yield Fix("Give vLLM the first free GPU", device)
        return
    same_group = (world for world in range(gpus - 1, 0, -1) if not groups_of(job, world).broken())
    for world in dict.fromkeys((*islice(same_group, 1), gpus - 1)):
        changes, fewer = dict(resized(job, world, 1)), groups_of(job, world)
        if broken := sorted(fewer.broken()):
            regrouped = fewer.fixes(broken[0], Turn(GROUP))
            changes = changes | dict(regrouped[0].set) if changes and regrouped else {}
        if changes:
            steps = (f"{key} {job.config.values.get(key) or count.total} → {new}" for key, new in changes.items())
            yield Fix(", ".join(steps), changes | device, effect="experiment")


def x_r1_engine_has_zero3(job: Job) -> Iterator[Finding]:
    release = release_of(job)
    if placement(job) != "spare" or release.launcher == "yaml":
        return
    if "vllm_dtype" not in release.fields and release.has("vllm_needs_zero3"):
        title, cause = "The installed TRL is too new for X-R1's vLLM", "X-R1 reads vllm_dtype, which it no longer has."
        fix = Fix("Install the TRL that X-R1 pins", command="pip install -r requirements.txt")
        yield Finding("trl-too-new", "error", "dependency", title, cause, ("use_vllm",), fixes=(fix,))
    layout = layout_of(job)
    if release.has("vllm_needs_zero3") and layout.sharding != "zero3":
        stage = [change(layout.stage_key, job.config.values.get(layout.stage_key), 3)] if layout.stage_key else []
        yield Finding(
            "vllm-needs-zero3",
            "error",
            "config",
            "X-R1 can only send weights to vLLM under ZeRO-3",
            "It clears `ds_active_sub_modules`, which only ZeRO-3 adds to a weight, and fails after the first update.",
            ("use_vllm", layout.stage_key or "distributed_type"),
            fixes=(*stage, Fix("Generate without vLLM, much more slowly", {"use_vllm": False})),
            sources=("X-R1 src/x_r1/x_grpo_trainer.py, _move_model_to_vllm",),
        )


def server_has_a_gpu(job: Job) -> Iterator[Finding]:
    if (
        placement(job) != "server"
        or "CUDA_VISIBLE_DEVICES" in job.environment
        or job.config.get("gpu_ids", "all") != "all"
    ):
        return
    address = str(job.config.get("vllm_server_base_url") or job.config.get("vllm_server_host"))
    count = processes(job)
    here = re.search(r"\b(0\.0\.0\.0|127\.0\.0\.1|localhost)\b", address)
    if here and count.per_node >= visible_gpus(job) and not count.assumed:
        colocate = [change("vllm_mode", "server", "colocate")] if release_of(job).uses("vllm_mode") else []
        yield Finding(
            "no-server-gpu",
            "warning",
            "hardware",
            "Training takes every GPU, leaving none for the vLLM server",
            "The server (`trl vllm-serve`) is expected on this machine, and can't share a GPU with the trainer.",
            (*count.keys[:1], "use_vllm"),
            fixes=tuple(colocate),
            sources=release_of(job).cite(_SET_UP),
        )


def tensor_parallel_divides(job: Job) -> Iterator[Finding]:
    if placement(job) != "colocate":
        return
    size, count, model = job.config.size(TENSOR_PARALLEL), processes(job), if_known(lambda: actor_shape(job))

    def fault(value: int) -> str | None:
        if count.total % value:
            return f"the {count.total} training GPUs"
        if model and not splits_heads(model, value):
            return f"the {model.heads} heads" if model.heads % value else f"the {model.kv_heads} KV heads"
        return None

    if what := fault(size):
        valid = nearest_valid(size, lambda value: not fault(value), divisors(count.total))
        yield Finding(
            "vllm-tensor-parallel",
            "warning" if count.assumed else "error",
            "config",
            f"{TENSOR_PARALLEL} {size} doesn't divide {what}",
            "A colocated engine is split over that many training GPUs, each with an equal share of the heads.",
            (TENSOR_PARALLEL, *count.keys[:1]),
            fixes=tuple(change(TENSOR_PARALLEL, size, value) for value in valid),
            sources=(
                *release_of(job).cite(_SET_UP, "accumulation_counts"),
                "vLLM: ModelConfig.verify_with_parallel_config",
            ),
        )


def engine_holds_a_sequence(job: Job) -> Iterator[Finding]:
    if placement(job) not in ("spare", "colocate"):
        return
    release, response = release_of(job), job.config.size(response_key(job))
    if release.has("engine_needs_prompt_length") and prompt_cap(job) is None:
        title, cause = "Colocated vLLM needs a max_prompt_length", "It is added to the response length, so null fails."
        fix = change("max_prompt_length", "null", 512, "experiment")
        sources = release.cite(_SET_UP, "engine_needs_prompt_length")
        yield Finding(
            "engine-length",
            "error",
            "sequence-length",
            title,
            cause,
            ("max_prompt_length",),
            fixes=(fix,),
            sources=sources,
        )
    if (limit := engine_length(job)) is None:
        return
    key = response_key(job) if release.has("engine_length_is_sum") else length_key(job) or ""
    context, needed = if_known(lambda: actor_shape(job).max_positions), (prompt_cap(job) or 0) + response
    if context and limit > context and not job.environment.get("VLLM_ALLOW_LONG_MAX_MODEL_LEN"):
        lower = job.config.size(key) - (limit - context)
        fixes = [change(key, job.config.size(key), lower, "experiment")] if lower > 0 else []
        title = f"vLLM is asked for {limit:,} tokens, but the model has {context:,}"
        cause = "It refuses to start with a max_model_len beyond the model's context."
        sources = ("vLLM: config, _get_and_verify_max_len",)
        yield Finding(
            "engine-length", "error", "sequence-length", title, cause, (key,), fixes=tuple(fixes), sources=sources
        )
    elif limit < needed:
        fix = change(key, limit, min(needed, context or needed), "experiment")
        title = f"{key} {limit:,} is under the {needed:,} tokens of a sample"
        cause = "vLLM stops there, so responses are cut short, and a longer prompt fails."
        keys = (key, response_key(job))
        yield Finding(
            "engine-cuts", "warning", "sequence-length", title, cause, keys, fixes=(fix,), sources=release.cite(_SET_UP)
        )


VLLM_CHECKS = (
    spare_gpu_exists,
    x_r1_engine_has_zero3,
    server_has_a_gpu,
    tensor_parallel_divides,
    engine_holds_a_sequence,
)
