version: 1
help:
  Batch:
    trainer.train_batch_size: Prompts generated from in each step, over all GPUs.
    generator.n_samples_per_prompt: "Responses for each prompt: the group that a baseline is taken over."
    trainer.policy_mini_batch_size: Prompts, not samples, in one optimizer step, over all GPUs.
    trainer.critic_mini_batch_size: Prompts in one of the critic's optimizer steps.
    trainer.micro_train_batch_size_per_gpu: Samples in one training pass on one GPU.
    trainer.micro_forward_batch_size_per_gpu: Samples in one log-prob pass on one GPU.
    trainer.max_tokens_per_microbatch: Above 0, passes are filled to this many tokens instead.
    trainer.update_epochs_per_batch: Passes of training over each step's samples.
  Lengths:
    trainer.max_prompt_length: A longer prompt is dropped from the data.
    generator.sampling_params.max_generate_length: The most tokens generated in one turn.
    generator.max_input_length: A conversation ends once it is longer. Unset, it is the prompt's limit.
    generator.max_turns: The most exchanges with the environment in one rollout.
  Model:
    trainer.policy.model.path: The model to train, and the reference unless that has its own.
    trainer.critic.model.path: What the critic starts from. Without it there is none.
    trainer.policy.model.lora.rank: Above 0, train adapters of this rank instead of all weights.
  Memory:
    trainer.strategy: What divides the model among the GPUs, such as FSDP or Megatron.
    trainer.gradient_checkpointing: Recompute activations in the backward pass.
    trainer.remove_microbatch_padding: Join a pass's samples into one row, without padding.
    trainer.policy.optimizer_config.offload_after_step: Keep a colocated optimizer on the host between updates.
    trainer.policy.fsdp_config.cpu_offload: Keep weights, gradients and optimizer state on the host throughout.
    trainer.policy.sequence_parallel_size: GPUs that share each sequence's tokens.
    trainer.policy.megatron_config.tensor_model_parallel_size: GPUs that share each layer. It must divide the heads.
    trainer.policy.megatron_config.pipeline_model_parallel_size: Stages that the layers are divided among.
    trainer.policy.megatron_config.context_parallel_size: GPUs that share each sequence's tokens.
    trainer.policy.megatron_config.expert_model_parallel_size: GPUs that the experts are divided among.
  Rollout:
    generator.inference_engine.gpu_memory_utilization: The engine's share of each of its GPUs.
    generator.inference_engine.enforce_eager: Do without CUDA graphs, which saves memory and costs speed.
    trainer.fully_async.max_staleness_steps: Steps by which generation may run ahead of training.
    trainer.fully_async.num_parallel_generation_workers: Prompts that are generated from at once.
  Hardware:
    trainer.placement.colocate_all: All models and engines take turns on the same GPUs.
    trainer.placement.policy_num_gpus_per_node: The policy's GPUs on each of its nodes.
    trainer.placement.policy_num_nodes: Nodes that the policy is trained on.
    trainer.placement.ref_num_gpus_per_node: The reference's GPUs on a node. Colocated, as many as the policy's.
    trainer.placement.critic_num_gpus_per_node: The critic's GPUs on a node. Colocated, as many as the policy's.
    generator.inference_engine.num_engines: Engines that generate. Colocated, they must cover the policy's GPUs.
    generator.inference_engine.tensor_parallel_size: GPUs that share each layer of an engine.
  Algorithm:
    trainer.algorithm.advantage_estimator: How rewards become advantages. Only gae needs a critic.
    trainer.algorithm.use_kl_loss: Add KL from the reference to the loss.
    trainer.algorithm.use_kl_in_reward: Take KL off the reward instead. With neither, no reference is loaded.
    trainer.policy.optimizer_config.lr: The policy's learning rate.
  Data:
    data.train_data: A list of Parquet or JSON files with a prompt column.
    data.val_data: The same, for evaluation.
    environment.env_class: The environment for rows that name none.
  Run:
    trainer.epochs: Passes over the training data.
    trainer.ckpt_interval: Steps between checkpoints. At 0 or below none is saved.
    trainer.ckpt_path: Where checkpoints go.
    trainer.resume_mode: {text: Which checkpoint a run starts from., choices: [latest, none, from_path]}
    trainer.logger: Where metrics go. Only console prints them in the log.
spellings:
  trainer.remove_microbatch_padding: trainer.use_sample_packing
  generator.inference_engine.num_engines: generator.num_inference_engines
  generator.inference_engine.tensor_parallel_size: generator.inference_engine_tensor_parallel_size
  generator.inference_engine.pipeline_parallel_size: generator.inference_engine_pipeline_parallel_size
  generator.inference_engine.data_parallel_size: generator.inference_engine_data_parallel_size
  generator.inference_engine.expert_parallel_size: generator.inference_engine_expert_parallel_size
  generator.inference_engine.backend: generator.backend
  generator.inference_engine.async_engine: generator.async_engine
  generator.inference_engine.run_engines_locally: generator.run_engines_locally
  generator.inference_engine.model_dtype: generator.model_dtype
  generator.inference_engine.weight_sync_backend: generator.weight_sync_backend
  generator.inference_engine.weight_transfer_threshold_cuda_ipc_GB: generator.weight_transfer_threshold_cuda_ipc_GB
  generator.inference_engine.gpu_memory_utilization: generator.gpu_memory_utilization
  generator.inference_engine.enforce_eager: generator.enforce_eager
  generator.inference_engine.max_num_batched_tokens: generator.max_num_batched_tokens
  generator.inference_engine.max_num_seqs: generator.max_num_seqs
  generator.inference_engine.enable_prefix_caching: generator.enable_prefix_caching
  generator.inference_engine.enable_chunked_prefill: generator.enable_chunked_prefill
  generator.inference_engine.enable_http_endpoint: generator.enable_http_endpoint
  generator.inference_engine.http_endpoint_host: generator.http_endpoint_host
  generator.inference_engine.http_endpoint_port: generator.http_endpoint_port
  generator.inference_engine.served_model_name: generator.served_model_name
settings:
  skyrl:
    micro_batch: trainer.micro_train_batch_size_per_gpu
    critic_micro_batch: trainer.micro_train_batch_size_per_gpu
    log_prob_micro_batch: trainer.micro_forward_batch_size_per_gpu
    token_budget: trainer.max_tokens_per_microbatch
    engine_share: generator.inference_engine.gpu_memory_utilization
    engine_eager: generator.inference_engine.enforce_eager
    gradient_checkpointing: trainer.gradient_checkpointing
    prompt_length: trainer.max_prompt_length
    response_length: generator.sampling_params.max_generate_length
    samples_per_prompt: generator.n_samples_per_prompt
    learning_rate: trainer.policy.optimizer_config.lr
    kl_coefficient: trainer.algorithm.kl_loss_coef
    save_every: trainer.ckpt_interval
