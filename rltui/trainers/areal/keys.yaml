version: 1
help:
  Batch:
    train_dataset.batch_size: Prompts in each step, over all GPUs. The actor's data-parallel size divides it.
    gconfig.n_samples: Responses for each prompt.
    actor.ppo_n_minibatches: Optimizer steps that each step's samples are divided into.
    actor.mb_spec.max_tokens_per_mb: Tokens in one pass of the actor. It must hold the longest sequence.
    critic.mb_spec.max_tokens_per_mb: Tokens in one pass of the critic.
    ref.mb_spec.max_tokens_per_mb: Tokens in one pass of the reference.
  Lengths:
    train_dataset.max_length: AReaL's own loaders drop a longer prompt.
    gconfig.max_new_tokens: The most tokens in one response.
    gconfig.max_tokens: The most tokens in prompt and response together.
  Model:
    actor.path: The model to train.
    critic.path: What the critic starts from.
    actor.dtype: {text: The dtype of compute., choices: [bfloat16, float16, float32]}
    actor.use_lora: Train adapters instead of all weights.
    actor.lora_rank: The adapters' rank.
  Memory:
    actor.gradient_checkpointing: Recompute activations in the backward pass.
    actor.fsdp.offload_params: Under FSDP, keep weights, gradients and optimizer state on the host throughout.
    actor.optimizer_dtype: {text: What FSDP stores weights and Adam's state in., choices: [float32, bfloat16]}
    enable_offload: Allow roles to leave the GPU between their phases.
  Rollout:
    sglang.mem_fraction_static: The share of a rollout GPU for weights and KV cache.
    sglang.context_length: The longest sequence that the engine takes.
    vllm.gpu_memory_utilization: The share of a rollout GPU that the engine takes.
    vllm.max_model_len: The longest sequence that the engine takes.
    rollout.max_head_offpolicyness: How many steps generation may run ahead of training. 0 is synchronous.
    rollout.max_concurrent_rollouts: Prompts being generated from at once.
    gconfig.temperature: The sampling temperature.
  Hardware:
    allocation_mode: "The engines' GPUs + the actor's, as in sglang:d4t1+fsdp:d4."
    rollout.backend: "The engine and its GPUs: d replicas of t x p each, as in sglang:d2t2."
    actor.backend: "The training back end and its GPUs: d x t x p x c, as in fsdp:d4."
    critic.backend: The critic's back end and GPUs.
    ref.backend: The reference's back end and GPUs. It is loaded only if actor.kl_ctl is above 0.
    scheduler.type: {text: What starts the workers., choices: [local, ray, slurm]}
    cluster.n_nodes: Nodes in the cluster.
    cluster.n_gpus_per_node: GPUs on each node.
  Algorithm:
    actor.optimizer.lr: The learning rate.
    actor.kl_ctl: The weight of the KL penalty.
    actor.eps_clip: How far the probability ratio may move from 1.
    actor.use_decoupled_loss: Correct for stale samples against recomputed log-probs.
  Data:
    train_dataset.path: A hub id or a folder. Its text also chooses AReaL's loader.
  Run:
    experiment_name: The first folder of logs and checkpoints.
    trial_name: The folder within it. A run resumes from the trial of the same name.
    cluster.fileroot: Where logs and checkpoints go. Every node must see it.
    total_train_epochs: Passes over the data.
    saver.freq_steps: Steps between saves of the weights alone.
    recover.mode: {text: Whether to save a checkpoint that can be resumed and to resume from it., choices: [auto, disabled]}
    recover.freq_secs: Seconds between checkpoints that can be resumed.
settings:
  areal:
    token_budget: actor.mb_spec.max_tokens_per_mb
    log_prob_token_budget: actor.mb_spec.max_tokens_per_mb
    engine_share: [sglang.mem_fraction_static, vllm.gpu_memory_utilization]
    engine_context: [sglang.context_length, vllm.max_model_len]
    gradient_checkpointing: actor.gradient_checkpointing
    response_length: gconfig.max_new_tokens
    samples_per_prompt: gconfig.n_samples
    learning_rate: actor.optimizer.lr
    kl_coefficient: actor.kl_ctl
