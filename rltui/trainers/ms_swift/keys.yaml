version: 1
help:
  Batch:
    per_device_train_batch_size: Samples in one forward and backward pass on one GPU.
    gradient_accumulation_steps: Passes whose gradients add up to one optimizer step.
    global_batch_size: Samples in one optimizer step, over all GPUs.
    micro_batch_size: Samples in one forward and backward pass on one data-parallel rank.
    num_generations: Responses to each prompt, scored against each other.
    num_iterations: How many times each generated sample is trained on.
    generation_batch_size: Samples generated at once over all GPUs. Or set steps_per_generation.
    steps_per_generation:
      text: Passes that one generation feeds. Unset, it is the accumulation.
      when:
        megatron: Optimizer steps that one generation feeds. Unset, it is 1.
    per_device_eval_batch_size: Samples generated at once on one GPU in evaluation.
  Lengths:
    max_length: The longest prompt. Unset, it is the model's context.
    max_completion_length: The most tokens generated for one response.
  Model:
    model: "The model to train: a folder, or an id on ModelScope (on Hugging Face with use_hf)."
    tuner_type: {text: What is trained. With lora the frozen model is its own reference., choices: [lora, full]}
    train_type: {text: What is trained. With lora the frozen model is its own reference., choices: [lora, full]}
    lora_rank: The adapter's rank.
    torch_dtype: The dtype that weights load in. Unset, it is the one that they were saved in.
    attn_impl: {text: The attention kernel., choices: [sdpa, flash_attn, eager]}
  Memory:
    deepspeed:
      text: A ZeRO preset, or DeepSpeed's own JSON.
      choices: [zero0, zero1, zero2, zero3, zero2_offload, zero3_offload]
    gradient_checkpointing: Recomputes activations in the backward pass instead of keeping them.
    recompute_granularity: What is recomputed in the backward pass instead of kept.
    padding_free: Joins a micro-batch's sequences, so that no padding is computed.
    offload_model: Moves the weights to the host while vLLM generates.
    offload_optimizer: Moves the optimizer to the host while vLLM generates.
  Rollout:
    use_vllm: Generates with vLLM rather than with the model in training.
    vllm_mode: vLLM on the training GPUs, or as a separate `swift rollout` server.
    vllm_gpu_memory_utilization: The share of a GPU for vLLM's weights and KV cache.
    vllm_tensor_parallel_size: Training GPUs that share one copy of the model in vLLM.
    vllm_max_model_len: The longest prompt plus response in vLLM. Unset, it is the model's context.
    sleep_level: {text: "While the model trains, vLLM keeps (0), offloads (1) or drops (2) its weights.", choices: [0, 1, 2]}
    temperature: The sampling temperature.
  Hardware:
    NPROC_PER_NODE: Training processes on each machine. Unset, it is one.
    NNODES: Machines in the job.
    nproc_per_node: Training processes on each machine.
    nnodes: Machines in the job.
    sequence_parallel_size: GPUs that share each sequence's tokens.
    tensor_model_parallel_size: GPUs that share each layer.
    pipeline_model_parallel_size: GPUs that the layers are divided among.
    context_parallel_size: GPUs that share each sequence's tokens.
    expert_model_parallel_size: GPUs that a layer's experts are divided among.
  Algorithm:
    rlhf_type: The algorithm. RLOO, GSPO, DAPO and their like are options of grpo.
    advantage_estimator: The baseline that a sample's reward is compared with.
    learning_rate: The optimizer's peak learning rate.
    beta: The weight of the KL term, 0.04 unless set. Above 0, full training needs a reference model.
  Data:
    dataset: "The prompts: files or hub ids. A suffix such as #5000 samples that many rows."
  Run:
    output_dir: Where each run gets a folder for its checkpoints.
    max_steps: Optimizer steps in all. At -1 the epochs decide.
    train_iters: Optimizer steps in all.
    save_steps: Optimizer steps between checkpoints.
    logging_steps: Optimizer steps between lines of metrics.
# On Megatron.
spellings:
  learning_rate: lr
  output_dir: save
  save_steps: save_interval
  logging_steps: log_interval
renamed:
  train_type: tuner_type
  tensor_parallel_size: vllm_tensor_parallel_size
  gpu_memory_utilization: vllm_gpu_memory_utilization
  max_epochs: num_train_epochs
  eval_interval: eval_steps
  load: mcore_model
  adapter_load: mcore_adapter
  multi_turn_func: multi_turn_scheduler
settings:
  ms-swift:
    micro_batch: [per_device_train_batch_size, micro_batch_size]
    log_prob_micro_batch: [per_device_train_batch_size, micro_batch_size]
    engine_share: vllm_gpu_memory_utilization
    engine_context: vllm_max_model_len
    engine_parallel: vllm_tensor_parallel_size
    prompt_length: max_length
    response_length: max_completion_length
    samples_per_prompt: num_generations
    learning_rate: learning_rate
    kl_coefficient: beta
    save_every: save_steps
    collective_timeout: ddp_timeout
    gradient_checkpointing: gradient_checkpointing
