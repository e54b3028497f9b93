version: 1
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
