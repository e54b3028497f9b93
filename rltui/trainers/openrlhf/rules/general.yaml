# This family's part in the general rules: its keys for their settings, and its own fixes.
version: 1
settings:
  openrlhf:
    engine_eager: [enforce_eager, vllm.enforce_eager]
    engine_context: [max_len, data.max_len]
fixes:
  vllm-wake-up-oom:
    - {text: Turn on deepspeed_enable_sleep}
