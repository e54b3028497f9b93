"""The lines of SkyRL's source that tell which rules it enforces and how it uses memory."""

from rltui.trainers.kit.traits import Marker
from rltui.trainers.skyrl.recognition import HYDRA_PACKAGE, PACKAGE


def _in(file: str, function: str, pattern: str) -> Marker:
    return Marker((f"{PACKAGE}/{file}", f"{HYDRA_PACKAGE}/{file}"), function, pattern)


def _in_worker(file: str, pattern: str) -> Marker:
    folders = (f"skyrl/backends/{HYDRA_PACKAGE}", HYDRA_PACKAGE)
    return Marker(tuple(f"{folder}/workers/{file}" for folder in folders), "init_model", pattern)


def _batch(pattern: str) -> Marker:
    return _in("utils/utils.py", "validate_batch_sizes", pattern)


def _valid(pattern: str) -> Marker:
    return _in("utils/utils.py", "validate_cfg", pattern)


def _async(pattern: str) -> Marker:
    return _in("fully_async_trainer.py", "FullyAsyncRayPPOTrainer", pattern)


MARKERS = {
    "whole-updates": _batch(r"assert cfg.trainer.train_batch_size % cfg.trainer.policy_mini_batch_size == 0"),
    "whole-passes": _batch(r"assert policy_mini_batch_size_per_gpu % cfg.trainer.micro_train_batch_size_per_gpu == 0"),
    "rank-updates": _batch(r"assert policy_train_batch_size_per_gpu % policy_mini_batch_size_per_gpu == 0"),
    "prompts-cover-ranks": _batch(r"assert cfg.trainer.train_batch_size >= lcm_dp_size"),
    "samples-cover-ranks": _batch(r"assert cfg.trainer.train_batch_size \* [\w.]+ >= lcm_dp_size"),
    "trims-prompts": _in("trainer.py", "_remove_tail_data", r"len\(entries\) // \w*dp_size"),
    "trims-samples": _in("trainer.py", "_remove_tail_data", r"len\(entries\) // stride"),
    "colocated-engines": _in("trainer.py", "build_models", r"assert num_policy_gpus == num_rollout_gpus"),
    "colocated-roles": _in("trainer.py", "build_models", r"assert num_policy_gpus == num_ref_gpus"),
    "paired-reference": _in("trainer.py", "build_models", r"policy_num_nodes == cfg.trainer.placement.ref_num_nodes"),
    "input-length": _valid(r"assert cfg.generator.max_input_length == cfg.trainer.max_prompt_length"),
    "one-kl": _valid(r"assert not cfg.trainer.algorithm.use_kl_in_reward and cfg.trainer.algorithm.use_kl_loss"),
    "gae-critic": _valid(r"assert cfg.trainer.critic.model.path,"),
    "keeps-checkpoints": _valid(r"max_ckpts_to_keep == 0: raise"),
    "wandb-key": _valid(r"assert os.environ.get\(WANDB_API_KEY\)"),
    "fsdp1": _valid(r"assert not cfg.trainer.policy.fsdp_config.cpu_offload and cfg.trainer.strategy == fsdp"),
    "batched-engine": _valid(r"assert cfg.generator.batched"),
    "engine-experts": _valid(r"assert dp_size \* tp_size == ep_size"),
    "megatron": _valid(r"assert config.sequence_parallel_size == 1"),
    "stated-length": _valid(r"max_seq_len is None: raise"),
    "async-step": _async(r"assert self.cfg.trainer.train_batch_size == self.cfg.trainer.policy_mini_batch_size"),
    "async-apart": _async(r"assert not self.colocate_all"),
    "async-unbatched": _async(r"assert not self.cfg.generator.batched"),
    "async-workers": _async(r"self.mini_batch_size <= self.num_parallel_generation_workers"),
    "async-switch": _async(r"assert self.cfg.trainer.fully_async.enabled"),
    "unnamed-model": _in("config/config.py", "ModelConfig", r"class ModelConfig\(BaseConfig\): path: \S{1,16} = None"),
    "packing-alias": _in("config/config.py", "from_cli_overrides", r"use_sample_packing in overrides.trainer"),
    "ignores-async-engine": _in("config/config.py", "from_cli_overrides", r"async_engine is True"),
    "several-loggers": _in("utils/tracking.py", "Tracking", r"isinstance\(\w*backends?, str\)"),
    "half-lora-base": _in_worker("fsdp/fsdp_worker.py", r"self._is_lora and self.cfg.bf16"),
    "sdpa": _in_worker("model_wrapper.py", r"if use_flash_attention_2 else sdpa"),
    "recompute-switch": _in_worker("megatron/megatron_worker.py", r"if not [\w.]+gradient_checkpointing"),
}
UNRULED = frozenset(
    {"packing-alias", "ignores-async-engine", "several-loggers", "half-lora-base", "sdpa", "recompute-switch"}
)
