"""The settings that NeMo-RL refuses together."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rltui.findings import Effect
from rltui.trainers.kit.problems import Problem, Proposal, setting
from rltui.trainers.kit.prompt_formats import takes_one_prompt
from rltui.trainers.nemo_rl.datasets import file_text
from rltui.trainers.nemo_rl.layout import BACKEND, COLOCATED, ENGINE_GPUS, ENGINE_NODES, KL_PENALTY, VLLM, NemoRl

_DTENSOR, _MEGATRON = "policy.dtensor_cfg", "policy.megatron_cfg"
_PACKING, _DYNAMIC = "policy.sequence_packing.enabled", "policy.dynamic_batching.enabled"
_ASYNC_ENGINE = f"{VLLM}.async_engine"
_CORRECTION = "loss_fn.use_importance_sampling_correction"


def _refusal(trait: str, title: str, ways_out: Mapping[str, object], effect: Effect = "none") -> Problem:
    """Any one of `ways_out` lifts it."""
    proposals = [setting({key: value}, effect) for key, value in ways_out.items()]
    name = f"{trait}:{next(iter(ways_out)).rpartition('.')[2]}"
    return Problem(name, trait, title, "The job stops before it trains.", tuple(ways_out), proposals, category="config")


def one_backend_trains(layout: NemoRl) -> Iterator[Problem]:
    keys = f"{_DTENSOR}.enabled", f"{_MEGATRON}.enabled"
    if all(map(layout.config.flag, keys)):
        yield _refusal("one-backend", "DTensor and Megatron are both enabled", dict.fromkeys(keys, False))
    elif layout.policy.backend == "fsdp":
        yield _refusal("needs-backend", "Neither DTensor nor Megatron is enabled", {keys[0]: True})
        if layout.config.flag(_DYNAMIC):
            yield _refusal("dynamic-needs-dtensor", "Dynamic batching needs DTensor", {_DYNAMIC: False, keys[0]: True})


def batching_suits_the_groups(layout: NemoRl) -> Iterator[Problem]:
    policy, packing, dynamic = layout.policy, layout.config.flag(_PACKING), layout.config.flag(_DYNAMIC)
    if packing and dynamic:
        yield _refusal(
            "batching-exclusive", "Packing and dynamic batching are both on", {_DYNAMIC: False, _PACKING: False}
        )
    if dynamic and policy.parallel("pipeline") > 1:
        yield _refusal("dynamic-no-pipeline", "Dynamic batching allows no pipeline stages", {_DYNAMIC: False})
    if policy.parallel("context") == 1:
        return
    context = policy.parallel_keys["context"]
    if policy.backend == "megatron" and not packing:
        yield _refusal(
            "context-needs-packing", "Megatron's context parallelism needs packing", {_PACKING: True, context: 1}
        )
    if policy.backend == "dtensor" and packing:
        yield _refusal(
            "context-no-packing", "DTensor's context parallelism allows no packing", {_PACKING: False, context: 1}
        )
    if policy.backend == "dtensor" and policy.parallel("tensor") > 1 and policy.on("dtensor_cfg.sequence_parallel"):
        title = "DTensor can't combine context and sequence parallelism"
        yield _refusal("context-no-sequence", title, {f"{_DTENSOR}.sequence_parallel": False, context: 1})


def dtensor_supports_it(layout: NemoRl) -> Iterator[Problem]:
    policy = layout.policy
    if policy.backend != "dtensor":
        return
    if not policy.on("dtensor_cfg._v2"):
        if policy.lora:
            yield _refusal("lora-needs-v2", "LoRA needs DTensor's second worker", {f"{_DTENSOR}._v2": True})
        return
    if policy.lora and policy.parallel("tensor") > 1 and policy.on(f"{policy.lora}.use_triton"):
        title = "LoRA's Triton kernels can't be tensor parallel"
        yield _refusal("lora-no-triton", title, {policy.key(f"{policy.lora}.use_triton"): False})
    if policy.on("dtensor_cfg.cpu_offload") and layout.world == 1:
        yield _refusal(
            "offload-needs-shards", "cpu_offload needs more than one GPU", {f"{_DTENSOR}.cpu_offload": False}
        )


def megatron_supports_it(layout: NemoRl) -> Iterator[Problem]:
    policy, fraction = layout.policy, f"{_MEGATRON}.optimizer.optimizer_offload_fraction"
    if policy.backend != "megatron":
        return
    if policy.on("logprob_chunk_size") and not policy.on("megatron_cfg.defer_fp32_logits"):
        title = "Chunked log-probs need defer_fp32_logits"
        yield _refusal("chunks-need-deferral", title, {f"{_MEGATRON}.defer_fp32_logits": True})
    if policy.on("megatron_cfg.optimizer.optimizer_cpu_offload") and layout.config.number(fraction) != 1:
        yield _refusal("offload-whole", "The optimizer can only be offloaded whole", {fraction: 1.0})


def engine_supports_it(layout: NemoRl) -> Iterator[Problem]:
    config, experts = layout.config, f"{VLLM}.expert_parallel_size"
    if config.get(BACKEND) == "megatron" and not layout.colocated:
        yield _refusal("no-separate-megatron", "Megatron generates only when colocated", {COLOCATED: True})
    if not layout.uses_vllm:
        return
    if config.size(f"{VLLM}.pipeline_parallel_size", 1) > 1 and not config.flag(_ASYNC_ENGINE):
        yield _refusal("vllm-pipeline-async", "vLLM's pipeline stages need its async engine", {_ASYNC_ENGINE: True})
    size, tensor = config.size(experts, 1), config.size(f"{VLLM}.tensor_parallel_size", 1)
    if size > 1 and size != tensor and (size % tensor or config.flag(_ASYNC_ENGINE)):
        yield _refusal(
            "vllm-experts", f"vLLM's expert size, {size}, doesn't suit tensor size {tensor}", {experts: tensor}
        )
    top_p, top_k = "policy.generation.top_p", "policy.generation.top_k"
    if config.number(top_p, 1) < 0.99:
        yield _refusal("no-top-sampling", "This release refuses a top_p under 0.99", {top_p: 1.0}, "experiment")
    if 0 <= config.number(top_k, -1) < 8000:
        yield _refusal("no-top-sampling", "This release refuses a top_k under 8,000", {top_k: None}, "experiment")


def fp8_is_corrected_for(layout: NemoRl) -> Iterator[Problem]:
    config, cache = layout.config, f"{VLLM}.kv_cache_dtype"
    if not layout.uses_vllm:
        return
    weights = config.get(f"{VLLM}.precision") == "fp8"
    if weights and not config.flag(_CORRECTION):
        yield _refusal("fp8-correction", "FP8 generation needs importance sampling", {_CORRECTION: True}, "experiment")
    suited = weights and not config.flag(f"{_DTENSOR}.enabled") and not config.flag(_ASYNC_ENGINE)
    if config.text(cache, "auto").startswith("fp8") and not (suited and layout.policy.parallel("pipeline") == 1):
        title = "An FP8 cache needs FP8 weights, one Megatron stage, no async"
        yield _refusal("fp8-cache", title, {cache: "auto"}, "experiment")


def async_training_is_set_up(layout: NemoRl) -> Iterator[Problem]:
    if not layout.config.flag("grpo.async_grpo.enabled"):
        return
    if layout.uses_vllm and not layout.config.flag(_ASYNC_ENGINE):
        yield _refusal("async", "Async GRPO needs vLLM's async engine", {_ASYNC_ENGINE: True})
    if not layout.config.flag(_CORRECTION):
        yield _refusal("async", "Async GRPO needs importance sampling", {_CORRECTION: True}, "experiment")
    if layout.colocated:
        nodes, gpus = layout.policy_share
        half = {ENGINE_GPUS: gpus // 2} if nodes == 1 else {ENGINE_GPUS: gpus, ENGINE_NODES: nodes // 2}
        title, cause = "Async GRPO needs separate GPUs for generation", "It stops once the models have loaded."
        proposals = [Proposal([{COLOCATED: False, **half}])]
        yield Problem("async-colocated", "async", title, cause, (COLOCATED,), proposals, category="config")


def reference_is_there_if_used(layout: NemoRl) -> Iterator[Problem]:
    key = "grpo.skip_reference_policy_logprobs_calculation"
    if layout.config.flag(key) and layout.config.number(KL_PENALTY) != 0:
        yield _refusal("skip-reference", "The KL penalty needs the reference's log-probs", {key: False})


def saves_follow_validation(layout: NemoRl) -> Iterator[Problem]:
    key = "checkpointing.save_period"
    period, validation = layout.config.integer(key), layout.config.size("grpo.val_period")
    if layout.config.flag("checkpointing.enabled") and (period < 1 or period % validation):
        title = f"save_period must be a multiple of val_period, {validation}"
        yield _refusal("saves-on-validation", title, {key: max(1, round(period / validation)) * validation})


def datasets_are_usable(layout: NemoRl) -> Iterator[Problem]:
    for dataset in layout.datasets:
        if dataset.section == "data" and dataset.text("dataset_name"):
            title, cause = "This release reads its datasets from data.train", "Without it, the job stops at start-up."
            yield Problem("data-sections", "data-sections", title, cause, ("data.dataset_name",), category="config")
        template = file_text(layout.job.launch, dataset.text("prompt_file"))
        if template and dataset.plain_prompts and dataset.source and not takes_one_prompt(template):
            title = "The prompt file has braces that aren't the prompt's"
            cause = "It goes through str.format at the first batch, so others must be doubled: \\boxed{{}}."
            yield Problem("prompt-file", "prompt-file", title, cause, (dataset.keys["prompt_file"],), category="data")


RULES = (
    one_backend_trains,
    batching_suits_the_groups,
    dtensor_supports_it,
    megatron_supports_it,
    engine_supports_it,
    fp8_is_corrected_for,
    async_training_is_set_up,
    reference_is_there_if_used,
    saves_follow_validation,
    datasets_are_usable,
)
