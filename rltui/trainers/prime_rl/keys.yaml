version: 1
help:
  Batch:
    orchestrator.batch_size: Samples in a step, which is one update. It counts rollouts, not prompts.
    orchestrator.group_size: Rollouts for each prompt.
    orchestrator.token_batch_size: Tokens in a step, in place of batch_size.
  Lengths:
    seq_len: Tokens in one packed row, and so in a pass. A longer rollout is cut.
    trainer.model.seq_len: The trainer's own row length.
    orchestrator.seq_len: The orchestrator's own cap on a rollout.
    orchestrator.train.sampling.max_completion_tokens: The most tokens in one turn's response.
    inference.vllm.max_model_len: vLLM's context. None means the model's own.
  Model:
    model.name: The model of all three processes, as a hub id or a folder.
    trainer.model.name: The trainer's own model.
    trainer.model.lora.rank: Trains adapters of this rank in place of the weights.
  Memory:
    trainer.model.optim_cpu_offload: Keeps the optimizer on the host between its steps.
    trainer.model.fsdp_cpu_offload: Keeps weights, gradients and optimizer on the host.
    trainer.model.ac.freq: Recomputes one layer in this many; 1 saves the most.
    trainer.model.fused_lm_head_token_chunk_size: Tokens whose logits exist at once, or disabled.
    trainer.model.optimization_dtype: The precision of the weights and the optimizer.
    trainer.model.cp: Trainer GPUs that share each row's tokens.
  Rollout:
    inference.vllm.gpu_memory_utilization: vLLM's share of each inference GPU.
    inference.vllm.tensor_parallel_size: GPUs for each copy of the model in vLLM.
    orchestrator.max_off_policy_steps: How many updates old a rollout's policy may be.
    orchestrator.train.sampling.temperature: The temperature of training rollouts.
  Hardware:
    deployment.num_train_gpus: GPUs for the trainer alone.
    deployment.num_infer_gpus: GPUs for vLLM alone. They come first among the visible ones.
    deployment.num_train_nodes: Whole nodes for the trainer.
    deployment.num_infer_nodes: Whole nodes for each replica of the inference server.
    deployment.gpus_per_node: GPUs on a node, which the pools may not exceed.
  Algorithm:
    trainer.optim.lr: The learning rate.
    trainer.optim.type: The optimizer.
  Run:
    max_steps: Stops after this many steps. None runs without end.
    ckpt.interval: Steps between checkpoints. An empty [ckpt] table saves only at the end.
    output_dir: Where logs and checkpoints go.
    run.name: The run's folder in output_dir. Without it, each start makes a new one.
spellings:
  orchestrator.group_size: orchestrator.rollouts_per_example
  orchestrator.train.source: [orchestrator.train.env, orchestrator.env]
  orchestrator.train.sampling.max_completion_tokens: orchestrator.sampling.max_tokens
  orchestrator.train.sampling.temperature: orchestrator.sampling.temperature
  orchestrator.concurrency.max_inflight: [orchestrator.max_inflight_episodes, orchestrator.max_inflight_rollouts]
  inference.vllm.model: inference.model.name
  inference.vllm.dtype: inference.model.dtype
  inference.vllm.max_model_len: inference.model.max_model_len
  inference.vllm.enforce_eager: inference.model.enforce_eager
  inference.vllm.tensor_parallel_size: inference.parallel.tp
  inference.vllm.data_parallel_size: inference.parallel.dp
  inference.vllm.gpu_memory_utilization: inference.gpu_memory_utilization
renamed:
  wandb: monitors.wandb
  clean_output_dir: clean
settings:
  prime-rl:
    engine_share: inference.vllm.gpu_memory_utilization
    engine_parallel: inference.vllm.tensor_parallel_size
    engine_eager: inference.vllm.enforce_eager
    engine_context: inference.vllm.max_model_len
    response_length: orchestrator.train.sampling.max_completion_tokens
    samples_per_prompt: orchestrator.group_size
    learning_rate: trainer.optim.lr
    save_every: ckpt.interval
