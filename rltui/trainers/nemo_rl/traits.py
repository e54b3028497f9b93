"""The lines of NeMo-RL's source that its rules and memory behaviour come from."""

from __future__ import annotations

from rltui.trainers.kit.traits import Marker

ALGORITHM = "nemo_rl/algorithms/grpo.py"

_GRPO = (ALGORITHM,)
_POLICY = ("nemo_rl/models/policy/lm_policy.py", "nemo_rl/models/policy/hf_policy.py")
_BATCHES = ("nemo_rl/distributed/batched_data_dict.py",)
_CONFIG = ("nemo_rl/utils/config.py",)
_VLLM = ("nemo_rl/models/generation/vllm/vllm_generation.py", "nemo_rl/models/generation/vllm.py")
_PARALLELIZE = ("nemo_rl/models/dtensor/parallelize.py",)
_DTENSOR = ("nemo_rl/models/policy/workers/dtensor_policy_worker.py", "nemo_rl/models/policy/dtensor_policy_worker.py")
_AUTOMODEL = ("nemo_rl/models/automodel/setup.py", "nemo_rl/models/policy/workers/dtensor_policy_worker_v2.py")
_MEGATRON = (
    "nemo_rl/models/megatron/setup.py",
    "nemo_rl/models/policy/workers/megatron_policy_worker.py",
    "nemo_rl/models/policy/megatron_policy_worker.py",
)

