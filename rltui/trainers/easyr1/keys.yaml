version: 1
help:
  Batch:
    data.rollout_batch_size: Prompts in one step, over all GPUs.
    data.mini_rollout_batch_size: Prompts sent to the engine at once, until a step has enough. Null means a whole step.
    worker.rollout.n: Responses sampled for each prompt.
    worker.actor.global_batch_size: Prompts in one actor update, over all GPUs.
    worker.actor.micro_batch_size_per_device_for_update: Samples in one actor pass, on one GPU.
    worker.actor.micro_batch_size_per_device_for_experience: Samples in one log-prob pass, on one GPU.
    worker.critic.global_batch_size: Prompts in one critic update, over all GPUs.
    worker.critic.micro_batch_size_per_device_for_update: Samples in one critic pass, on one GPU.
    worker.critic.micro_batch_size_per_device_for_experience: Samples in one value pass, on one GPU.
    worker.actor.dynamic_batching: Fills a pass with as many tokens as its samples could have at their longest.
    worker.actor.ppo_epochs: Times that each step's samples are trained on.
  Lengths:
    data.max_prompt_length: Most tokens in a prompt, with its template and its images.
    data.max_response_length: Most tokens generated for one response.
    data.max_pixels: Larger images are scaled down to this, and so take fewer tokens.
  Model:
    worker.actor.model.model_path: "The policy: a folder or a hub id."
    worker.critic.model.model_path: The model that the critic starts from.
    worker.actor.model.lora.rank: Above 0, trains LoRA adapters of this rank, and needs no separate reference.
    worker.actor.model.freeze_vision_tower: Leaves the image encoder untrained.
  Memory:
    worker.actor.model.enable_gradient_checkpointing: Recomputes activations in backward instead of keeping them.
    worker.actor.padding_free: Packs sequences, so that padding takes no memory.
    worker.actor.offload.offload_params: Parks weights on the host between phases. The update's peak stays.
    worker.actor.offload.offload_optimizer: Parks Adam's state on the host between updates.
    worker.actor.fsdp.torch_dtype:
      text: What the weights are kept in. Null means fp32, and bf16 wants adamw_bf16.
      choices: [fp32, bf16]
    worker.actor.optim.strategy: adamw_bf16 keeps 16-bit moments, and makes up for their rounding.
    worker.ref.fsdp.enable_cpu_offload: Keeps the reference model on the host, even while it computes.
  Rollout:
    worker.rollout.gpu_memory_utilization: The share of each GPU that vLLM takes while it is awake.
    worker.rollout.tensor_parallel_size: GPUs that share one copy of vLLM's model.
    worker.rollout.max_num_batched_tokens: Most tokens in one engine step. It must hold a prompt and its response.
    worker.rollout.enforce_eager: "Turns CUDA graphs off: less memory, slower generation."
    worker.rollout.temperature: Sampling temperature; log-probs are scaled by it too.
    worker.rollout.limit_images: Most images in a prompt. With 0, vLLM's own limit holds.
  Hardware:
    trainer.n_gpus_per_node: GPUs used on each node. Every role takes turns on all of them.
    trainer.nnodes: Nodes in the Ray cluster to use.
    worker.actor.ulysses_size: GPUs that share each sequence's tokens in training.
  Algorithm:
    algorithm.adv_estimator: How advantages are computed. Only gae trains a critic.
    worker.actor.optim.lr: The actor's learning rate.
    algorithm.disable_kl: Trains without a reference model.
    algorithm.use_kl_loss: Adds the KL term to the loss, instead of taking it from the reward.
    algorithm.kl_coef: The weight of the KL term.
    algorithm.online_filtering: Drops prompts whose mean reward is too low or too high, and generates more.
    worker.reward.reward_function: "The function that scores responses, as FILE:NAME."
  Data:
    data.train_files: A hub id, a folder or a file of training prompts, and maybe @split.
    data.val_files: The same for validation prompts.
    data.prompt_key: The column that holds the prompt.
    data.answer_key: The column that the reward function gets as the ground truth.
    data.format_prompt: A Jinja file that is put around each prompt.
    data.filter_overlong_prompts: Drops prompts over max_prompt_length when loading. Otherwise they are cut.
  Run:
    trainer.total_epochs: Passes over the training prompts.
    trainer.max_steps: Stops after this many steps, whatever the epochs.
    trainer.save_freq: Steps between checkpoints; -1 saves only at the end.
    trainer.val_freq: Steps between validations; -1 validates only at the start and the end.
    trainer.save_checkpoint_path: Where checkpoints go. Null means checkpoints/PROJECT/EXPERIMENT.
    trainer.find_last_checkpoint: Resumes from the last checkpoint in that folder.
    trainer.load_checkpoint_path: A global_step_N folder to resume from instead.
    trainer.logger: Where metrics go. The monitor reads console.
    trainer.experiment_name: The run's name, and by default its checkpoint folder's.
spellings:
  worker.actor.ulysses_size: worker.actor.ulysses_sequence_parallel_size
  worker.critic.ulysses_size: worker.critic.ulysses_sequence_parallel_size
  worker.reward.reward_function: worker.reward.score_function
  worker.reward.reward_function_kwargs: worker.reward.score_function_kwargs
  worker.actor.optim.lr_scheduler_type: worker.actor.optim.warmup_style
  trainer.total_epochs: trainer.total_episodes
# verl's names, which its users bring along.
renamed:
  data.train_batch_size: data.rollout_batch_size
  data.gen_batch_size: data.mini_rollout_batch_size
  worker.actor.ppo_mini_batch_size: worker.actor.global_batch_size
  worker.actor.model.path: worker.actor.model.model_path
  trainer.test_freq: trainer.val_freq
  trainer.total_training_steps: trainer.max_steps
  trainer.default_local_dir: trainer.save_checkpoint_path
settings:
  easyr1:
    micro_batch: worker.actor.micro_batch_size_per_device_for_update
    critic_micro_batch: worker.critic.micro_batch_size_per_device_for_update
    log_prob_micro_batch: worker.actor.micro_batch_size_per_device_for_experience
    engine_share: worker.rollout.gpu_memory_utilization
    engine_parallel: worker.rollout.tensor_parallel_size
    engine_eager: worker.rollout.enforce_eager
    engine_context: worker.rollout.max_model_len
    gradient_checkpointing: worker.actor.model.enable_gradient_checkpointing
    optimizer_offload: worker.actor.offload.offload_optimizer
    param_offload: worker.actor.offload.offload_params
    prompt_length: data.max_prompt_length
    response_length: data.max_response_length
    samples_per_prompt: worker.rollout.n
    learning_rate: worker.actor.optim.lr
    kl_coefficient: algorithm.kl_coef
    save_every: trainer.save_freq
