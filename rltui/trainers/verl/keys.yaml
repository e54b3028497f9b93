version: 1
help:
  Batch:
    data.train_batch_size: Prompts in one step, over all GPUs.
    data.gen_batch_size: Prompts sent to the engine at once.
    actor_rollout_ref.rollout.n: Responses sampled for each prompt.
    actor_rollout_ref.rollout.n_agent: Responses sampled for each prompt.
    actor_rollout_ref.actor.ppo_mini_batch_size:
      text: Samples in one actor update, over all GPUs.
      when:
        actor-counts-prompts: Prompts in one actor update, over all GPUs.
    actor_rollout_ref.actor.ppo_max_token_len_per_gpu: Most tokens in one actor pass on one GPU.
    actor_rollout_ref.actor.ppo_micro_batch_size_per_gpu: Samples in one actor pass, on one GPU.
    actor_rollout_ref.actor.ppo_micro_batch_size: Samples in one actor pass, over all GPUs.
    actor_rollout_ref.rollout.log_prob_max_token_len_per_gpu: Most tokens in one log-prob pass on one GPU.
    actor_rollout_ref.rollout.log_prob_micro_batch_size_per_gpu: Samples in one log-prob pass, on one GPU.
    actor_rollout_ref.rollout.log_prob_micro_batch_size: Samples in one log-prob pass, over all GPUs.
    actor_rollout_ref.ref.log_prob_max_token_len_per_gpu: Most tokens in one reference pass on one GPU.
    actor_rollout_ref.ref.log_prob_micro_batch_size_per_gpu: Samples in one reference pass, on one GPU.
    actor_rollout_ref.ref.log_prob_micro_batch_size: Samples in one reference pass, over all GPUs.
    critic.ppo_mini_batch_size:
      text: Samples in one critic update, over all GPUs.
      when:
        critic-counts-prompts: Prompts in one critic update, over all GPUs.
    critic.ppo_max_token_len_per_gpu: Most tokens in one critic pass on one GPU.
    critic.ppo_micro_batch_size_per_gpu: Samples in one critic pass, on one GPU.
    critic.ppo_micro_batch_size: Samples in one critic pass, over all GPUs.
    reward_model.forward_max_token_len_per_gpu: Most tokens in one reward model pass on one GPU.
    reward_model.micro_batch_size_per_gpu: Samples in one reward model pass, on one GPU.
    reward_model.micro_batch_size: Samples in one reward model pass, over all GPUs.
    actor_rollout_ref.actor.use_dynamic_bsz: Cuts micro-batches by a token budget instead of a count.
    actor_rollout_ref.actor.ppo_epochs: Times that each step's samples are trained on.
  Lengths:
    data.max_prompt_length:
      text: Most tokens in a prompt, with its chat template.
      when:
        searches: Most tokens of context over all turns; more is cut from the left.
    data.max_response_length:
      text: Most tokens generated for one response.
      when:
        searches: Most tokens generated in one turn.
    data.max_start_length: Most tokens of the question kept for training.
    data.max_obs_length: Most tokens of search results added each turn.
    max_turns: Searches allowed before the final answer.
  Model:
    actor_rollout_ref.model.path: "The policy: a folder or a hub id."
    critic.model.path: The model that the critic starts from.
    actor_rollout_ref.model.lora_rank: Above 0, trains LoRA adapters of this rank, and needs no separate reference.
    actor_rollout_ref.actor.strategy: The training back end.
  Memory:
    actor_rollout_ref.model.enable_gradient_checkpointing: Recomputes activations in backward instead of keeping them.
    actor_rollout_ref.model.use_remove_padding: Packs sequences, so that padding takes no memory.
    actor_rollout_ref.model.use_fused_kernels: Gets log-probs without ever holding all the logits.
    actor_rollout_ref.actor.fsdp_config.param_offload: Parks weights on the host between phases. The update's peak stays.
    actor_rollout_ref.actor.fsdp_config.grad_offload: Parks gradients on the host along with the weights.
    actor_rollout_ref.actor.fsdp_config.optimizer_offload: Parks Adam's state on the host between updates.
    actor_rollout_ref.actor.fsdp_config.offload_policy: "FSDP2 only: keeps all state on the host, even in the update."
    actor_rollout_ref.actor.megatron.param_offload: Parks weights on the host between phases.
    actor_rollout_ref.actor.megatron.grad_offload: Frees the gradient buffers between updates.
    actor_rollout_ref.actor.megatron.optimizer_offload: Parks Adam's state on the host between updates.
    critic.model.enable_gradient_checkpointing: Recomputes the critic's activations in backward.
    critic.model.use_remove_padding: Packs the critic's sequences.
  Rollout:
    actor_rollout_ref.rollout.name: The engine that generates responses.
    actor_rollout_ref.rollout.gpu_memory_utilization: The share of each GPU that the engine takes while it is awake.
    actor_rollout_ref.rollout.tensor_model_parallel_size: GPUs that share one copy of the engine's model.
    actor_rollout_ref.rollout.max_num_batched_tokens: Most tokens in one engine step.
    actor_rollout_ref.rollout.max_model_len: The longest sequence that the engine accepts.
    actor_rollout_ref.rollout.free_cache_engine: Frees the KV cache while training runs.
    actor_rollout_ref.rollout.enforce_eager: "Turns CUDA graphs off: less memory, slower generation."
    actor_rollout_ref.rollout.temperature: Sampling temperature; log-probs are scaled by it too.
    actor_rollout_ref.rollout.multi_turn.enable: Lets the model call tools. All turns share the response length.
    retriever.url: The search server, which must be running first.
    retriever.topk: Passages returned for each search.
  Hardware:
    trainer.n_gpus_per_node: GPUs used on each node. Every role takes turns on all of them.
    trainer.nnodes: Nodes in the Ray cluster to use.
    actor_rollout_ref.actor.ulysses_sequence_parallel_size: GPUs that share each sequence's tokens in training.
    actor_rollout_ref.actor.megatron.tensor_model_parallel_size: GPUs that split each layer's matrices.
    actor_rollout_ref.actor.megatron.pipeline_model_parallel_size: GPUs that split the layers between them.
    actor_rollout_ref.actor.megatron.context_parallel_size: GPUs that share each sequence's tokens.
    actor_rollout_ref.actor.megatron.expert_model_parallel_size: GPUs that split the experts between them.
  Algorithm:
    algorithm.adv_estimator: How advantages are computed. Only gae trains a critic.
    actor_rollout_ref.actor.optim.lr: The actor's learning rate.
    actor_rollout_ref.actor.use_kl_loss: Adds a KL term against the reference model to the loss.
    actor_rollout_ref.actor.kl_loss_coef: The weight of that KL term.
    algorithm.use_kl_in_reward: Subtracts a KL penalty from the reward instead.
    actor_rollout_ref.actor.entropy_coeff: The entropy bonus. Any but 0 keeps more copies of the logits.
    algorithm.filter_groups.enable: Drops groups whose samples all scored alike, and generates more.
    reward_model.enable: Scores responses with a reward model.
  Data:
    data.train_files: Parquet files of training prompts.
    data.val_files: Parquet files of validation prompts.
    data.filter_overlong_prompts: Drops prompts over max_prompt_length when loading.
  Run:
    trainer.total_epochs: Passes over the training prompts.
    trainer.total_training_steps: Stops after this many steps.
    trainer.save_freq: Steps between checkpoints; -1 never saves.
    trainer.test_freq: Steps between validations; -1 never validates.
    trainer.default_local_dir: Where checkpoints go.
    trainer.resume_mode:
      text: With auto, any checkpoint in that folder is resumed.
      choices: [auto, disable, resume_path]
    trainer.logger: Where metrics go. The monitor reads console.
    trainer.experiment_name: The run's name, and by default its checkpoint folder's.
