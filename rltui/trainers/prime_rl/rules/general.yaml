# prime-rl's own fixes for the general rules.
version: 1
fixes:
  cuda-oom:
    - {text: 'Give the trainer more GPUs with deployment.num_train_gpus', after: 0}
    - {text: 'Lower seq_len, which cuts long rollouts', set: {seq_len: '{half}'}, effect: experiment, after: 1}
