# What stops SkyRL before its first step.
version: 1
rules:
  - id: skyrl-invalid-fields
    category: config
    match: {exception: ValueError, message: 'Invalid fields \{(?P<names>[^}]{1,300})\} for (?P<section>\w+)\. Valid fields'}
    title: SkyRL's {section} has no field {names}
    cause: >-
      The key is misspelt, belongs to another release, or is one that only a recipe's own program adds. Since the move
      from Hydra, the engine's keys lie under generator.inference_engine.
    fixes:
      - {text: 'Rename or remove {names}; rltui plan names the key that is meant'}
      - {text: 'If a recipe adds it, start that recipe''s program instead of main_base'}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/config/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/config/config.py", line 90, in validate_dict_keys_against_dataclass
          check()
      ValueError: Invalid fields {'num_inference_engines'} for GeneratorConfig. Valid fields are {'batched', 'max_turns'}.

  - id: skyrl-plus-prefix
    category: config
    match: {exception: ValueError, message: 'prefix for adding new config fields is not supported: (?P<argument>\S+)'}
    title: SkyRL no longer takes + before a key
    cause: Its config is made of dataclasses, which Hydra doesn't read.
    fixes:
      - {text: 'Drop the +. For a key of your own, add a field to a subclass of its config class'}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/config/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/config/config.py", line 90, in from_cli_overrides
          check()
      ValueError: The '+' prefix for adding new config fields is not supported: '+trainer.noise=1'.

  - id: skyrl-engines-not-colocated
    category: config
    match: {message: 'and num_rollout_gpus (?:\(\d+\) )?must be the same when colocating'}
    title: The engines and the policy take different numbers of GPUs
    cause: With colocate_all, the number of engines times the GPUs of each must equal the policy's GPUs.
    keys: [trainer.placement.policy_num_gpus_per_node, trainer.placement.colocate_all]
    fixes:
      - {text: 'Set generator.inference_engine.num_engines (earlier generator.num_inference_engines) so that they do'}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/utils/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/utils/utils.py", line 90, in validate_cfg
          check()
      AssertionError: num_policy_gpus (8) and num_rollout_gpus (1) must be the same when colocating all models

  - id: skyrl-role-not-colocated
    category: config
    match: {message: 'num_policy_gpus and num_(?P<role>ref|critic)_gpus must be the same when colocating'}
    title: The {role} and the policy take different numbers of GPUs
    cause: With colocate_all they share the same GPUs, but each has its own count, with its own default.
    keys: [trainer.placement.policy_num_gpus_per_node]
    fixes:
      - {text: 'Give trainer.placement.{role}_num_gpus_per_node and {role}_num_nodes the policy''s values'}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/trainer.py", line 90, in build_models
          check()
      AssertionError: num_policy_gpus and num_ref_gpus must be the same when colocating policy and ref model

  - id: skyrl-micro-batch-not-divisible
    category: batch-split
    match:
      message: 'normalized \w+_mini_batch_size_per_gpu (?P<dividend>\d+) should be divisible by micro_train_batch_size_per_gpu (?P<divisor>\d+)'
    title: '{dividend} samples a rank don''t divide into passes of {divisor}'
    cause: A rank gets the mini-batch's prompts times n_samples_per_prompt, over the data-parallel size.
    keys: [trainer.micro_train_batch_size_per_gpu, trainer.policy_mini_batch_size]
    fixes:
      - text: Lower trainer.micro_train_batch_size_per_gpu to a divisor of {dividend}
        set: {trainer.micro_train_batch_size_per_gpu: '{dividing}'}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/utils/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/utils/utils.py", line 90, in validate_batch_sizes
          check()
      AssertionError: normalized policy_mini_batch_size_per_gpu 5 should be divisible by micro_train_batch_size_per_gpu 8

  - id: skyrl-mini-batch-not-divisible
    category: batch-split
    match: {message: 'train_batch_size (?P<dividend>\d+) should be divisible by (?P<role>policy|critic)_mini_batch_size (?P<divisor>\d+)'}
    title: '{dividend} prompts don''t divide into updates of {divisor}'
    cause: The mini-batch counts prompts, not samples, and must divide trainer.train_batch_size.
    keys: [trainer.train_batch_size]
    fixes:
      - {text: 'Make trainer.{role}_mini_batch_size a divisor of {dividend}', effect: experiment}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/utils/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/utils/utils.py", line 90, in validate_batch_sizes
          check()
      AssertionError: train_batch_size 100 should be divisible by policy_mini_batch_size 64

  - id: skyrl-too-few-prompts-left
    category: data
    match: {message: 'dataset should be at ?least as large as train_batch_size (?P<wanted>\d+), got size (?P<rows>\d+)'}
    title: The data has {rows} prompts, and a step takes {wanted}
    cause: Prompts longer than trainer.max_prompt_length are dropped before they are counted.
    keys: [trainer.max_prompt_length, trainer.train_batch_size]
    fixes:
      - {text: 'If the files hold more rows, raise trainer.max_prompt_length', effect: experiment}
      - {text: 'Lower trainer.train_batch_size to {rows} or fewer', effect: experiment}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/entrypoints/main_base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/entrypoints/main_base.py", line 90, in get_train_dataset
          check()
      AssertionError: dataset should be at least as large as `train_batch_size` 1024, got size 12

  - id: skyrl-placement-timeout
    category: cluster
    match: {message: 'Failed to create placement group with \d+ bundles \(requiring (?P<gpus>[\d.]+) GPUs, (?P<cpus>[\d.]+) CPUs total\)'}
    title: Ray had no {gpus} GPUs and {cpus} CPUs free
    cause: Without colocate_all, the engines and each model take GPUs of their own, and these add up.
    keys: [trainer.placement.colocate_all, trainer.placement.policy_num_gpus_per_node]
    fixes:
      - {text: Compare what the job asks for with what is free, command: ray status}
      - {text: 'If nodes are still joining, wait longer', env: {SKYRL_RAY_PG_TIMEOUT_IN_S: '600'}}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/utils/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/utils/utils.py", line 90, in get_ray_pg_ready_with_timeout
          check()
      RuntimeError: Failed to create placement group with 8 bundles (requiring 8.0 GPUs, 8.0 CPUs total) in 180 seconds.

  - id: skyrl-no-wandb-key
    category: config
    match: {message: 'WANDB_API_KEY is required for wandb logger'}
    title: WANDB_API_KEY isn't set
    cause: wandb is SkyRL's default logger. It asks for the variable itself, so a saved login isn't enough.
    keys: [trainer.logger]
    fixes:
      - {text: Export WANDB_API_KEY}
      - {text: Print the metrics instead, set: {trainer.logger: console}}
    sources: [https://github.com/NovaSky-AI/SkyRL/blob/skyrl-v0.3.0/skyrl/train/utils/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/SkyRL/skyrl/train/utils/utils.py", line 90, in validate_generator_cfg
          check()
      AssertionError: `WANDB_API_KEY` is required for `wandb` logger
