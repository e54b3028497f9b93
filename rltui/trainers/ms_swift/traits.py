"""The lines of ms-swift's source that tell which rules a release has."""

from __future__ import annotations

from pathlib import Path

from rltui.trainers.kit.keys import Keys
from rltui.trainers.kit.traits import Marker

KEYS = Keys(Path(__file__).parent)

ARGUMENTS = ("swift/arguments/rlhf_args.py", "swift/llm/argument/rlhf_args.py")
MEGATRON_ARGUMENTS = ("swift/megatron/arguments/rlhf_args.py", "swift/megatron/argument/rlhf_args.py")
_CONFIG = ("swift/rlhf_trainers/args_mixin.py", "swift/rlhf_trainers/arguments.py", "swift/trainers/rlhf_arguments.py")
_MEGATRON = ("swift/megatron/arguments/megatron_args.py", "swift/megatron/argument/megatron_args.py")
_SFT = ("swift/arguments/sft_args.py", "swift/llm/argument/train_args.py")
_TRAINER = ("swift/rlhf_trainers/grpo_trainer.py", "swift/trainers/rlhf_trainer/grpo_trainer.py")
_ROLLOUT = ("swift/rlhf_trainers/rollout_mixin.py", "swift/trainers/rlhf_trainer/rollout_mixin.py", _TRAINER[1])
_MEGATRON_ROLLOUT = ("swift/megatron/trainers/rollout_mixin.py", "swift/megatron/trainers/grpo_trainer.py")
_CLI = ("swift/cli/main.py",)

MARKERS = {
    "checks_train_batch": Marker(
        _CONFIG, "GRPOConfig", r"generation_batch_size\)? % (?:n_gen|(?:self\.)?num_generations)"
    ),
    "checks_eval_batch": Marker(_CONFIG, "GRPOConfig", r"global_eval_batch_size\)? % "),
    "floors_generation_batch": Marker(
        _CONFIG, "check_num_generations", r"generation_batch_size % self\.per_device_train_batch_size \* num_processes"
    ),
    "takes_both_sizes": Marker(_CONFIG, "GRPOConfig", r"super\(HfGRPOConfig, self\)\.__post_init__"),
    "accumulates_once": Marker(ARGUMENTS, "_set_default", r"self\.gradient_accumulation_steps = 1"),
    "teacher_replaces_groups": Marker(ARGUMENTS, "_check_teacher", r"grpo and self\.num_generations == 1"),
    "needs_vllm_mode": Marker(ARGUMENTS, "_init_rollout", r"self\.vllm_mode is None and self\.use_vllm: raise"),
    "mode_needs_vllm": Marker(ARGUMENTS, "_init_rollout", r"vllm_mode is not None and not self\.use_vllm: raise"),
    "server_needs_host": Marker(ARGUMENTS, "_init_rollout", r"assert not self\.use_vllm or self\.vllm_server_host"),
    "async_needs_server": Marker(ARGUMENTS, "__post_init__", r"if self\.async_generate: assert self\.vllm_mode =="),
    "overlong_needs_cache": Marker(ARGUMENTS, "_init_grpo", r"assert self\.soft_cache_length is not None"),
    "liger_needs_padding": Marker(ARGUMENTS, "_check_grpo", r"if self\.padding_free: raise ValueError\(Liger"),
    "vllm_refuses_device_map": Marker(ARGUMENTS, "_check_grpo", r"if is_mp\(\) and self\.use_vllm: raise"),
    "zero_refuses_device_map": Marker(_SFT, "_init_deepspeed", r"if is_mp\(\)[\w.]*: raise ValueError\(DeepSpeed"),
    "counts_visible_gpus": Marker(("swift/utils/env.py",), "is_mp", r"assert n_gpu % local_world_size == 0"),
    "unpadded_needs_flash": Marker(_SFT, "_check_padding_free", r"feature requires a flash attention"),
    "needs_reward": Marker(_TRAINER, "GRPOTrainer", r"raise ValueError\(You must specify reward_funcs"),
    "pauses_segments": Marker(_ROLLOUT, "_prepare_vllm_engine", r"set_expandable_segments\(False\)"),
    "megatron_pauses_segments": Marker(_MEGATRON_ROLLOUT, "prepare_vllm", r"set_expandable_segments\(False\)"),
    "config_first": Marker(_CLI, "parse_yaml_args", r"argv\[0\]\.endswith\(\.yaml\)"),
    "config_flag": Marker(_CLI, "prepare_config_args", r"== --config"),
    "megatron_batch": Marker(_MEGATRON, "_init_grpo", r"num_rollout_prompt % dp_size"),
    "megatron_takes_both_sizes": Marker(_MEGATRON, "_init_grpo", r"generation_batch_size != expected"),
    "megatron_needs_vllm": Marker(_MEGATRON, "_init_grpo", r"assert self\.use_vllm"),
    "megatron_iterates_once": Marker(_MEGATRON, "_init_grpo", r"if self\.num_iterations > 1: raise"),
    "megatron_is_synchronous": Marker(_MEGATRON, "_init_grpo", r"if self\.async_generate: raise"),
}
