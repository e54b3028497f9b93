# The checks of slime and miles, and faults that their users have reported.
version: 1
rules:
  - id: slime-shape-disagrees
    category: model
    match: {message: '(?P<what>\w+) in hf config (?P<theirs>\S+) is not equal to (?P<flag>\w+) (?P<ours>[^\s,]+)'}
    title: 'The flags say {flag} {ours}, and config.json says {what} {theirs}'
    cause: Megatron builds the model from the flags, so they must describe the checkpoint in --hf-checkpoint.
    keys: [hf_checkpoint]
    fixes:
      - {text: 'Source the file of flags that belongs to this model, or correct {flag} after it'}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/slime/backends/megatron_utils/arguments.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 98, in <module>
      AssertionError: hf_validate_args failed: rope_theta in hf config 5000000 is not equal to rotary_base 1000000, please check the config.

  - id: slime-update-disagrees
    category: batch-split
    match: {message: 'global_batch_size (?P<update>\d+) is not equal to rollout_batch_size'}
    title: global_batch_size {update} disagrees with num_steps_per_rollout
    cause: Each sets the size of an update, so given both they must agree.
    keys: [global_batch_size, num_steps_per_rollout]
    fixes:
      - {text: Give only one of --global-batch-size and --num-steps-per-rollout}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/slime/utils/arguments.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 98, in <module>
      AssertionError: global_batch_size 256 is not equal to rollout_batch_size 16 * n_samples_per_prompt 8 // num_steps_per_rollout 1

  - id: slime-samples-by-update
    category: batch-split
    match:
      - {message: 'Not enough samples \d+ for global_batch_size (?P<update>\d+)'}
      - {message: 'rollouts \(\d+\) < global_batch_size \((?P<update>\d+)\)'}
      - {message: 'is not a multiple of global_batch_size (?P<update>\d+)'}
    title: A step's samples don't fill updates of {update}
    cause: global_batch_size counts samples, of which a step has rollout_batch_size times n_samples_per_prompt.
    keys: [global_batch_size, rollout_batch_size]
    fixes:
      - {text: Make --global-batch-size a divisor of the samples in a step, effect: experiment}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/slime/utils/dp_schedule.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 53, in train
        AssertionError: num_rollouts (64) < global_batch_size (256); need at least one rollout per step.
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 53, in train
        ValueError: Not enough samples 64 for global_batch_size 256

  - id: slime-update-by-gpus
    category: batch-split
    match:
      message: 'global batch size \((?P<update>\d+)\) is not divisible by micro batch size \((?P<micro>\d+)\) times data parallel size \((?P<ranks>\d+)\)'
    title: An update of {update} doesn't split over {ranks} ranks x {micro}
    cause: Megatron checks this when the actor starts, with token batching too.
    keys: [global_batch_size, micro_batch_size]
    fixes:
      - {text: 'Make --global-batch-size a multiple of {ranks} x {micro}', effect: experiment}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/slime/backends/megatron_utils/initialize.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/slime/backends/megatron_utils/initialize.py", line 79, in init
      AssertionError: global batch size (100) is not divisible by micro batch size (1) times data parallel size (8)

  - id: slime-async-colocated
    category: config
    match: {message: Colocation is not supported for async training}
    title: train_async.py can't colocate
    cause: It generates while it trains, so the engines need GPUs of their own.
    keys: [colocate]
    fixes:
      - {text: 'Remove --colocate, and divide the GPUs between --actor-num-gpus-per-node and --rollout-num-gpus'}
      - {text: Launch train.py instead}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/train_async.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train_async.py", line 11, in train
      AssertionError: Colocation is not supported for async training.

  - id: slime-no-weights
    category: checkpoint
    match:
      - {message: 'ref_load (?P<path>\S+) does not exist, please check the path'}
      - {message: 'args\.load=(?P<path>\S+) does not exist or is an empty directory'}
    title: There are no weights at {path}
    cause: Megatron starts from --load if that has a checkpoint, and otherwise from --ref-load.
    keys: [ref_load, load]
    fixes:
      - {text: 'Convert the model with tools/convert_hf_to_torch_dist.py, and give the result to --ref-load'}
      - {text: Check that every node sees the folder}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/slime/backends/megatron_utils/checkpoint.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 98, in <module>
      FileNotFoundError: ref_load /models/policy_torch_dist does not exist, please check the path.

  - id: slime-no-reward
    category: config
    match: {message: 'Rule-based RM (?:type is not specified|for \S+ is not implemented)'}
    title: No reward function is chosen
    cause: '--rm-type is missing, or names none of the built-in rewards.'
    keys: [rm_type]
    fixes:
      - {text: 'Give --rm-type a built-in reward such as math, or --custom-rm-path your own function'}
    sources: [https://github.com/THUDM/slime/blob/v0.3.1/slime/rollout/rm_hub/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/slime/rollout/rm_hub/__init__.py", line 96, in async_rm
      NotImplementedError: Rule-based RM type is not specified.

  - id: slime-overlap-second-step
    category: config
    match: {message: 'When overlap_grad_reduce is True, config\.no_sync_func must be None'}
    title: '--overlap-grad-reduce stops the second step'
    cause: The first step installs a hook that the second one refuses to find.
    keys: [overlap_grad_reduce]
    fixes:
      - {text: 'Remove --overlap-grad-reduce, and --overlap-param-gather with it'}
    sources: [https://github.com/THUDM/slime/issues/1779]
    sample: |
      Traceback (most recent call last):
        File "/srv/slime/backends/megatron_utils/model.py", line 751, in train
      AssertionError: When overlap_grad_reduce is True, config.no_sync_func must be None; a custom no_sync_func is not supported
