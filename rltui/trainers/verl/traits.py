"""What a copy of verl does, told from its source, since a fork's version file can't be trusted.

Patterns are matched against squeezed source (`trainers.squeezing`).
"""

from __future__ import annotations

import re
from collections.abc import Callable
from enum import Enum
from functools import cache

from rltui.trainers.source import parse_version
from rltui.trainers.squeezing import holds, squeeze

ReadSource = Callable[[str], "str | None"]

_MAIN = ("trainer/main_ppo.py",)
_TRAINER = ("trainer/ppo/ray_trainer.py",)
_VALIDATION = (*_TRAINER, "utils/config.py", "workers/config/actor.py")
_FSDP = ("workers/fsdp_workers.py", "trainer/ppo/workers/fsdp_workers.py")
_MEGATRON = ("workers/megatron_workers.py", "trainer/ppo/workers/megatron_workers.py")
_ACTOR = ("workers/actor/dp_actor.py", "trainer/ppo/actor/dp_actor.py")
_ENGINE = ("workers/engine_workers.py",)
_VLLM = tuple(
    f"{package}/rollout/vllm_rollout/{name}.py"
    for package, name in (
        ("workers", "vllm_rollout_spmd"),
        ("workers", "vllm_rollout"),
        ("trainer/ppo", "vllm_rollout"),
    )
)
_VLLM_SERVER = ("workers/rollout/vllm_rollout/vllm_async_server.py",)
_ROLLOUT_CONFIG = ("workers/config/rollout.py",)
_AGENT_LOOP = ("experimental/agent_loop/agent_loop.py",)
_SYNC = ("workers/sharding_manager/fsdp_vllm.py",)
_STOCK_WORKERS = re.compile(r"(Async)?(ActorRolloutRef|Critic|RewardModel)Worker")


