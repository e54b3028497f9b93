version: 1
# A `grpo.` key is read under `ppo.` in a PPO config.
help:
  Batch:
    grpo.num_prompts_per_step: Prompts generated from in each step, over all GPUs.
    grpo.num_generations_per_prompt: "Responses for each prompt: the group that a baseline is taken over."
    policy.train_global_batch_size: Samples, not prompts, in one optimizer step, over all GPUs.
    policy.train_micro_batch_size: Samples in one pass on one GPU. Token budgets often follow from it.
    policy.logprob_batch_size: Samples in one log-prob pass on one GPU.
    policy.sequence_packing.enabled: Join samples into rows of a fixed number of tokens, without padding.
    policy.sequence_packing.train_mb_tokens: Tokens in one training pass. It must hold the longest sequence.
    policy.sequence_packing.logprob_mb_tokens: Tokens in one log-prob pass. It must hold the longest sequence.
    policy.dynamic_batching.enabled: Group samples of like length into padded passes of a number of tokens.
    policy.dynamic_batching.train_mb_tokens: Tokens in one training pass. It must hold the longest sequence.
    policy.dynamic_batching.logprob_mb_tokens: Tokens in one log-prob pass. It must hold the longest sequence.
    ppo.ppo_epochs: Passes of training over each step's samples.
  Lengths:
    policy.max_total_sequence_length: The most tokens in prompt and response together, over all turns.
    policy.generation.max_new_tokens: The most tokens in one response.
    data.max_input_seq_length: A longer prompt is masked out of the loss.
    grpo.max_rollout_turns: The most exchanges with the environment in one rollout.
  Model:
    policy.model_name: The model to train. The reference is a copy of it on the host.
    value.model_name: What the critic starts from.
    policy.precision:
      text: The dtype of compute. DTensor keeps its weights in fp32 all the same.
      choices: [bfloat16, float16, float32]
    policy.dtensor_cfg.lora_cfg.enabled: Train adapters instead of all weights.
    policy.megatron_cfg.peft.enabled: Train adapters instead of all weights.
  Memory:
    policy.dtensor_cfg.enabled: Train with PyTorch's FSDP2.
    policy.dtensor_cfg.activation_checkpointing: Recompute activations in the backward pass.
    policy.dtensor_cfg.cpu_offload: Keep weights, gradients and optimizer state on the host throughout.
    policy.dtensor_cfg.tensor_parallel_size: GPUs that share each layer. It must divide the KV heads.
    policy.dtensor_cfg.sequence_parallel: Also divide tokens among those GPUs, between layers.
    policy.dtensor_cfg.context_parallel_size: GPUs that share each sequence's tokens. Excludes packing.
    policy.megatron_cfg.enabled: Train with Megatron.
    policy.megatron_cfg.activation_checkpointing: Recompute activations in the backward pass.
    policy.megatron_cfg.tensor_model_parallel_size: GPUs that share each layer. It must divide the heads.
    policy.megatron_cfg.pipeline_model_parallel_size: Stages that the layers are divided among.
    policy.megatron_cfg.context_parallel_size: GPUs that share each sequence's tokens. Needs packing.
    policy.megatron_cfg.expert_model_parallel_size: GPUs that a layer's experts are divided among.
    policy.megatron_cfg.sequence_parallel: Divide tokens among the tensor-parallel GPUs, between layers.
    policy.activation_checkpointing_enabled: Recompute activations in the backward pass, without DTensor.
    policy.logprob_chunk_size: Turn logits into log-probs this many tokens at a time.
  Rollout:
    policy.generation.backend: What generates the responses.
    policy.generation.vllm_cfg.gpu_memory_utilization: The share of a GPU that vLLM takes, KV cache included.
    policy.generation.vllm_cfg.tensor_parallel_size: GPUs for each engine. It must divide the model's heads.
    policy.generation.vllm_cfg.max_model_len: vLLM's own limit on a sequence. Keep it at the total length.
    policy.generation.vllm_cfg.enforce_eager: "No CUDA graphs: slower generation, and a little more room."
    policy.generation.temperature: The sampling temperature, also applied to log-probs.
  Hardware:
    cluster.gpus_per_node: GPUs used on each node, generation's included.
    cluster.num_nodes: Nodes in all, generation's included.
    policy.generation.colocated.enabled: Generation takes turns with training on the same GPUs.
    policy.generation.colocated.resources.gpus_per_node: GPUs on each node that only generate.
    policy.generation.colocated.resources.num_nodes: Nodes that only generate, when there are several.
  Algorithm:
    loss_fn.reference_policy_kl_penalty: The weight of the KL term against the starting model.
    loss_fn.force_on_policy_ratio: Fix the policy ratio at 1. Needs one update per step.
    policy.optimizer.kwargs.lr: The learning rate.
    policy.megatron_cfg.optimizer.lr: The learning rate.
    grpo.use_dynamic_sampling: Generate until a step is full of groups whose rewards differ.
  Data:
    data.dataset_name: A built-in dataset, or ResponseDataset.
    data.train.dataset_name: A built-in dataset, or ResponseDataset.
    data.train_data_path: A ResponseDataset's file or hub id.
    data.train.data_path: A ResponseDataset's file or hub id.
    data.prompt_file: Text around each prompt, with {} for it.
    data.default.prompt_file: Text around each prompt, with {} for it.
  Run:
    grpo.max_num_steps: The most steps to train for.
    grpo.val_period: Steps between validations; 0 for none.
    checkpointing.enabled: Whether checkpoints are saved.
    checkpointing.save_period: Steps between checkpoints.
    checkpointing.checkpoint_dir: Where they go. The job resumes from the latest one there, unasked.
    logger.wandb_enabled: Also send metrics to Weights & Biases.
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
renamed:
  loss_fn.ratio_eps_min: loss_fn.ratio_clip_min
  loss_fn.ratio_eps_max: loss_fn.ratio_clip_max
  policy.activation_checkpointing_enabled: policy.dtensor_cfg.activation_checkpointing
  policy.fsdp_offload_enabled: policy.dtensor_cfg.cpu_offload
  policy.learning_rate: policy.optimizer.kwargs.lr
  data.dataset_name: data.train.dataset_name
  data.train_data_path: data.train.data_path
  data.val_data_path: data.validation.data_path
  data.input_key: data.train.input_key
  data.output_key: data.train.output_key
  data.prompt_file: data.default.prompt_file
  data.system_prompt_file: data.default.system_prompt_file
  data.processor: data.default.processor
  data.env_name: data.default.env_name
