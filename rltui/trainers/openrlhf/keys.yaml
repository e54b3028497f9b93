version: 1
help:
  Batch:
    rollout_batch_size: Prompts generated from in each step, over all GPUs.
    n_samples_per_prompt: "Responses for each prompt: the group that a baseline is taken over."
    train_batch_size: Samples, not prompts, in one optimizer step, over all GPUs.
    micro_train_batch_size: Samples in one forward and backward pass on one GPU.
    micro_rollout_batch_size: Samples in one log-prob, value or reward pass on one GPU.
    use_dynamic_batch: Fill passes up to a number of tokens instead of samples.
    train_max_tokens_per_gpu: Tokens in one training pass on one GPU.
    rollout_max_tokens_per_gpu: Tokens in one log-prob pass; unset, as for training.
    max_epochs: Passes of training over each step's samples.
  Lengths:
    prompt_max_len: Longer prompts are cut to this many tokens.
    generate_max_len: The most tokens in a response.
    max_len: The most tokens in prompt and response together, over all turns.
    max_new_tokens: The most tokens in a response; unset, whatever the prompt leaves.
  Model:
    pretrain: The model to train. The reference is a frozen copy of it.
    reward_pretrain: A reward model, which gets GPUs of its own unless colocated.
    critic_pretrain: What the critic starts from; unset, the reward model or the actor.
    lora_rank: Train adapters of this rank instead of all weights; 0 for none.
  Memory:
    zero_stage: Shards optimizer state (1), gradients too (2), and all models' weights (3).
    gradient_checkpointing: Recompute activations in the backward pass instead of keeping them.
    packing_samples: Join a pass's samples, so that padding costs nothing.
    adam_offload: Keep optimizer state on the host, and step there.
    deepspeed_enable_sleep: Move optimizer state to the host between updates.
    ref_reward_offload: Keep frozen weights on the host. Works only at ZeRO stage 3.
    bf16: Weights and compute in bf16 rather than fp32.
    param_dtype: The dtype of weights and compute.
    flash_attn: Use flash attention rather than the eager kind.
    attn_implementation: The attention kernel. Packing switches to flash attention.
    ring_attn_size: GPUs that share each sequence's tokens, in every model.
    ds_tensor_parallel_size: GPUs that share each layer's weights, in every model.
  Rollout:
    vllm_num_engines: How many copies of vLLM generate.
    vllm_tensor_parallel_size: GPUs for each engine. It must divide the model's heads.
    vllm_gpu_memory_utilization: The share of a GPU that vLLM takes for weights and KV cache.
    vllm_enable_sleep: vLLM frees its memory during training. Needs all models colocated.
    enforce_eager: "No CUDA graphs: slower generation, and a little more room."
    temperature: The sampling temperature, also applied to log-probs.
  Hardware:
    colocate_all_models: All models and engines take turns on the actor's GPUs.
    colocate_actor_ref: The reference shares the actor's GPUs.
    colocate_critic_reward: The critic and reward model share GPUs of their own.
    actor_num_gpus_per_node: GPUs on each node for the actor.
    actor_num_nodes: Nodes for the actor.
    ref_num_gpus_per_node: GPUs on each node for the reference.
    ref_num_nodes: Nodes for the reference.
    critic_num_gpus_per_node: GPUs on each node for the critic.
    critic_num_nodes: Nodes for the critic.
    reward_num_gpus_per_node: GPUs on each node for the reward model.
    reward_num_nodes: Nodes for the reward model.
    async_train: Generate the next step while training on this one, on separate GPUs.
    deepspeed.num_gpus: The launcher's GPUs per node. Every model is on each of them.
  Algorithm:
    advantage_estimator: How advantages are formed. Only gae trains a critic; group_norm is GRPO.
    init_kl_coef: The weight of the KL penalty. From 0.6, 0 loads no reference.
    use_kl_loss: Put the KL term in the loss rather than the reward.
    actor_learning_rate: The actor's peak learning rate.
    entropy_loss_coef: The entropy bonus. Computing entropy takes more copies of the logits.
    remote_rm_url: A reward server's URL or a Python file, in place of a reward model.
  Data:
    prompt_data: Files, folders or hub datasets of prompts, with commas between.
    input_key: The column that holds the prompt.
    label_key: The column passed to the reward function as the answer.
    apply_chat_template: Wrap each prompt in the model's chat template.
  Run:
    num_episodes: Passes over the prompts.
    save_steps: Steps between checkpoints; -1 saves only the final model.
    ckpt_path: Where checkpoints go.
    load_checkpoint: Resume from the latest checkpoint there, if there is one.
    save_path: Where the final model goes.
