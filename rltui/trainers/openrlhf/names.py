"""What each flag has been called. The rest of this package uses the flat names of 0.10.1 and before."""

from __future__ import annotations

from collections.abc import Collection

_UNCHANGED_UNDER = {
    "actor": "eps_clip eps_clip_low_high dual_clip policy_loss_type aux_loss_coef freeze_visual_encoder max_norm "
    "lr_scheduler lr_warmup_ratio",
    "algo.advantage": "lambd gamma",
    "ckpt": "save_steps best_metric_key",
    "critic": "value_clip save_value_network",
    "data": "max_len max_samples prompt_split input_key label_key input_template apply_chat_template image_key "
    "max_images_per_prompt disable_fast_tokenizer dataloader_num_workers",
    "ds": "zero_stage deepcompile param_dtype zpg adam_offload attn_implementation use_liger_kernel grad_accum_dtype "
    "overlap_comm packing_samples load_in_4bit ring_attn_size value_head_prefix",
    "logger": "logging_steps",
    "reward": "overlong_buffer_len overlong_penalty_factor stop_properly_penalty_coef",
    "rollout": "n_samples_per_prompt max_new_tokens top_p temperature vllm_generate_batch_size",
    "train": "colocate_actor_ref colocate_critic_reward async_queue_size enable_ema ema_beta num_episodes max_epochs "
    "seed agent_func_path",
    "vllm": "enable_prefix_caching enforce_eager",
}
_FIRST_WORD_SPLIT_OFF = (
    "actor_num_nodes actor_num_gpus_per_node ref_num_nodes ref_num_gpus_per_node critic_num_nodes "
    "critic_num_gpus_per_node reward_num_nodes reward_num_gpus_per_node reward_clip_range vllm_num_engines "
    "vllm_tensor_parallel_size vllm_sync_backend vllm_sync_with_ray vllm_enable_sleep vllm_gpu_memory_utilization "
    "eval_steps eval_dataset eval_split eval_temperature eval_n_samples_per_prompt ckpt_path ds_tensor_parallel_size "
    "rollout_batch_size rollout_max_tokens_per_gpu train_batch_size train_max_tokens_per_gpu"
)
DOTTED = {
    **{name: f"{section}.{name}" for section, names in _UNCHANGED_UNDER.items() for name in names.split()},
    **{name: name.replace("_", ".", 1) for name in _FIRST_WORD_SPLIT_OFF.split()},
    "actor_learning_rate": "actor.adam.lr",
    "adam_betas": "actor.adam.betas",
    "advantage_estimator": "algo.advantage.estimator",
    "async_train": "train.async_enable",
    "colocate_all_models": "train.colocate_all",
    "critic_learning_rate": "critic.adam.lr",
    "critic_pretrain": "critic.model_name_or_path",
    "deepspeed_enable_sleep": "ds.enable_sleep",
    "disable_ds_ckpt": "ckpt.disable_ds",
    "dynamic_filtering": "algo.dynamic_filtering_enable",
    "dynamic_filtering_reward_range": "algo.dynamic_filtering_range",
    "enable_vllm_is_correction": "algo.advantage.is_correction_enable",
    "entropy_loss_coef": "actor.entropy_coef",
    "freezing_actor_steps": "critic.freezing_steps",
    "full_determinism": "train.full_determinism_enable",
    "gradient_checkpointing": "actor.gradient_checkpointing_enable",
    "gradient_checkpointing_use_reentrant": "actor.gradient_checkpointing_reentrant",
    "init_kl_coef": "algo.kl.init_coef",
    "kl_estimator": "algo.kl.estimator",
    "kl_horizon": "algo.kl.horizon",
    "kl_target": "algo.kl.target",
    "l2": "actor.adam.weight_decay",
    "load_checkpoint": "ckpt.load_enable",
    "lora_alpha": "ds.lora.alpha",
    "lora_dropout": "ds.lora.dropout",
    "lora_rank": "ds.lora.rank",
    "max_ckpt_mem": "ckpt.max_mem",
    "max_ckpt_num": "ckpt.max_num",
    "micro_rollout_batch_size": "rollout.micro_batch_size",
    "micro_train_batch_size": "train.micro_batch_size",
    "no_advantage_std_norm": "algo.advantage.no_std_norm",
    "normalize_reward": "reward.normalize_enable",
    "partial_rollout": "train.partial_rollout_enable",
    "pretrain": "actor.model_name_or_path",
    "prompt_data": "data.prompt_dataset",
    "prompt_data_probs": "data.prompt_probs",
    "ref_reward_offload": "ref.offload",
    "remote_rm_url": "reward.remote_url",
    "reward_pretrain": "reward.model_name_or_path",
    "ring_head_stride": "ds.ring_attn_head_stride",
    "save_hf_ckpt": "ckpt.save_hf",
    "save_path": "ckpt.output_dir",
    "target_modules": "ds.lora.target_modules",
    "use_ds_universal_ckpt": "ds.use_universal_ckpt",
    "use_dynamic_batch": "train.dynamic_batch_enable",
    "use_kl_loss": "algo.kl.use_loss",
    "use_tensorboard": "logger.tensorboard_dir",
    "use_wandb": "logger.wandb.key",
    "vllm_is_correction_type": "algo.advantage.is_correction_type",
    "vllm_is_truncated_threshold": "algo.advantage.is_correction_threshold",
    "wandb_group": "logger.wandb.group",
    "wandb_org": "logger.wandb.org",
    "wandb_project": "logger.wandb.project",
    "wandb_run_name": "logger.wandb.run_name",
}
FLAT = {dotted: flat for flat, dotted in DOTTED.items()}

_RENAMED = (
    ("generate_max_len", "max_new_tokens"),
    ("universal_ckpt", "use_ds_universal_ckpt"),
    ("torch_compile", "deepcompile"),
)
_OTHER_NAME = dict(_RENAMED) | {new: old for old, new in _RENAMED}

_SWITCH_BECAME = {
    "bf16": ("param_dtype", "bf16"),
    "flash_attn": ("attn_implementation", "flash_attention_2"),
    "use_icepop": ("vllm_is_correction_type", "icepop"),
    "use_kl_estimator_k3": ("kl_estimator", "k3"),
}


def spelt_in(flat: str, known: Collection[str]) -> str | None:
    return next((name for name in (flat, DOTTED.get(flat)) if name in known), None)


def renamed(key: str, known: Collection[str]) -> str | None:
    """The same flag's name in a release whose keys are `known`."""
    flat = FLAT.get(key, key)
    return spelt_in(flat, known) or spelt_in(_OTHER_NAME.get(flat, flat), known)


def replacement(key: str, value: object, known: Collection[str]) -> tuple[str, object] | None:
    """The setting that means the same, where a switch became a choice or the release predates that."""
    for switch, (choice, meaning) in _SWITCH_BECAME.items():
        if key == switch and (name := spelt_in(choice, known)):
            return name, meaning
        if (FLAT.get(key, key), value) == (choice, meaning) and switch in known:
            return switch, True
    return None
