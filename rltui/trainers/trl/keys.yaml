version: 1
help:
  Batch:
    per_device_train_batch_size:
      text: Samples in one forward and backward pass on one GPU.
      when:
        counts-prompts: Prompts in one pass on one GPU, each with all its responses.
    gradient_accumulation_steps: Passes whose gradients add up to one optimizer step.
    num_generations: Responses to each prompt, scored against each other.
    rloo_k: Responses to each prompt; each one's baseline is the mean of the others.
    generation_batch_size: Samples generated at once over all GPUs. Or set steps_per_generation.
    steps_per_generation: Passes that one generation feeds. Unset, it is the accumulation.
    num_iterations: How many times each generated sample is trained on.
    num_mini_batches: Parts that each GPU's samples are cut into in every epoch.
    num_ppo_epochs: How many times each step's samples are trained on.
    local_rollout_forward_batch_size: Samples generated and scored at once on one GPU.
    per_device_eval_batch_size: Samples generated at once on one GPU in evaluation.
  Lengths:
    max_prompt_length: Longer prompts lose their beginning.
    max_completion_length: The most tokens generated for one response.
    response_length: The most tokens generated for one response.
  Model:
    model_name_or_path: "The model to train: a folder or a hub name."
    sft_model_path: The model that the policy and its reference start from.
    reward_model_path: The reward model. PPO's critic starts from it too.
    reward_model_name_or_path: A reward model, kept on every training GPU.
    dtype:
      text: The dtype that weights load in. Unsharded, Adam's moments follow it.
      choices: [auto, bfloat16, float16, float32]
    torch_dtype:
      text: The dtype that weights load in. Unsharded, Adam's moments follow it.
      choices: [auto, bfloat16, float16, float32]
    attn_implementation:
      text: The attention kernel.
      choices: [sdpa, flash_attention_2, eager]
    use_peft: Trains a LoRA adapter, with the frozen model as its own reference.
    lora_r: The adapter's rank.
  Memory:
    bf16: Computes in bfloat16. Only under DeepSpeed does it also shrink the weights.
    gradient_checkpointing: Recomputes activations in the backward pass instead of keeping them.
    use_liger_loss: Computes the loss without holding the logits. Needs liger-kernel.
    use_liger_kernel: Computes the loss without holding the logits. Needs liger-kernel.
    zero_stage:
      text: "ZeRO shards: 1 the optimizer, 2 gradients too, 3 weights too."
      choices: [0, 1, 2, 3]
    deepspeed.zero_optimization.stage:
      text: "ZeRO shards: 1 the optimizer, 2 gradients too, 3 weights too."
      choices: [0, 1, 2, 3]
    offload_optimizer_device:
      text: Keeps the optimizer on the host.
      choices: [none, cpu]
    deepspeed.zero_optimization.offload_optimizer.device:
      text: Keeps the optimizer on the host.
      choices: [none, cpu]
    offload_param_device:
      text: Keeps ZeRO-3's weights on the host.
      choices: [none, cpu]
    deepspeed.zero_optimization.offload_param.device:
      text: Keeps ZeRO-3's weights on the host.
      choices: [none, cpu]
  Rollout:
    use_vllm: Generates with vLLM rather than with the model in training.
    vllm_mode:
      text: vLLM on the training GPUs, or as a separate server.
      choices: [colocate, server]
    vllm_device: vLLM's GPU. auto is the one after the training GPUs.
    vllm_gpu_memory_utilization: The share of a GPU for vLLM's weights and KV cache.
    vllm_tensor_parallel_size: Training GPUs that share one copy of the model in vLLM.
    vllm_enable_sleep_mode: Frees vLLM's memory while the model trains.
    vllm_max_model_length: The longest prompt plus response in vLLM. Unset, it is the model's context.
    vllm_max_model_len: The longest prompt plus response in vLLM. Unset, it is the model's context.
    vllm_server_host: Where `trl vllm-serve` listens.
    temperature: The sampling temperature.
  Hardware:
    num_processes: Training GPUs over all machines. Unset, it is every visible GPU.
    num_machines: Machines that share those processes.
    nproc_per_node: Training GPUs on each machine.
    nnodes: Machines in the job.
    num_gpus: Training GPUs on each machine. Unset, it is every visible GPU.
    num_nodes: Machines in the job.
  Algorithm:
    learning_rate: The optimizer's peak learning rate.
    beta: The weight of the KL term. Above 0 it needs a reference model.
    kl_coef: The weight of the KL penalty in the reward.
    loss_type: How token losses are averaged. bnpo depends on the micro-batch.
  Data:
    dataset_name: "The prompts: a hub name or a folder."
  Run:
    output_dir: Where checkpoints go.
    max_steps: Optimizer steps in all. At -1 the epochs decide.
    total_episodes: Samples generated in all.
    save_strategy:
      text: When checkpoints are saved.
      choices: ["no", steps, epoch]
    save_steps: Optimizer steps between checkpoints.
    eval_strategy:
      text: When the model is evaluated.
      choices: ["no", steps, epoch]
    logging_steps: Optimizer steps between lines of metrics.
renamed:
  torch_dtype: dtype
  evaluation_strategy: eval_strategy
  gradient_checkpointing: activation_checkpointing
  use_liger_loss: use_liger_kernel
  vllm_max_model_len: vllm_max_model_length
  vllm_guided_decoding_regex: vllm_structured_outputs_regex
  vllm_importance_sampling_cap: vllm_importance_sampling_clip_max
  wandb_log_unique_prompts: log_unique_prompts
  use_transformers_paged: use_transformers_continuous_batching
  rloo_k: num_generations
  cliprange: epsilon
  kl_coef: beta
  normalize_reward: normalize_advantages
  num_ppo_epochs: num_iterations
  num_mini_batches: steps_per_generation
  response_length: max_completion_length
  warmup_ratio: warmup_steps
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
