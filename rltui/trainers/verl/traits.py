"""What a copy of verl does, told from its source, since a fork's version file can't be trusted."""

from __future__ import annotations

import re

from rltui.trainers.kit.traits import Marker, ReadSource, find_traits
from rltui.trainers.source import parse_version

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


# The files to look in, under `verl/`, and the pattern that shows the trait.
_PATTERNS = {
    # Validation, before any worker starts.
    "validates": (_VALIDATION, r"real_train_batch_size%"),
    "validates-megatron-micro": (_VALIDATION, r"minimal_bsz=megatron_dp\*"),
    "token-batches-skip-validation": (_VALIDATION, r"use_dynamic_bsz:if[\w.]*strategy=='megatron':model_parallel_size"),
    "validates-mini-batch": (_VALIDATION, r"train_batch_size(>=|<)[\w.]*ppo_mini_batch_size"),
    "validates-fsdp2-padding": (_VALIDATION, r"'fsdp2'\}and[\w.(]*ulysses|size>1andmodel_config"),
    "validates-tools": (_TRAINER, r"assert[\w.]*multi_turn\.tool_config_path"),
    "validates-multi-turn-grpo": (_TRAINER, r"assert[\w.]*adv_estimatorin\[AdvantageEstimator\.GRPO\]"),
    "registers-resolvers": ((*_MAIN, *_VALIDATION, "__init__.py"), r"register_(new_)?resolver"),
    # The training loop.
    "search-loop": (_TRAINER, r"repeat_times=[\w.]*rollout\.n_agent"),
    "repeats-before-generating": (_TRAINER, r"=gen_batch\.repeat\("),
    "loads-gen-batch": (_TRAINER, r"batch_size=[\w.]*get\('gen_batch_size'"),
    "balances-over-all-gpus": (_TRAINER, r"k_partitions=world_size,equal_size=True"),
    "pads-validation": (_TRAINER, r"pad_dataproto_to_divisor\(test_gen_batch"),
    "drops-last-validation": (_TRAINER, r"batch_size=[\w.]*data\.val_batch_size,shuffle=\w+,drop_last=True"),
    "always-has-reference": (_MAIN, r"Role\.RefPolicy:(ray\.remote\(|ActorRollout)"),
    "migrates-reward-keys": (_MAIN, r"=migrate_legacy_reward_impl\("),
    "pads-samples": (("trainer/ppo/v1/trainer_base.py",), r"=upsample_batch_to_divisible_size\("),
    "agent-loop": (_AGENT_LOOP, r"prompts\.chunk\(len\(self\.agent_loop_workers"),
    # The workers.
    "fsdp-workers": (_FSDP, r"actor\.ppo_mini_batch_size//="),
    "engine-workers": (_ENGINE, r"deftrain_mini_batch\("),
    "fsdp2": ((*_FSDP, *_ENGINE), r"fsdp2|classTrainingWorker"),
    "actor-mini-times-n": (
        _FSDP,
        r"actor\.ppo_mini_batch_size\*=[\w.]*rollout\.n\b|mini_batch_size\*=[\w.]*rollout\.n",
    ),
    "megatron-mini-times-n": (_MEGATRON, r"actor\.ppo_mini_batch_size\*="),
    "critic-mini-times-n": (_FSDP, r"config\.ppo_mini_batch_size\*="),
    "floors-before-n": (_FSDP, r"actor\.ppo_micro_batch_size\*="),
    "checks-per-gpu-micro": (_FSDP, r"per_gpuisnotNone:assert[\w.]*actor\.ppo_mini_batch_size%"),
    "iterates-mini-batches": (_ACTOR, r"data\.make_iterator\("),
    "actor-epochs": (_ACTOR, r"config\.ppo_epochs"),
    "megatron-token-batches": (("workers/actor/megatron_actor.py",), r"rearrange_micro_batches\("),
    "checks-ulysses-heads": (("models/transformers/monkey_patch.py",), r"num_attention_heads%ulysses_sp_size"),
    # The rollout engine.
    "checks-chunked-prefill": (_VLLM, r"max_num_batched_tokens<max_model_lenand"),
    "free-cache-needs-eager": (_VLLM, r"assertnotnotconfig\.enforce_eagerandconfig\.free_cache_engine"),
    "refuses-sync-mode": (_ROLLOUT_CONFIG, r"self\.mode=='sync':raise"),
    "refuses-engine-pipeline": (_ROLLOUT_CONFIG, r"pipeline_model_parallel_size>1:ifself\.name"),
    "checks-engine-experts": (_ROLLOUT_CONFIG, r"assertself\.expert_parallel_size=="),
    "checks-engine-length": (_VLLM_SERVER, r"max_model_len>max_position_embeddings:raise"),
    "sleep-discards": (("third_party/vllm/__init__.py",), r"VLLM_SLEEP_LEVEL=2"),
}
# These decide only what a job needs and how much memory it takes. No rule reads them.
_UNRULED = {
    "filters-prompts": (("utils/dataset/rl_dataset.py",), r"self\.dataframe=self\.dataframe\[self\.dataframe\.apply"),
    "templates-in-dataset": (("utils/dataset/rl_dataset.py",), r"postprocess_data\("),
    "agent-loop-cuts-prompts": (_AGENT_LOOP, r"prompt_ids=prompt_ids\[-[\w.]*prompt_length:\]|left-truncating"),
    "passes-max-sequences": ((*_VLLM, *_VLLM_SERVER), r"max_num_seqs[=:][\w.]*config\.max_num_seqs"),
    "sorts-samples": (_TRAINER, r"partition\[::2\]\+partition\[1::2\]\[::-1\]"),
    "expands-segments": ((*_FSDP, *_ENGINE), r"set_expandable_segments\(True\)"),
    "reference-on-host": (_FSDP, r"cpu_offload=Noneifrole=='actor'else"),
    "optional-entropy": ((*_ACTOR, *_ENGINE), r"calculate_entropy|classTrainingWorker\(Worker"),
    "compiled-entropy": ((*_ACTOR, *_ENGINE), r"torch\.compile\(|classTrainingWorker\("),
    "temperature-copy": ((*_ACTOR, "workers/engine/fsdp/transformer_impl.py"), r"logits(_rmpad)?/temperature"),
    "always-sleeps": (_VLLM, r"enable_sleep_mode=True"),
    "wakes-cache-in-sync": (_SYNC, r"state_dict\(\)(?!.*wake_up\(tags=).*wake_up\(\)"),
}
UNRULED = frozenset(_UNRULED)
MARKERS = {
    name: Marker(tuple(f"verl/{path}" for path in paths), "", pattern)
    for name, (paths, pattern) in (_PATTERNS | _UNRULED).items()
}