# A key or a section. Whichever of the two names the release has is offered for the other.
renamed:
  actor_rollout_ref.actor.optim.warmup_style: actor_rollout_ref.actor.optim.lr_scheduler_type
  critic.optim.warmup_style: critic.optim.lr_scheduler_type
  actor_rollout_ref.actor.checkpoint.contents: actor_rollout_ref.actor.checkpoint.save_contents
  critic.checkpoint.contents: critic.checkpoint.save_contents
  trainer.val_generations_to_log_to_wandb: trainer.log_val_generations
  actor_rollout_ref.rollout.multi_turn.max_turns: actor_rollout_ref.rollout.multi_turn.max_assistant_turns
  actor_rollout_ref.rollout.update_weights_bucket_megabytes:
    actor_rollout_ref.rollout.checkpoint_engine.update_weights_bucket_megabytes
  actor_rollout_ref.rollout.engine_kwargs.swap_space: actor_rollout_ref.rollout.engine_kwargs.vllm.swap_space
  critic.model.fsdp_config: critic.fsdp
  custom_reward_function: reward.custom_reward_function
  reward_model.reward_manager: reward.reward_manager.name
  reward_model.model.path: reward.reward_model.model_path
  reward_model: reward.reward_model
  trainer.profile_steps: global_profiler.steps
  ray_init: ray_kwargs.ray_init
  algorithm.rollout_is_threshold: algorithm.rollout_correction.rollout_is_threshold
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
