version: 1
rules:
  - id: verl-update-skipped
    category: numerics
    role: warning
    match: {line: 'grad_norm is not finite'}
    title: verl skipped an update whose gradient wasn't finite
    cause: A few do no harm. If it happens on every step, the run learns nothing.
    fixes:
      - text: >-
          If it began at step 1, check that ppo_micro_batch_size_per_gpu is no larger than a GPU's share of
          ppo_mini_batch_size: the loss is divided by their quotient
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/actor/dp_actor.py]
    sample: |
      (WorkerDict pid=311) WARN: rank 0 grad_norm is not finite: nan