class Trait(Enum):
    """Each value is the files to look in, under `verl/`, and the pattern that shows the trait."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and traits are looked up in every rule.

    # Validation, before any worker starts.
    VALIDATES = _VALIDATION, r"real_train_batch_size%"
    VALIDATES_MEGATRON_MICRO = _VALIDATION, r"minimal_bsz=megatron_dp\*"
    TOKEN_BATCHES_SKIP_VALIDATION = _VALIDATION, r"use_dynamic_bsz:if[\w.]*strategy=='megatron':model_parallel_size"
    VALIDATES_MINI_BATCH = _VALIDATION, r"train_batch_size(>=|<)[\w.]*ppo_mini_batch_size"
    VALIDATES_FSDP2_PADDING = _VALIDATION, r"'fsdp2'\}and[\w.(]*ulysses|size>1andmodel_config"
    VALIDATES_TOOLS = _TRAINER, r"assert[\w.]*multi_turn\.tool_config_path"
    VALIDATES_MULTI_TURN_GRPO = _TRAINER, r"assert[\w.]*adv_estimatorin\[AdvantageEstimator\.GRPO\]"
    REGISTERS_RESOLVERS = (*_MAIN, *_VALIDATION, "__init__.py"), r"register_(new_)?resolver"
    # The training loop.
    SEARCH_LOOP = _TRAINER, r"repeat_times=[\w.]*rollout\.n_agent"
    REPEATS_BEFORE_GENERATING = _TRAINER, r"=gen_batch\.repeat\("
    LOADS_GEN_BATCH = _TRAINER, r"batch_size=[\w.]*get\('gen_batch_size'"
    BALANCES_OVER_ALL_GPUS = _TRAINER, r"k_partitions=world_size,equal_size=True"
    PADS_VALIDATION = _TRAINER, r"pad_dataproto_to_divisor\(test_gen_batch"
    DROPS_LAST_VALIDATION = _TRAINER, r"batch_size=[\w.]*data\.val_batch_size,shuffle=\w+,drop_last=True"
    ALWAYS_HAS_REFERENCE = _MAIN, r"Role\.RefPolicy:(ray\.remote\(|ActorRollout)"
    MIGRATES_REWARD_KEYS = _MAIN, r"=migrate_legacy_reward_impl\("
    PADS_SAMPLES = ("trainer/ppo/v1/trainer_base.py",), r"=upsample_batch_to_divisible_size\("
    AGENT_LOOP = _AGENT_LOOP, r"prompts\.chunk\(len\(self\.agent_loop_workers"
    FILTERS_PROMPTS = ("utils/dataset/rl_dataset.py",), r"self\.dataframe=self\.dataframe\[self\.dataframe\.apply"
    TEMPLATES_IN_DATASET = ("utils/dataset/rl_dataset.py",), r"postprocess_data\("
    AGENT_LOOP_CUTS_PROMPTS = _AGENT_LOOP, r"prompt_ids=prompt_ids\[-[\w.]*prompt_length:\]|left-truncating"
    # The workers.
    FSDP_WORKERS = _FSDP, r"actor\.ppo_mini_batch_size//="
    ENGINE_WORKERS = _ENGINE, r"deftrain_mini_batch\("
    FSDP2 = (*_FSDP, *_ENGINE), r"fsdp2|classTrainingWorker"
    ACTOR_MINI_TIMES_N = _FSDP, r"actor\.ppo_mini_batch_size\*=[\w.]*rollout\.n\b|mini_batch_size\*=[\w.]*rollout\.n"
    MEGATRON_MINI_TIMES_N = _MEGATRON, r"actor\.ppo_mini_batch_size\*="
    CRITIC_MINI_TIMES_N = _FSDP, r"config\.ppo_mini_batch_size\*="
    FLOORS_BEFORE_N = _FSDP, r"actor\.ppo_micro_batch_size\*="
    CHECKS_PER_GPU_MICRO = _FSDP, r"per_gpuisnotNone:assert[\w.]*actor\.ppo_mini_batch_size%"
    ITERATES_MINI_BATCHES = _ACTOR, r"data\.make_iterator\("
    ACTOR_EPOCHS = _ACTOR, r"config\.ppo_epochs"
    MEGATRON_TOKEN_BATCHES = ("workers/actor/megatron_actor.py",), r"rearrange_micro_batches\("
    CHECKS_ULYSSES_HEADS = ("models/transformers/monkey_patch.py",), r"num_attention_heads%ulysses_sp_size"
    # The rollout engine.
    CHECKS_CHUNKED_PREFILL = _VLLM, r"max_num_batched_tokens<max_model_lenand"
    FREE_CACHE_NEEDS_EAGER = _VLLM, r"assertnotnotconfig\.enforce_eagerandconfig\.free_cache_engine"
    REFUSES_SYNC_MODE = _ROLLOUT_CONFIG, r"self\.mode=='sync':raise"
    REFUSES_ENGINE_PIPELINE = _ROLLOUT_CONFIG, r"pipeline_model_parallel_size>1:ifself\.name"
    CHECKS_ENGINE_EXPERTS = _ROLLOUT_CONFIG, r"assertself\.expert_parallel_size=="
    CHECKS_ENGINE_LENGTH = _VLLM_SERVER, r"max_model_len>max_position_embeddings:raise"
    # Memory.
    PASSES_MAX_SEQUENCES = (*_VLLM, *_VLLM_SERVER), r"max_num_seqs[=:][\w.]*config\.max_num_seqs"
    SORTS_SAMPLES = _TRAINER, r"partition\[::2\]\+partition\[1::2\]\[::-1\]"
    EXPANDS_SEGMENTS = (*_FSDP, *_ENGINE), r"set_expandable_segments\(True\)"
    REFERENCE_ON_HOST = _FSDP, r"cpu_offload=Noneifrole=='actor'else"
    OPTIONAL_ENTROPY = (*_ACTOR, *_ENGINE), r"calculate_entropy|classTrainingWorker\(Worker"
    COMPILED_ENTROPY = (*_ACTOR, *_ENGINE), r"torch\.compile\(|classTrainingWorker\("
    TEMPERATURE_COPY = (*_ACTOR, "workers/engine/fsdp/transformer_impl.py"), r"logits(_rmpad)?/temperature"
    ALWAYS_SLEEPS = _VLLM, r"enable_sleep_mode=True"
    WAKES_CACHE_IN_SYNC = _SYNC, r"state_dict\(\)(?!.*wake_up\(tags=).*wake_up\(\)"
    SLEEP_DISCARDS = ("third_party/vllm/__init__.py",), r"VLLM_SLEEP_LEVEL=2"


def read_traits(read: ReadSource) -> frozenset[Trait]:
    @cache
    def squeezed(path: str) -> str:
        return squeeze(read(f"verl/{path}") or "")

    return frozenset(trait for trait in Trait if any(holds(squeezed(path), trait.value[1]) for path in trait.value[0]))


def read_estimators(read: ReadSource) -> tuple[str, ...]:
    """The values of `algorithm.adv_estimator` that it ships."""
    source = "\n".join(read(f"verl/trainer/ppo/{name}.py") or "" for name in ("ray_trainer", "core_algos"))
    enum = re.search(r"^class AdvantageEstimator.*?(?=^\S)", source, re.M | re.S)
    listed = re.findall(r"^\s+[A-Z_]+\s*=[\s(]*['\"](\w+)", enum[0], re.M) if enum else []
    return tuple(dict.fromkeys(listed + re.findall(r"(?:adv_estimator\s*==|register_adv_est\()\s*['\"](\w+)", source)))


def read_vllm_pin(read: ReadSource) -> str | None:
    """The newest vLLM that its packaging names."""
    for name in ("setup.py", "requirements.txt", "pyproject.toml"):
        lines = re.findall(r"(?m)^[^#\n]*\bvllm([<>=][<>=\d.,]+)", read(name) or "")
        if versions := re.findall(r"\d+\.\d+(?:\.\d+)?", " ".join(lines)):
            return str(max(versions, key=lambda version: parse_version(version) or ()))
    return None


def read_strangeness(read: ReadSource, traits: frozenset[Trait]) -> str | None:
    """Why its roles or its arithmetic are no release's."""
    if not traits & {Trait.FSDP_WORKERS, Trait.ENGINE_WORKERS}:
        return "Its workers divide the batch in their own way"
    workers = re.findall(r"(?m)^class (\w+Worker)\(", "\n".join(read(f"verl/{path}") or "" for path in _FSDP))
    program = read(f"verl/{_MAIN[0]}") or ""
    if added := [name for name in workers if not _STOCK_WORKERS.fullmatch(name) and name in program]:
        return f"It trains with a role of its own, {added[0]}"
    repeats = re.findall(r"(?m)^[^#\n]*repeat_times\s*=\s*self\.config\.([\w.]+)", read(f"verl/{_TRAINER[0]}") or "")
    if own := [key for key in repeats if not re.search(r"rollout\.(n|n_agent|val_kwargs\.n)$", key)]:
        return f"It multiplies the batch by {own[0]}"
    return None
