version: 1
help:
  Batch:
    rollout_batch_size: Prompts generated from in each step, over all GPUs.
    n_samples_per_prompt: "Responses for each prompt: the group that a baseline is taken over."
    global_batch_size: Samples, not prompts, in one optimizer step, over all GPUs.
    num_steps_per_rollout: Optimizer steps in each step; another way to set global_batch_size.
    micro_batch_size: Samples in one pass on one data-parallel rank.
    use_dynamic_batch_size: Fill passes up to a number of tokens instead of samples.
    max_tokens_per_gpu: Tokens in one pass on one GPU. Context parallelism multiplies it.
    over_sampling_batch_size: Prompts drawn at a time while a filter drops groups; unset, a step's.
  Lengths:
    rollout_max_prompt_len: Longer prompts are dropped when the data loads.
    rollout_max_response_len: The most tokens in a response.
    rollout_max_context_len: The most tokens in prompt and response together.
  Model:
    hf_checkpoint: What the engines load, and where the tokenizer and config.json are.
    ref_load: The reference model, and the actor's start while load has no checkpoint.
  Memory:
    tensor_model_parallel_size: GPUs that share each layer's weights.
    sequence_parallel: Divide the tokens between layers among those GPUs too.
    pipeline_model_parallel_size: Stages that the layers are divided into.
    context_parallel_size: GPUs that share each sequence's tokens.
    expert_model_parallel_size: GPUs that the experts of a layer are divided among.
    recompute_granularity: {text: "With full, activations are recomputed instead of kept.", choices: [full, selective]}
    optimizer_cpu_offload: Keep optimizer state on the host, and step there.
  Rollout:
    rollout_num_gpus_per_engine: GPUs that one SGLang engine spreads the model over.
    sglang_mem_fraction_static: The share of a GPU for the engine's weights and KV cache.
    rollout_temperature: The temperature that responses are sampled at.
  Hardware:
    actor_num_gpus_per_node: Training GPUs on each node.
    actor_num_nodes: Nodes that train.
    colocate: Training and the engines take turns on the same GPUs.
    rollout_num_gpus: The engines' GPUs in all. Without colocate they add to the actor's.
    num_gpus_per_node: The GPUs that a node has.
  Algorithm:
    advantage_estimator: How rewards become advantages. Only ppo trains a critic.
    lr: The learning rate.
    use_kl_loss: Add the KL from the reference to the loss.
    kl_loss_coef: The weight of that KL in the loss.
    kl_coef: The weight of a KL penalty in the reward instead.
    entropy_coef: The weight of the entropy bonus.
  Data:
    prompt_data: A .jsonl or .parquet file of prompts.
    input_key: The column that holds the prompt.
    label_key: The column that holds the answer.
    apply_chat_template: Put the model's chat template around each prompt.
  Run:
    num_rollout: Steps to run.
    save: The folder that checkpoints are written to.
    save_interval: Steps between checkpoints.
    load: The folder to resume from; the same as save, it resumes by itself.
    eval_interval: Steps between evaluations.
settings:
  slime: &settings
    micro_batch: micro_batch_size
    critic_micro_batch: micro_batch_size
    log_prob_micro_batch: micro_batch_size
    token_budget: max_tokens_per_gpu
    log_prob_token_budget: max_tokens_per_gpu
    engine_share: sglang_mem_fraction_static
    engine_parallel: rollout_num_gpus_per_engine
    engine_eager: sglang_disable_cuda_graph
    prompt_length: rollout_max_prompt_len
    response_length: rollout_max_response_len
    samples_per_prompt: n_samples_per_prompt
    learning_rate: lr
    kl_coefficient: kl_loss_coef
    save_every: save_interval
  miles: *settings