MARKERS = {
    "setup": Marker(_GRPO, "setup", r"num_prompts_per_step"),
    "whole-updates": Marker(_BATCHES, "shard_by_batch_size", r"assert total_batch_size % batch_size == 0"),
    "even-shards": Marker(_BATCHES, "shard_by_batch_size", r"assert batch_size % shards == 0"),
    "whole-micro-batches": Marker(_BATCHES, "make_microbatch_iterator", r"assert bsize % microbatch_size == 0"),
    "global-batch": Marker(_POLICY, "train", r"train_global_batch_size"),
    "dynamic-batching": Marker(_BATCHES, "shard_by_batch_size", r"<= max_tokens_per_microbatch"),
    "packing": Marker(("nemo_rl/data/packing/algorithms.py",), "pack", r"length > self\.bin_capacity"),
    "batching-exclusive": Marker(_POLICY, "__init__", r"assert not config\['sequence_packing'\]\['enabled'\]"),
    "dynamic-no-pipeline": Marker(_POLICY, "__init__", r"assert pp_size == 1"),
    "dynamic-needs-dtensor": Marker(_POLICY, "__init__", r"Dynamic batch is only supported for DTensor"),
    "on-policy": Marker(_GRPO, "setup", r"force_on_policy_ratio requires train_global_batch_size"),
    "multiplier": Marker(_GRPO, "setup", r"assert batch_multiplier == 1"),
    "loaders": Marker(_GRPO, "setup", r"num_prompts_per_step % dataloader_batch_size == 0"),
    "separate-engine": Marker(_GRPO, "setup", r"if colocated_inference:"),
    "engine-gpus-explicit": Marker(
        _GRPO, "setup", r"inference_gpus_per_node is not None and inference_gpus_per_node =="
    ),
    "no-separate-megatron": Marker(_GRPO, "setup", r"assert generation_config\['backend'\] != 'megatron'"),
    "reward-gpus": Marker(_GRPO, "setup", r"rm_gpus_per_node"),
    "reward-by-switch": Marker(_GRPO, "setup", r"env_configs\['reward_model'\]\['enabled'\]"),
    "saves-on-validation": Marker(_GRPO, "setup", r"\['save_period'\] % master_config\['grpo'\]\['val_period'\]"),
    "async": Marker(_GRPO, "async_grpo_train", r"assert not colocated_inference"),
    "fp8-correction": Marker(_GRPO, "setup", r"Importance sampling must be enabled for vLLM FP8"),
    "fp8-cache": Marker(_GRPO, "setup", r"DTensor backend is not supported with kv cache fp8"),
    "skip-reference": Marker(_GRPO, "setup", r"skip_reference_policy_logprobs_calculation=True requires"),
    "optional-reference": Marker(_GRPO, "setup", r"init_reference_model = "),
    "wakes-weights-first": Marker(_GRPO, "refit_policy_generation", r"tags=\['weights'\]"),
    "dtensor": Marker(_DTENSOR, "__init__", r"tensor_parallel_size"),
    "drops-logits": Marker(_DTENSOR, "train", r"del logits"),
    "one-hot-gradient": Marker(
        ("nemo_rl/distributed/model_utils.py",),
        "DistributedLogprob.backward",
        r"^(?!.*scatter_add_).*functional\.one_hot",
    ),
    "expandable-segments": Marker(_DTENSOR, "__init__", r"'expandable_segments:True'\}|configure_expandable_segments"),
    "needs-backend": Marker(_POLICY, "__init__", r"set policy\.dtensor_cfg\.enabled=true"),
    "one-backend": Marker(_POLICY, "__init__", r"if megatron_enable and dtensor_enable: raise"),
    "equal-micro-batches": Marker(
        _POLICY, "__init__", r"\['train_micro_batch_size'\] == config\['logprob_batch_size'\]"
    ),
    "lora-needs-v2": Marker(_POLICY, "__init__", r"LoRA is not supported for DTensorPolicyWorker V1"),
    "lora-no-triton": Marker(_AUTOMODEL, "setup_model_and_optimizer", r"assert not lora_cfg\['use_triton'\]"),
    "offload-needs-shards": Marker(_AUTOMODEL, "setup_distributed", r"if world_size == 1 and cpu_offload: raise"),
    "dtensor-heads": Marker(
        _PARALLELIZE, "_parallelize_model", r"def _parallelize_model\(.*num_key_value_heads % tp_mesh"
    ),
    "checkpoints-attention": Marker(_PARALLELIZE, "_parallelize_model", r"self_attn = checkpoint_wrapper"),
    "untied-only": Marker(_PARALLELIZE, "_parallelize_qwen", r"assert not model\.config\.tie_word_embeddings"),
    "context-no-packing": Marker(_DTENSOR, "__init__", r"if cp_size > 1 and self\.enable_seq_packing: raise"),
    "context-no-sequence": Marker(_DTENSOR, "__init__", r"assert not tp_size > 1 and sequence_parallel_enabled"),
    "megatron": Marker(_MEGATRON, "__init__", r"pipeline_model_parallel_size"),
    "context-needs-packing": Marker(_MEGATRON, "__init__", r"assert (?:self\.cfg|config)\['sequence_packing'\]"),
    "chunks-need-deferral": Marker(_MEGATRON, "__init__", r"assert [\w.]+\['megatron_cfg'\]\['defer_fp32_logits'\]"),
    "offload-whole": Marker(_MEGATRON, "__init__", r"assert optimizer_offload_fraction == 1\.0"),
    "pad-factor": Marker(
        ("nemo_rl/models/megatron/data.py",), "_get_pack_sequence_parameters_for_megatron", r"% minimum_pad_factor == 0"
    ),
    "vllm": Marker(_VLLM, "__init__", r"tensor_parallel_size"),
    "vllm-pipeline-async": Marker(_VLLM, "__init__", r"assert self\.cfg\['vllm_cfg'\]\['async_engine'\]"),
    "vllm-experts": Marker(_VLLM, "__init__", r"self\.ep_size % self\.tp_size == 0"),
    "no-top-sampling": Marker(_VLLM, "__init__", r"top_p < TOP_P_THRESHOLD"),
    "always-eager": Marker(_VLLM, "__init__", r"enforce_eager=True"),
    "length-asserted": Marker(
        ("nemo_rl/experience/rollouts.py",), "run_multi_turn_rollout", r"tokens_left_for_obs >= 0"
    ),
    "turns": Marker(("nemo_rl/experience/rollouts.py",), "run_multi_turn_rollout", r"max_rollout_turns"),
    "prompt-file": Marker(("nemo_rl/data/interfaces.py",), "TaskDataSpec", r"prompt_file"),
    "data-sections": Marker(("nemo_rl/data/utils.py",), "setup_response_data", r"assert 'train' in data_config"),
    "strict-overrides": Marker(_CONFIG, "parse_hydra_overrides", r"OmegaConf\.set_struct\(cfg, True"),
    "parents-beside-top": Marker(_CONFIG, "load_config_with_inheritance", r"with_inheritance\(parent_path, base_dir"),
    "override-marker": Marker(_CONFIG, "merge_with_override", r"'_override_'"),
}
