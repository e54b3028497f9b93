# This family's part in the general rules: its keys for their settings, and its own fixes.
version: 1
settings:
  verl:
    engine_eager: actor_rollout_ref.rollout.enforce_eager
    engine_context: actor_rollout_ref.rollout.max_model_len
  search-r1:
    engine_eager: actor_rollout_ref.rollout.enforce_eager
    engine_context: []
fixes:
  cuda-illegal-access:
    - {text: 'On vLLM 0.6, set VLLM_ATTENTION_BACKEND=XFORMERS'}
  cuda-oom-loading:
    - {text: 'Keep idle weights in RAM with {@param_offload}', set: {'@param_offload': true}, after: 1}
  cuda-oom-checkpoint:
    - text: Save only shards, leaving hf_model out of the checkpoint's contents, and merge them later
      trainers: [verl]
      after: 1
  ray-worker-not-registered:
    - {text: 'Set {@ray_cpus} to the CPUs that you were granted', trainers: [verl], after: 0}
  ray-resources-on-existing-cluster:
    - {text: 'Remove {@ray_cpus}', unset: ['@ray_cpus'], trainers: [verl], after: 0}
  thread-limit:
    - {text: 'Set {@ray_cpus} to the CPUs that you need', trainers: [verl], after: 1}
  sglang-resume-oom:
    - {text: 'Move the weights off too, with {@param_offload}', set: {'@param_offload': true}, trainers: [verl]}
  sglang-attention-for-other-gpu:
    - text: Choose the flashinfer backend
      set: {actor_rollout_ref.rollout.engine_kwargs.sglang.attention_backend: flashinfer}
      trainers: [verl]
      after: 0
  dtensor-mixed:
    - text: Try the fsdp strategy in place of fsdp2, or without use_fused_kernels
      confirmed: false
      trainers: [verl]
      after: 0
  fsdp-layer-class-missing:
    - {text: Name the decoder layer in fsdp_config.wrap_policy.transformer_layer_cls_to_wrap, after: 0}
  compile-failed:
    - text: Turn off use_torch_compile
      set: {actor_rollout_ref.actor.use_torch_compile: false}
      trainers: [verl]
      after: 0
  loader-worker-killed:
    - text: Lower the loader's workers, with data.dataloader_num_workers
      set: {data.dataloader_num_workers: 0}
      trainers: [verl]
      after: 0
  checkpoint-write-failed:
    - text: Keep fewer with trainer.max_actor_ckpt_to_keep
      set: {trainer.max_actor_ckpt_to_keep: 2}
      trainers: [verl]
      after: 0
    - {text: Point trainer.default_local_dir at a larger disk, after: 0}
  checkpoint-truncated:
    - {text: Write that step's number in latest_checkpointed_iteration.txt, trainers: [verl]}
  model-folder-incomplete:
    - {text: 'For a verl checkpoint, merge it', command: python -m verl.model_merger merge --help, trainers: [verl]}
  vllm-no-cache-memory:
    - {text: 'Offload the trainer''s weights with {@param_offload}', set: {'@param_offload': true}, after: 2}
  vllm-share-not-free:
    - {text: 'Offload the trainer''s weights with {@param_offload}', set: {'@param_offload': true}, trainers: [verl]}
  vllm-wake-up-oom:
    - {text: 'Move the weights off too, with {@param_offload}', set: {'@param_offload': true}, trainers: [verl]}
  vllm-warm-up-oom:
    - {text: Lower max_num_seqs, set: {actor_rollout_ref.rollout.max_num_seqs: '{half}'}, trainers: [verl]}
  vllm-swap-full:
    - text: Raise swap_space
      set: {actor_rollout_ref.rollout.engine_kwargs.vllm.swap_space: 32}
      trainers: [verl]
      after: 0
  vllm-batch-budget-too-small:
    - text: Raise max_num_batched_tokens to {needed}
      set: {actor_rollout_ref.rollout.max_num_batched_tokens: '{needed}'}
      after: 0
  vllm-too-many-images:
    - {text: Raise actor_rollout_ref.rollout.limit_images, trainers: [verl], after: 0}
