"""The rollout engine as each release drives it: what its share means, how it sleeps and how it gets weights."""

from __future__ import annotations

from typing import Literal

from rltui.trainers.checks import if_known
from rltui.trainers.source import Version, parse_version
from rltui.trainers.trainer import NotModelledError
from rltui.trainers.verl import keys
from rltui.trainers.verl.keys import ROLLOUT
from rltui.trainers.verl.needs import engine_kind
from rltui.trainers.verl.run import Run
from rltui.trainers.verl.stages import ACTOR_UPDATE
from rltui.trainers.verl.traits import Trait
from rltui.trainers.vllm_facts import share_meaning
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


def engine_of(run: Run) -> Engine:
    config, model, kind = run.config, run.model(ACTOR_UPDATE), engine_kind(run)
    if config.get(keys.ENGINE) == "hf":
        return Engine("transformers", model, sync="none", sequences=-(-run.samples // run.world))
    if kind is None:
        raise NotModelledError("only the vllm, sglang and hf rollout engines are modelled")
    bucket = config.integer(BUCKET_KEY, 0) * 2**20
    cache_dtype = str(config.get(f"{ROLLOUT}.engine_kwargs.{kind}.kv_cache_dtype"))
    sequences = if_known(lambda: config.size(f"{ROLLOUT}.max_num_seqs"))
    return Engine(
        kind,
        model,
        share=config.number(keys.ENGINE_SHARE),
        share_of="free" if kind == "sglang" else _vllm_share(run),
        tensor_parallel=config.size(keys.ENGINE_TP),
        dtype=dtype_of(config.get(f"{ROLLOUT}.quantization"), dtype_of(config.get(f"{ROLLOUT}.dtype"), "bf16")),
        sleep=_sleep(run, kind),
        built_to_sleep=kind == "sglang" or config.flag(f"{ROLLOUT}.enable_sleep_mode"),
        sync="bucket" if bucket else _sync(run),
        sync_bucket_bytes=bucket,
        cache_awake_in_sync=run.has(Trait.WAKES_CACHE_IN_SYNC) and vllm_version(run) > LAST_PATCHED_VLLM,
        cuda_graphs=kind == "sglang" or not config.flag(keys.EAGER),
        own_process=kind == "sglang" or run.has(Trait.CHECKS_ENGINE_LENGTH),
        max_length=config.size(keys.ENGINE_LENGTH, run.engine_lengths.total),
        max_batched_tokens=if_known(lambda: config.size(keys.BATCHED_TOKENS)),
        max_sequences=sequences if run.has(Trait.PASSES_MAX_SEQUENCES) else None,
        cache_dtype="fp8" if cache_dtype.startswith("fp8") else None,
    )


def vllm_version(run: Run) -> Version:
    """The one installed if that is known, else the one that the release pins."""
    return parse_version(run.job.versions.get("vllm")) or parse_version(run.codebase.vllm) or LAST_PATCHED_VLLM


def _vllm_share(run: Run) -> Literal["free-for-kv", "total", "total-with-others", "total-must-be-free"]:
    version, environment = vllm_version(run), run.job.environment
    if version <= LAST_PATCHED_VLLM:
        return "free-for-kv"
    # V1 has no xFormers back end before 0.10.1, and vLLM then falls back to V0.
    is_v0 = environment.get("VLLM_USE_V1") == "0" or environment.get("VLLM_ATTENTION_BACKEND") == "XFORMERS"
    return "total" if is_v0 and version < (0, 10, 1) and not run.is_async else share_meaning(version)


def _sleep(run: Run, kind: str) -> Literal["never", "to-host", "discard"]:
    is_patched = kind == "vllm" and vllm_version(run) <= LAST_PATCHED_VLLM
    sleeps_unasked = run.has(Trait.ALWAYS_SLEEPS) and not is_patched
    if not (sleeps_unasked or run.config.flag(keys.FREE_CACHE)):
        return "never"
    can_discard = run.has(Trait.SLEEP_DISCARDS) and vllm_version(run) >= FIRST_DISCARDING_VLLM and not run.lora_rank()
    return "discard" if kind == "sglang" or can_discard else "to-host"


def _sync(run: Run) -> Literal["whole-model", "state-dict", "per-tensor"]:
    if run.is_megatron:
        return "per-tensor"
    gathers_all = "hf" in str(run.config.get(f"{ROLLOUT}.load_format")) and not run.has(Trait.FSDP2)
    summons_all = run.lora_rank() and not run.config.flag(f"{ROLLOUT}.layered_summon")
    return "whole-model" if gathers_all or summons_all else "state-dict"
