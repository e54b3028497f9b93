# What ms-swift refuses, in each release's wording.
version: 1
rules:
  - id: swift-unknown-argument
    category: config
    match:
      - {exception: ValueError, message: 'remaining_argv: \[''--(?P<key>[\w-]+)'}
    title: ms-swift has no option {key}
    cause: >-
      It is misspelt, or belongs to another release: train_type became tuner_type in 4.0. The message lists any others.
    fixes:
      - {text: 'Remove {key}', unset: ['{key}'], effect: experiment}
      - {text: Open the launch in rltui plan to see what this release calls it}
    sources: [https://github.com/modelscope/ms-swift/issues/6184]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/pipelines/base.py", line 36, in _parse_args
      ValueError: remaining_argv: ['--num_infer_workers', '4']

  - id: swift-batch-not-whole-groups
    category: batch-split
    match:
      - message: generation_batch_size \((?P<dividend>\d+)\) must be evenly divisible by num_generations \((?P<divisor>\d+)\)
    title: '{dividend} samples don''t split into groups of {divisor}'
    cause: >-
      A step generates NPROC_PER_NODE times NNODES times per_device_train_batch_size times steps_per_generation samples.
      The last defaults to gradient_accumulation_steps.
    keys: [num_generations, per_device_train_batch_size]
    fixes:
      - {text: Lower num_generations to a divisor, set: {num_generations: '{dividing}'}, effect: experiment}
      - {text: 'Or change gradient_accumulation_steps so that the product is a multiple of {divisor}'}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/rlhf_trainers/args_mixin.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/rlhf_trainers/args_mixin.py", line 229, in _init_generation_batch_params
      ValueError: generation_batch_size (12) must be evenly divisible by num_generations (8). Valid values: [2, 3, 4, 6, 12].

  - id: swift-prompts-not-whole-ranks
    category: batch-split
    match:
      - message: num_rollout_prompt \((?P<dividend>\d+)\) = .* must be divisible by dp_size \((?P<divisor>\d+)\)
      - message: Per-device rollout prompt count \((?P<dividend>\d+)\) = .* must be divisible by micro_batch_size \((?P<divisor>\d+)\)
    title: '{dividend} prompts don''t divide by {divisor}'
    cause: >-
      On Megatron, a step has global_batch_size times steps_per_generation samples. Their prompts, which are
      num_generations times fewer, must fill whole micro-batches on every data-parallel rank.
    keys: [global_batch_size, steps_per_generation, micro_batch_size]
    fixes:
      - {text: 'Raise steps_per_generation or global_batch_size until the prompts are a multiple of {divisor}'}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/megatron/arguments/megatron_args.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/swift/megatron/arguments/megatron_args.py", line 312, in validate_batch_dp_alignment
        ValueError: num_rollout_prompt (2) = generation_batch_size (16) // num_generations (8) must be divisible by dp_size (8).
      - |
        Traceback (most recent call last):
          File "/srv/swift/megatron/arguments/megatron_args.py", line 322, in validate_batch_dp_alignment
        ValueError: Per-device rollout prompt count (1) = (generation_batch_size (64) // num_generations (8)) // dp_size (8) must be divisible by micro_batch_size (2).

  - id: swift-vllm-mode-missing
    category: config
    match:
      - message: vllm_mode is required when use_vllm is true
    title: use_vllm needs a vllm_mode
    cause: From 3.11.1 it has no default.
    keys: [vllm_mode]
    fixes:
      - {text: Run vLLM on the training GPUs, set: {vllm_mode: colocate}}
      - {text: Use a `swift rollout` server, set: {vllm_mode: server}}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/arguments/rlhf_args.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/arguments/rlhf_args.py", line 440, in _init_rollout
      ValueError: vllm_mode is required when use_vllm is true

  - id: swift-server-unreachable
    category: config
    match:
      - message: Servers not reachable after (?P<seconds>[\d.]+)s
    title: The rollout server didn't answer in {seconds} s
    cause: >-
      In server mode the trainer waits for a `swift rollout` that you start. It isn't running, is still loading, or
      listens on another address.
    keys: [vllm_server_host, vllm_server_port]
    fixes:
      - {text: Start `swift rollout` on its own GPUs and read the port from its log}
      - {text: Wait longer for it, set: {vllm_server_timeout: 900}}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/rlhf_trainers/vllm_client.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/rlhf_trainers/vllm_client.py", line 109, in check_server
      ConnectionError: Servers not reachable after 240.0s: ['http://127.0.0.1:8000']

  - id: swift-reward-unknown
    category: config
    match:
      - message: reward_function (?P<name>\S+) is not implemented in swift
    title: No reward function is called {name}
    cause: A reward of your own must be added to `orms`, under that name, by a file that external_plugins names.
    keys: [reward_funcs, external_plugins]
    fixes:
      - {text: 'Pass the file that registers {name} with --external_plugins, or correct the name'}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/rlhf_trainers/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/rlhf_trainers/grpo_trainer.py", line 2211, in _prepare_rewards
      ValueError: reward_function unit_tests is not implemented in swift.rewards

  - id: swift-type-ambiguous
    category: model
    match:
      - message: Failed to automatically match `(?P<what>model|template)_type`
    title: ms-swift can't tell the {what} type
    cause: It goes by the model's name and architecture, and a renamed folder may fit several types or none.
    fixes:
      - {text: 'Name it with --model_type or --template; the message lists the candidates'}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/model/model_meta.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/model/model_meta.py", line 227, in _get_model_info
      ValueError: Failed to automatically match `model_type` for `/ckpt/step-90`. Multiple possible types found: ['qwen2', 'qwen2_gte']. Please specify `model_type` manually.

  - id: swift-rows-unusable
    category: data
    match:
      - message: Failed to retrieve the dataset\. You can avoid this issue by increasing `max_length`
    title: Several rows in a row couldn't be encoded
    cause: They are longer than max_length, or broken. The warnings above this error give each row's reason.
    keys: [max_length, truncation_strategy]
    fixes:
      - {text: Double max_length, set: {max_length: '{double}'}, effect: experiment}
    sources: [https://github.com/modelscope/ms-swift/blob/v4.5.2/swift/dataset/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/swift/dataset/utils.py", line 108, in __getitem__
      ValueError: Failed to retrieve the dataset. You can avoid this issue by increasing `max_length` or modifying the `truncation_strategy`.
