version: 1
settings:
  verl:
    <<: &shared
      engine_share: actor_rollout_ref.rollout.gpu_memory_utilization
      engine_parallel: actor_rollout_ref.rollout.tensor_model_parallel_size
      gradient_checkpointing: actor_rollout_ref.model.enable_gradient_checkpointing
      optimizer_offload: actor_rollout_ref.actor.fsdp_config.optimizer_offload
      param_offload: actor_rollout_ref.actor.fsdp_config.param_offload
      prompt_length: data.max_prompt_length
      response_length: data.max_response_length
      learning_rate: actor_rollout_ref.actor.optim.lr
      kl_coefficient: actor_rollout_ref.actor.kl_loss_coef
      save_every: trainer.save_freq
    micro_batch: [actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu, actor_rollout_ref.actor.ppo_micro_batch_size]
    critic_micro_batch: [critic.ppo_micro_batch_size_per_gpu, critic.ppo_micro_batch_size]
    log_prob_micro_batch:
      - actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu
      - actor_rollout_ref.rollout.log_prob_micro_batch_size
    token_budget: actor_rollout_ref.actor.ppo_max_token_len_per_gpu
    log_prob_token_budget: actor_rollout_ref.rollout.log_prob_max_token_len_per_gpu
    samples_per_prompt: actor_rollout_ref.rollout.n
    collective_timeout: actor_rollout_ref.nccl_timeout
    ray_cpus: [ray_kwargs.ray_init.num_cpus, ray_init.num_cpus]
  search-r1:
    <<: *shared
    micro_batch: actor_rollout_ref.actor.ppo_micro_batch_size
    critic_micro_batch: critic.ppo_micro_batch_size
    log_prob_micro_batch: actor_rollout_ref.rollout.log_prob_micro_batch_size
    samples_per_prompt: actor_rollout_ref.rollout.n_agent
