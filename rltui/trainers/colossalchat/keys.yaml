version: 1
# The same flag can mean something else in the `prompts` or the `ray` script.
help:
  Batch:
    num_episodes:
      text: "Steps in all: each fills the buffer and trains on it."
      when:
        timesteps: Episodes only group the timesteps; nothing happens between them.
        ray: Passes over the dataset.
    max_timesteps: Generations in an episode. Only its product with num_episodes matters.
    update_timesteps: Generations between two rounds of training, counted across episodes.
    max_epochs: Passes over the buffer before it is emptied.
    num_collect_steps: Generations that fill the buffer.
    num_update_steps: Passes over the buffer before it is emptied.
    experience_batch_size:
      text: Prompts in one generation on one GPU.
      when:
        no-experience-batch: "Unused in this release: a generation takes train_batch_size prompts."
    num_generations: Responses to each prompt, scored against each other.
    inference_batch_size:
      text: Samples generated at once on one GPU. It must hold whole groups.
      when:
        ray: Prompts that each producer handles in a step.
    inference_microbatch_size: Prompts that a producer generates for at once.
    logits_forward_batch_size: Samples in one log-prob pass.
    train_batch_size:
      text: Samples in one forward and backward pass on one GPU.
      when:
        ray: Prompts in one optimizer step, for each replica.
    train_minibatch_size: Prompts that a replica takes from its buffer at once.
    train_microbatch_size: Samples in one forward and backward pass.
    accumulation_steps: Passes in one optimizer step, counted across episodes.
    ptx_batch_size: Pretraining samples added to each pass, when ptx_coef is above 0.
  Lengths:
    max_length: Prompt and response together. Prompts get what max_seq_len leaves.
    max_input_len: Prompts are cut or padded to this.
    max_seq_len:
      text: The tokens kept for the response.
      when:
        prompts: Prompt and response together.
    max_prompt_tokens: Prompts are cut or padded to this.
    max_new_tokens: The most tokens generated for one response.
  Model:
    pretrain: The model that the actor and its reference start from.
    rm_pretrain: The reward model's base. PPO's critic starts from it too.
    model:
      text: "The model to train: a folder or a hub name."
      when:
        prompts: The architecture's family.
    lora_rank: The rank of LoRA adapters; 0 trains every weight.
  Memory:
    strategy: How state is spread over the GPUs.
    plugin: zero2 shards the optimizer, zero2_cpu moves it to the host, gemini shards weights too.
    zero_stage: "The hybrid plugin's ZeRO stage: 1 shards the optimizer, 2 gradients too."
    mixed_precision: The 16-bit type of weights and activations.
    grad_checkpoint: Recomputes activations in the backward pass instead of keeping them.
    use_flash_attn: Uses FlashAttention 2.
  Rollout:
    backend: What the producers generate with.
    producer_tensor_parallel_size: GPUs for each producer.
  Hardware:
    nproc_per_node: GPUs on each machine.
    nnodes: Machines in the job.
    num_nodes: Machines taken from the hostfile.
    tp: GPUs that share each layer, with the 3d plugin.
    num_trainers: GPUs that train.
    num_inferencer: Producers, which generate on GPUs of their own.
    tensor_parallel_size: Training GPUs that share each layer.
    pipeline_parallel_size: Training GPUs that the layers are divided among.
  Algorithm:
    algo: How advantages and the loss are computed.
    lr: The actor's learning rate.
    learning_rate: The actor's learning rate.
    kl_coef: The weight of the KL penalty.
    kl_coeff: The weight of the KL term. Above 0 it needs a reference model.
    ptx_coef: The weight of the pretraining loss.
  Data:
    prompt_path: The prompts, as JSON.
    prompt_dataset: The prepared prompts.
    dataset: The prompts, as JSON lines.
  Run:
    save_path: Where the model is saved.
    save_dir: Where checkpoints go.
    save_interval: How often a checkpoint is saved.
settings:
  colossalchat:
    micro_batch: train_batch_size
    log_prob_micro_batch: experience_batch_size
    gradient_checkpointing: grad_checkpoint
    optimizer_offload: zero_cpu_offload
    response_length: max_seq_len
    learning_rate: lr
    kl_coefficient: kl_coef
    save_every: save_interval
renamed:
  prompt_path: prompt_dataset
  max_epochs: num_update_steps
  update_timesteps: num_collect_steps
