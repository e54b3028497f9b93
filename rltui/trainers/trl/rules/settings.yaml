version: 1
settings:
  trl: &trl
    micro_batch: per_device_train_batch_size
    log_prob_micro_batch: per_device_train_batch_size
    engine_share: vllm_gpu_memory_utilization
    prompt_length: max_prompt_length
    response_length: max_completion_length
    samples_per_prompt: num_generations
    learning_rate: learning_rate
    kl_coefficient: beta
    save_every: save_steps
    collective_timeout: ddp_timeout
    engine_parallel: vllm_tensor_parallel_size
    gradient_checkpointing: gradient_checkpointing
  # X-R1 gives vLLM one GPU, and turns gradient checkpointing off whatever the config says.
  x-r1: {<<: *trl, engine_parallel: [], gradient_checkpointing: []}
