# This family's part in the general rules: its keys for their settings, and its own fixes.
version: 1
settings:
  nemo-rl:
    engine_eager: policy.generation.vllm_cfg.enforce_eager
    engine_context: policy.generation.vllm_cfg.max_model_len
fixes:
  megatron-length-not-divisible:
    - {text: Set policy.make_sequence_length_divisible_by to that multiple}
