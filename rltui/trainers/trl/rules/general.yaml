# This family's part in the general rules: its keys for their settings, and its own fixes.
version: 1
settings:
  trl: &trl {engine_context: [vllm_max_model_len, vllm_max_model_length]}
  x-r1: *trl
fixes:
  deepspeed-batch-product:
    - {text: 'In a DeepSpeed JSON, set the three batch sizes to "auto"'}
  flash-attn-other-torch:
    - {text: Use attn_implementation sdpa, set: {attn_implementation: sdpa}}
  flash-attn-missing:
    - {text: Use attn_implementation sdpa, set: {attn_implementation: sdpa}}
  flash-attn-old-gpu:
    - {text: Use attn_implementation sdpa, set: {attn_implementation: sdpa}, after: 0}
  flash-attn-fp32:
    - {text: Use attn_implementation sdpa, set: {attn_implementation: sdpa}}
  flash-attn-bad-lengths:
    - {text: Use attn_implementation sdpa, set: {attn_implementation: sdpa}}
  right-padding-check-in-log-probs:
    - text: Install the transformers that X-R1 pins
      command: pip install transformers==4.48.2
      trainers: [x-r1]
      after: 0
    - {text: Use attn_implementation sdpa, set: {attn_implementation: sdpa}, after: 0}
  trainer-no-bf16:
    - {text: On older GPUs use fp16, set: {bf16: false, fp16: true}, effect: experiment}
