version: 1
settings:
  nemo-rl:
    micro_batch: policy.train_micro_batch_size
    log_prob_micro_batch: policy.logprob_batch_size
    token_budget: policy.dynamic_batching.train_mb_tokens
    log_prob_token_budget: policy.dynamic_batching.logprob_mb_tokens
    engine_share: policy.generation.vllm_cfg.gpu_memory_utilization
    engine_parallel: policy.generation.vllm_cfg.tensor_parallel_size
    gradient_checkpointing: policy.dtensor_cfg.activation_checkpointing
    response_length: policy.max_total_sequence_length
    samples_per_prompt: grpo.num_generations_per_prompt
    learning_rate: policy.optimizer.kwargs.lr
    kl_coefficient: loss_fn.reference_policy_kl_penalty
    save_every: checkpointing.save_period
