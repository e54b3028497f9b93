"""The rollout engine as each release drives it: what its share means, how it sleeps and how it gets weights."""

from __future__ import annotations

from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.kit.backends.vllm import share_meaning
from rltui.trainers.source import Version, parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ROLLOUT
from rltui.trainers.verl.layout import VerlLayout
from rltui.trainers.verl.needs import engine_kind
from rltui.trainers.verl.stages import ACTOR_UPDATE
from rltui.workload.roles import Dtype, Engine

LAST_PATCHED_VLLM = (0, 6, 3)
FIRST_DISCARDING_VLLM = (0, 8, 5)
BUCKET_KEY = f"{ROLLOUT}.checkpoint_engine.update_weights_bucket_megabytes"
_DTYPES: dict[str, Dtype] = {
    "fp32": "fp32",
    "float32": "fp32",
    "bf16": "bf16",
    "bfloat16": "bf16",
    "fp16": "fp16",
    "float16": "fp16",
    "fp8": "fp8",
}


def dtype_of(name: object, default: Dtype) -> Dtype:
    return _DTYPES.get(str(name), default)


def engine_of(layout: VerlLayout) -> Engine:
    config, model, kind = layout.config, layout.model(ACTOR_UPDATE), engine_kind(layout)
    if config.get(keys.ENGINE) == "hf":
        return Engine("transformers", model, sync="none", sequences=-(-layout.samples // layout.world))
    if kind is None:
        raise NotModelledError("only the vllm, sglang and hf rollout engines are modelled")
    bucket = config.integer(BUCKET_KEY, 0) * 2**20
    cache_dtype = str(config.get(f"{ROLLOUT}.engine_kwargs.{kind}.kv_cache_dtype"))
    sequences = if_known(lambda: config.size(f"{ROLLOUT}.max_num_seqs"))
    return Engine(
        kind,
        model,
        share=config.number(keys.ENGINE_SHARE),
        share_of="free" if kind == "sglang" else _vllm_share(layout),
        tensor_parallel=config.size(keys.ENGINE_TP),
        dtype=dtype_of(config.get(f"{ROLLOUT}.quantization"), dtype_of(config.get(f"{ROLLOUT}.dtype"), "bf16")),
        sleep=_sleep(layout, kind),
        built_to_sleep=kind == "sglang" or config.flag(f"{ROLLOUT}.enable_sleep_mode"),
        sync="bucket" if bucket else _sync(layout),
        sync_bucket_bytes=bucket,
        cache_awake_in_sync=layout.has("wakes-cache-in-sync") and vllm_version(layout) > LAST_PATCHED_VLLM,
        cuda_graphs=kind == "sglang" or not config.flag(keys.EAGER),
        own_process=kind == "sglang" or layout.has("checks-engine-length"),
        max_length=config.size(keys.ENGINE_LENGTH, layout.engine_lengths.total),
        max_batched_tokens=if_known(lambda: config.size(keys.BATCHED_TOKENS)),
        max_sequences=sequences if layout.has("passes-max-sequences") else None,
        cache_dtype="fp8" if cache_dtype.startswith("fp8") else None,
    )


def vllm_version(layout: VerlLayout) -> Version:
    """The one installed if that is known, else the one that the release pins."""
    return (
        parse_version(layout.job.versions.get("vllm")) or parse_version(layout.release.code.vllm) or LAST_PATCHED_VLLM
    )


def _vllm_share(layout: VerlLayout) -> Literal["free-for-kv", "total", "total-with-others", "total-must-be-free"]:
    version, environment = vllm_version(layout), layout.job.environment
    if version <= LAST_PATCHED_VLLM:
        return "free-for-kv"
    # V1 has no xFormers back end before 0.10.1, and vLLM then falls back to V0.
    is_v0 = environment.get("VLLM_USE_V1") == "0" or environment.get("VLLM_ATTENTION_BACKEND") == "XFORMERS"
    return "total" if is_v0 and version < (0, 10, 1) and not layout.is_async else share_meaning(version)


def _sleep(layout: VerlLayout, kind: str) -> Literal["never", "to-host", "discard"]:
    is_patched = kind == "vllm" and vllm_version(layout) <= LAST_PATCHED_VLLM
    sleeps_unasked = layout.has("always-sleeps") and not is_patched
    if not (sleeps_unasked or layout.config.flag(keys.FREE_CACHE)):
        return "never"
    can_discard = (
        layout.has("sleep-discards") and vllm_version(layout) >= FIRST_DISCARDING_VLLM and not layout.lora_rank()
    )
    return "discard" if kind == "sglang" or can_discard else "to-host"


def _sync(layout: VerlLayout) -> Literal["whole-model", "state-dict", "per-tensor"]:
    if layout.is_megatron:
        return "per-tensor"
    gathers_all = "hf" in str(layout.config.get(f"{ROLLOUT}.load_format")) and not layout.has("fsdp2")
    summons_all = layout.lora_rank() and not layout.config.flag(f"{ROLLOUT}.layered_summon")
    return "whole-model" if gathers_all or summons_all else "state-dict"