settings:
  openrlhf:
    micro_batch: micro_train_batch_size
    critic_micro_batch: micro_train_batch_size
    log_prob_micro_batch: micro_rollout_batch_size
    engine_share: vllm_gpu_memory_utilization
    engine_parallel: vllm_tensor_parallel_size
    gradient_checkpointing: gradient_checkpointing
    optimizer_offload: adam_offload
    prompt_length: [prompt_max_len, data.max_len]
    response_length: [generate_max_len, rollout.max_new_tokens]
    samples_per_prompt: n_samples_per_prompt
    learning_rate: actor_learning_rate
    kl_coefficient: init_kl_coef
    save_every: save_steps
renamed:
  generate_max_len: max_new_tokens
  universal_ckpt: use_ds_universal_ckpt
  torch_compile: deepcompile
# This folder uses the flat names of 0.10.1 and before.
spellings:
  actor_learning_rate: actor.adam.lr
  actor_num_gpus_per_node: actor.num_gpus_per_node
  actor_num_nodes: actor.num_nodes
  adam_betas: actor.adam.betas
  adam_offload: ds.adam_offload
  advantage_estimator: algo.advantage.estimator
  agent_func_path: train.agent_func_path
  apply_chat_template: data.apply_chat_template
  async_queue_size: train.async_queue_size
  async_train: train.async_enable
  attn_implementation: ds.attn_implementation
  aux_loss_coef: actor.aux_loss_coef
  best_metric_key: ckpt.best_metric_key
  ckpt_path: ckpt.path
  colocate_actor_ref: train.colocate_actor_ref
  colocate_all_models: train.colocate_all
  colocate_critic_reward: train.colocate_critic_reward
  critic_learning_rate: critic.adam.lr
  critic_num_gpus_per_node: critic.num_gpus_per_node
  critic_num_nodes: critic.num_nodes
  critic_pretrain: critic.model_name_or_path
  dataloader_num_workers: data.dataloader_num_workers
  deepcompile: ds.deepcompile
  deepspeed_enable_sleep: ds.enable_sleep
  disable_ds_ckpt: ckpt.disable_ds
  disable_fast_tokenizer: data.disable_fast_tokenizer
  ds_tensor_parallel_size: ds.tensor_parallel_size
  dual_clip: actor.dual_clip
  dynamic_filtering: algo.dynamic_filtering_enable
  dynamic_filtering_reward_range: algo.dynamic_filtering_range
  ema_beta: train.ema_beta
  enable_ema: train.enable_ema
  enable_prefix_caching: vllm.enable_prefix_caching
  enable_vllm_is_correction: algo.advantage.is_correction_enable
  enforce_eager: vllm.enforce_eager
  entropy_loss_coef: actor.entropy_coef
  eps_clip: actor.eps_clip
  eps_clip_low_high: actor.eps_clip_low_high
  eval_dataset: eval.dataset
  eval_n_samples_per_prompt: eval.n_samples_per_prompt
  eval_split: eval.split
  eval_steps: eval.steps
  eval_temperature: eval.temperature
  freeze_visual_encoder: actor.freeze_visual_encoder
  freezing_actor_steps: critic.freezing_steps
  full_determinism: train.full_determinism_enable
  gamma: algo.advantage.gamma
  grad_accum_dtype: ds.grad_accum_dtype
  gradient_checkpointing: actor.gradient_checkpointing_enable
  gradient_checkpointing_use_reentrant: actor.gradient_checkpointing_reentrant
  image_key: data.image_key
  init_kl_coef: algo.kl.init_coef
  input_key: data.input_key
  input_template: data.input_template
  kl_estimator: algo.kl.estimator
  kl_horizon: algo.kl.horizon
  kl_target: algo.kl.target
  l2: actor.adam.weight_decay
  label_key: data.label_key
  lambd: algo.advantage.lambd
  load_checkpoint: ckpt.load_enable
  load_in_4bit: ds.load_in_4bit
  logging_steps: logger.logging_steps
  lora_alpha: ds.lora.alpha
  lora_dropout: ds.lora.dropout
  lora_rank: ds.lora.rank
  lr_scheduler: actor.lr_scheduler
  lr_warmup_ratio: actor.lr_warmup_ratio
  max_ckpt_mem: ckpt.max_mem
  max_ckpt_num: ckpt.max_num
  max_epochs: train.max_epochs
  max_images_per_prompt: data.max_images_per_prompt
  max_len: data.max_len
  max_new_tokens: rollout.max_new_tokens
  max_norm: actor.max_norm
  max_samples: data.max_samples
  micro_rollout_batch_size: rollout.micro_batch_size
  micro_train_batch_size: train.micro_batch_size
  n_samples_per_prompt: rollout.n_samples_per_prompt
  no_advantage_std_norm: algo.advantage.no_std_norm
  normalize_reward: reward.normalize_enable
  num_episodes: train.num_episodes
  overlap_comm: ds.overlap_comm
  overlong_buffer_len: reward.overlong_buffer_len
  overlong_penalty_factor: reward.overlong_penalty_factor
  packing_samples: ds.packing_samples
  param_dtype: ds.param_dtype
  partial_rollout: train.partial_rollout_enable
  policy_loss_type: actor.policy_loss_type
  pretrain: actor.model_name_or_path
  prompt_data: data.prompt_dataset
  prompt_data_probs: data.prompt_probs
  prompt_split: data.prompt_split
  ref_num_gpus_per_node: ref.num_gpus_per_node
  ref_num_nodes: ref.num_nodes
  ref_reward_offload: ref.offload
  remote_rm_url: reward.remote_url
  reward_clip_range: reward.clip_range
  reward_num_gpus_per_node: reward.num_gpus_per_node
  reward_num_nodes: reward.num_nodes
  reward_pretrain: reward.model_name_or_path
  ring_attn_size: ds.ring_attn_size
  ring_head_stride: ds.ring_attn_head_stride
  rollout_batch_size: rollout.batch_size
  rollout_max_tokens_per_gpu: rollout.max_tokens_per_gpu
  save_hf_ckpt: ckpt.save_hf
  save_path: ckpt.output_dir
  save_steps: ckpt.save_steps
  save_value_network: critic.save_value_network
  seed: train.seed
  stop_properly_penalty_coef: reward.stop_properly_penalty_coef
  target_modules: ds.lora.target_modules
  temperature: rollout.temperature
  top_p: rollout.top_p
  train_batch_size: train.batch_size
  train_max_tokens_per_gpu: train.max_tokens_per_gpu
  use_ds_universal_ckpt: ds.use_universal_ckpt
  use_dynamic_batch: train.dynamic_batch_enable
  use_kl_loss: algo.kl.use_loss
  use_liger_kernel: ds.use_liger_kernel
  use_tensorboard: logger.tensorboard_dir
  use_wandb: logger.wandb.key
  value_clip: critic.value_clip
  value_head_prefix: ds.value_head_prefix
  vllm_enable_sleep: vllm.enable_sleep
  vllm_generate_batch_size: rollout.vllm_generate_batch_size
  vllm_gpu_memory_utilization: vllm.gpu_memory_utilization
  vllm_is_correction_type: algo.advantage.is_correction_type
  vllm_is_truncated_threshold: algo.advantage.is_correction_threshold
  vllm_num_engines: vllm.num_engines
  vllm_sync_backend: vllm.sync_backend
  vllm_sync_with_ray: vllm.sync_with_ray
  vllm_tensor_parallel_size: vllm.tensor_parallel_size
  wandb_group: logger.wandb.group
  wandb_org: logger.wandb.org
  wandb_project: logger.wandb.project
  wandb_run_name: logger.wandb.run_name
  zero_stage: ds.zero_stage
  zpg: ds.zpg
