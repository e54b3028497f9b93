# Batch sizes that TRL refuses, in each release's wording.
version: 1
rules:
  - id: trl-batch-not-whole-groups
    category: batch-split
    match:
      - message: (?:global|effective) train batch size \((?P<batch>[\d x]+)\) must be evenly divisible by the number of generations per prompt \((?P<divisor>\d+)\)(?:[^\[]*\[(?:\d+, )*(?P<valid>\d+)\])?
    title: A batch of {batch} doesn't split into groups of {divisor}
    cause: >-
      The batch counts completions and must hold whole groups. It is processes times per_device_train_batch_size, and
      from TRL 0.17 times the steps per generation. A GPU kept for vLLM isn't a process.
    keys: [num_generations, per_device_train_batch_size]
    fixes:
      - text: Set per_device_train_batch_size to {divisor}, if memory allows
        set: {per_device_train_batch_size: '{divisor}'}
        effect: experiment
      - {text: 'Set num_generations to {valid}', set: {num_generations: '{valid}'}, effect: experiment}
      - {text: 'Or change --num_processes so that the product is a multiple of {divisor}'}
    sources:
      - https://github.com/huggingface/trl/blob/v0.15.2/trl/trainer/grpo_trainer.py
      - https://github.com/huggingface/trl/blob/v0.18.2/trl/trainer/grpo_config.py
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 26, in main
        ValueError: The global train batch size (3 x 2) must be evenly divisible by the number of generations per prompt (4). Given the current train batch size, the valid values for the number of generations are: [2, 3, 6].
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 36, in main
        ValueError: The effective train batch size (1 x 1 x 1) must be evenly divisible by the number of generations per prompt (8). Given the current effective train batch size, the valid values for the number of generations are: [].

  - id: trl-generation-batch-not-whole-groups
    category: batch-split
    match:
      - message: generation_batch_size \((?P<dividend>\d+)\) must be divisible by num_generations \((?P<divisor>\d+)\)
    title: '{dividend} completions don''t split into groups of {divisor}'
    cause: >-
      The generation batch is processes times per_device_train_batch_size times steps_per_generation, which defaults to
      gradient_accumulation_steps. It must hold whole groups.
    keys: [num_generations, per_device_train_batch_size]
    fixes:
      - text: Set gradient_accumulation_steps to {divisor}
        set: {gradient_accumulation_steps: '{divisor}'}
        effect: experiment
      - {text: 'Or set num_generations to a divisor of {dividend}', effect: experiment}
    sources: [https://github.com/huggingface/trl/blob/v0.21.0/trl/trainer/grpo_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 30, in main
      ValueError: generation_batch_size (12) must be divisible by num_generations (8).

  - id: trl-eval-batch-not-whole-groups
    category: batch-split
    match:
      - message: eval batch size \((?P<batch>[\d x*]+)\) must be (?:evenly )?divisible by [a-z_\s]+\((?P<divisor>\d+)\)
    title: An evaluation batch of {batch} doesn't split into groups of {divisor}
    cause: Processes times per_device_eval_batch_size must hold whole groups too.
    fixes:
      - {text: 'Set per_device_eval_batch_size to {divisor}', set: {per_device_eval_batch_size: '{divisor}'}}
      - {text: Turn evaluation off, set: {eval_strategy: 'no'}}
    sources: [https://github.com/huggingface/trl/blob/v0.24.0/trl/trainer/grpo_config.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 38, in main
        ValueError: The global eval batch size (2 * 3) must be divisible by num_generations (4).
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 68, in main
        ValueError: The global eval batch size (2 * 3) must be divisible by the number of generations used for evaluation (4).

  - id: trl-generation-batch-not-whole-steps
    category: batch-split
    match:
      - message: generation_batch_size \((?P<dividend>\d+)\) must be divisible by the global batch size \((?P<divisor>\d+)\)
    title: '{dividend} completions don''t split into steps of {divisor}'
    cause: Each step takes processes times per_device_train_batch_size completions from the generation batch.
    fixes:
      - text: Remove generation_batch_size, so that TRL works it out
        unset: [generation_batch_size]
        effect: experiment
    sources: [https://github.com/huggingface/trl/blob/v0.24.0/trl/trainer/grpo_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 37, in main
      ValueError: generation_batch_size (40) must be divisible by the global batch size (16).

  - id: trl-generation-batch-set-twice
    category: config
    match:
      - {message: '''steps_per_generation'' can not be both configured'}
    title: generation_batch_size and steps_per_generation are both set
    cause: Each follows from the other. A config that is copied or rebuilt after TRL filled them in has both too.
    fixes:
      - {text: Remove steps_per_generation, unset: [steps_per_generation]}
    sources: [https://github.com/huggingface/trl/blob/v0.24.0/trl/trainer/grpo_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 56, in main
      ValueError: 'generation_batch_size' and 'steps_per_generation' can not be both configured at the same time

  - id: trl-one-generation
    category: batch-split
    match:
      - {message: requires at least 2 generations per prompt}
    title: num_generations is below 2
    cause: An advantage compares a completion with the others for its prompt.
    fixes:
      - {text: Set num_generations to 2 or more, set: {num_generations: 2}, effect: experiment}
    sources: [https://github.com/huggingface/trl/blob/v0.24.0/trl/trainer/grpo_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 25, in main
      ValueError: GRPO requires at least 2 generations per prompt to calculate the advantages. You provided 1, which is less than the minimum required.

  - id: trl-nan-weights-in-generate
    category: numerics
    match:
      - {message: probability tensor contains either, frame: transformers/generation/}
    title: The model gave NaN while sampling
    cause: >-
      Its weights or logits aren't finite. With num_generations at 1, early GRPO releases divide by the deviation of a
      single reward and ruin the weights in one step. fp16 overflow does it too.
    fixes:
      - {text: 'If num_generations is 1, raise it to 2 or more', effect: experiment}
      - {text: Train in bf16, set: {bf16: true, fp16: false}}
      - {text: Lower learning_rate, set: {learning_rate: '{half}'}, effect: experiment, confirmed: false}
    sources: [https://github.com/huggingface/trl/blob/v0.14.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/transformers/generation/utils.py", line 26, in _sample
      RuntimeError: probability tensor contains either `inf`, `nan` or element < 0

  - id: trl-inexact-division
    category: batch-split
    match:
      - {message: 'must be a multiple of `?(?P<key>\w+)`?, inexact division: (?P<dividend>\d+) / (?P<divisor>\d+)'}
    title: A batch of {dividend} isn't a multiple of {key} ({divisor})
    cause: PPO and the older RLOO split per_device_train_batch_size times gradient_accumulation_steps evenly.
    keys: ['{key}']
    fixes:
      - text: Set gradient_accumulation_steps to {divisor}
        set: {gradient_accumulation_steps: '{divisor}'}
        effect: experiment
    sources: [https://github.com/huggingface/trl/blob/v0.17.0/trl/trainer/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 40, in main
      ValueError: `local_batch_size` must be a multiple of rloo_k, inexact division: 6 / 4 = 1.5

  - id: trl-whitening-batch
    category: batch-split
    match:
      - {message: 'Per-rank minibatch size (?P<size>\d+) is insufficient for whitening'}
    title: A mini-batch of {size} is too small to whiten rewards
    cause: whiten_rewards needs at least 8 samples on each GPU.
    fixes:
      - {text: Turn off whiten_rewards, set: {whiten_rewards: false}, effect: experiment}
    sources: [https://github.com/huggingface/trl/blob/v0.14.0/trl/trainer/ppo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 21, in main
      AssertionError: Per-rank minibatch size 4 is insufficient for whitening

  - id: trl-ppo-short-batch
    category: batch-split
    match:
      - {message: 'Batch size \((?P<size>\d+)\) does not match number of examples - but got (?P<got>\d+)'}
    title: PPOTrainer.step got {got} examples, not {size}
    cause: Queries, responses and scores must each have batch_size items. The last batch of an epoch is often short.
    fixes:
      - {text: Build the dataloader with drop_last=True and the batch_size of PPOConfig}
    sources: [https://github.com/huggingface/trl/blob/v0.11.4/trl/trainer/ppo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 36, in main
      ValueError: Batch size (16) does not match number of examples - but got 5 for: queries
