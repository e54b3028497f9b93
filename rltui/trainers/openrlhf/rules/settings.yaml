version: 1
settings:
  openrlhf:
    micro_batch: [micro_train_batch_size, train.micro_batch_size]
    critic_micro_batch: [micro_train_batch_size, train.micro_batch_size]
    log_prob_micro_batch: [micro_rollout_batch_size, rollout.micro_batch_size]
    engine_share: [vllm_gpu_memory_utilization, vllm.gpu_memory_utilization]
    engine_parallel: [vllm_tensor_parallel_size, vllm.tensor_parallel_size]
    gradient_checkpointing: [gradient_checkpointing, actor.gradient_checkpointing_enable]
    optimizer_offload: [adam_offload, ds.adam_offload]
    prompt_length: [prompt_max_len, data.max_len]
    response_length: [generate_max_len, rollout.max_new_tokens]
    samples_per_prompt: [n_samples_per_prompt, rollout.n_samples_per_prompt]
    learning_rate: [actor_learning_rate, actor.adam.lr]
    kl_coefficient: [init_kl_coef, algo.kl.init_coef]
    save_every: [save_steps, ckpt.save_steps]