def builds_dataclasses(read: ReadSource) -> bool:
    """From 0.6, sections with a `_target_` become dataclasses, which refuse a `+key` that they have no field for."""
    pattern = r"omega_conf_to_dataclass\(config\.actor_rollout_ref\.actor\)"
    return bool(find_traits({"builds": Marker(("verl/utils/config.py",), "validate_config", pattern)}, read))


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


def read_strangeness(read: ReadSource, traits: frozenset[str]) -> str | None:
    """Why its roles or its arithmetic are no release's."""
    if not traits & {"fsdp-workers", "engine-workers"}:
        return "Its workers divide the batch in their own way"
    workers = re.findall(r"(?m)^class (\w+Worker)\(", "\n".join(read(f"verl/{path}") or "" for path in _FSDP))
    program = read(f"verl/{_MAIN[0]}") or ""
    if added := [name for name in workers if not _STOCK_WORKERS.fullmatch(name) and name in program]:
        return f"It trains with a role of its own, {added[0]}"
    repeats = re.findall(r"(?m)^[^#\n]*repeat_times\s*=\s*self\.config\.([\w.]+)", read(f"verl/{_TRAINER[0]}") or "")
    if own := [key for key in repeats if not re.search(r"rollout\.(n|n_agent|val_kwargs\.n)$", key)]:
        return f"It multiplies the batch by {own[0]}"
    return None
