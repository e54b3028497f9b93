# Settings, data and checkpoints that EasyR1 refuses.
version: 1
rules:
  - id: easyr1-key-unknown
    category: config
    match: {message: 'Key ''(?P<key>[\w+~-]+)'' not in ''(?P<section>\w+Config)''', frame: verl/trainer/main.py}
    title: EasyR1's {section} has no key {key}
    cause: >-
      OmegaConf refuses any key that the dataclasses don't declare, and takes no + before a key. A config or script
      from another release, or from verl, often has one.
    fixes:
      - {text: 'Correct or remove the key after full_key in the message; rltui plan names the one that was meant'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/main.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/main.py", line 120, in main
      omegaconf.errors.ConfigKeyError: Key 'total_episodes' not in 'TrainerConfig'

  - id: easyr1-offload-accumulates
    category: config
    keys: [worker.actor.fsdp.enable_cpu_offload]
    match: {message: '(?P<role>actor|critic) cannot use FSDP''s CPU offload when gradient accumulation'}
    title: FSDP's CPU offload can't accumulate gradients
    cause: With fsdp.enable_cpu_offload, each GPU must take its whole part of an update in one pass.
    fixes:
      - {text: 'Turn off worker.{role}.fsdp.enable_cpu_offload, and use offload.offload_params and offload_optimizer'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/fsdp_workers.py", line 120, in _init_dist_mesh
      ValueError: actor cannot use FSDP's CPU offload when gradient accumulation is enabled.

  - id: easyr1-one-response
    category: config
    match:
      - {message: 'GRPO and RLOO algorithm need'}
      - {message: '(?:GRPO|RLOO) needs rollout\.n > 1'}
    title: The estimator needs several responses to a prompt
    cause: It scores each response against the others for the same prompt, and worker.rollout.n is 1.
    fixes:
      - {text: 'Raise {@samples_per_prompt}', set: {'@samples_per_prompt': 8}, effect: experiment}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/ray_trainer.py", line 120, in __init__
      ValueError: GRPO and RLOO algorithm need `config.worker.rollout.n > 1`.

  - id: easyr1-batched-tokens
    category: sequence-length
    keys: [worker.rollout.max_num_batched_tokens]
    match: {message: 'max_num_batched_tokens should be greater than prompt_length'}
    title: An engine step can't hold a prompt and its response
    cause: worker.rollout.max_num_batched_tokens is 8,192 unless you set it, and doesn't follow the lengths.
    fixes:
      - {text: 'Raise worker.rollout.max_num_batched_tokens to {@prompt_length} + {@response_length}'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/rollout/vllm_rollout_spmd.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/rollout/vllm_rollout_spmd.py", line 120, in __init__
      ValueError: max_num_batched_tokens should be greater than prompt_length + response_length.

  - id: easyr1-model-not-packed
    category: model
    match: {message: 'Model architecture (?P<model>\S+) is not supported yet'}
    title: padding_free doesn't support {model}
    cause: EasyR1 packs sequences only for the model types that it lists.
    fixes:
      - {text: Train with padding, set: {worker.actor.padding_free: false}}
      - {text: 'Update EasyR1, which may list it by now', confirmed: false}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/models/monkey_patch.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/models/monkey_patch.py", line 120, in apply_ulysses_patch
      NotImplementedError: Model architecture glm4 is not supported yet.

  - id: easyr1-transformers-too-old
    category: dependency
    match: {message: 'Only support transformers >= (?P<version>[\d.]*\d)'}
    title: This EasyR1 needs transformers {version} or later
    cause: Its attention patches are written for that release.
    fixes:
      - {text: 'Install the transformers that EasyR1''s requirements.txt names, at least {version}'}
    sources: [https://github.com/hiyouga/EasyR1/blob/main/verl/models/monkey_patch.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/models/monkey_patch.py", line 120, in apply_ulysses_patch
      RuntimeError: Only support transformers >= 4.54.0.

  - id: easyr1-reward-missing
    category: config
    keys: [worker.reward.reward_function]
    match: {message: '(?:Reward|Score) function is not provided'}
    title: EasyR1 has no reward function
    cause: >-
      A path that doesn't exist is dropped with one line of output, as if it were unset. It counts from the folder
      where the job starts.
    fixes:
      - {text: 'Set worker.reward.reward_function to FILE:NAME, with a path that exists from there'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/reward/function.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/reward/function.py", line 120, in __init__
      ValueError: Reward function is not provided.

  - id: easyr1-reward-name-missing
    category: config
    keys: [worker.reward.reward_function]
    match: {message: 'does not have function (?P<name>\w+)', frame: verl/workers/reward/}
    title: The reward file has no function {name}
    cause: Without :NAME after the file's path, EasyR1 looks for main.
    fixes:
      - {text: 'End worker.reward.reward_function with the function''s name, as in math.py:compute_score'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/reward/function.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/reward/function.py", line 120, in __init__
      AttributeError: Module <module 'custom_reward_fn' from '/srv/score.py'> does not have function main.

  - id: easyr1-column-missing
    category: data
    keys: [data.prompt_key, data.answer_key]
    match: {message: '^KeyError: ''(?P<column>[\w -]+)''', frame: verl/utils/dataset.py}
    title: The data has no column {column}
    cause: EasyR1 reads the columns that data.prompt_key and data.answer_key name from every row.
    fixes:
      - {text: Set data.prompt_key and data.answer_key to your columns' names}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/utils/dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/utils/dataset.py", line 120, in _build_messages
      KeyError: 'problem'

  - id: easyr1-no-batches
    category: data
    keys: [data.rollout_batch_size]
    match: {exception: AssertionError, frame: [verl/trainer/, 'len(train_dataloader) >= 1']}
    title: The training set doesn't fill one batch
    cause: A partial batch is left out, and prompts over data.max_prompt_length were dropped first.
    fixes:
      - {text: 'Lower data.rollout_batch_size, or raise {@prompt_length}', effect: experiment}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/data_loader.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/data_loader.py", line 120, in create_dataloader
          assert len(train_dataloader) >= 1
      AssertionError

  - id: easyr1-filtered-out
    category: data
    match:
      - {message: 'No sample is kept after filtering'}
      - {message: 'max_try_make_batch=\d+\. Generated too many'}
    title: Online filtering left too few prompts for a step
    cause: >-
      It keeps a prompt only if its mean reward lies between algorithm.filter_low and filter_high. Nearly all are too
      easy or too hard, or the reward has another range.
    fixes:
      - {text: 'Check that algorithm.filter_key names a reward between 0 and 1, and that the reward function works'}
      - {text: Turn filtering off, set: {algorithm.online_filtering: false}, effect: experiment}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/ray_trainer.py", line 120, in _make_batch_data
      RuntimeError: No sample is kept after filtering. Please check your data.

  - id: easyr1-resume-path
    category: checkpoint
    keys: [trainer.load_checkpoint_path]
    match: {message: 'load_checkpoint_path` should end with'}
    title: load_checkpoint_path isn't a global_step_N folder
    cause: EasyR1 reads the step from the folder's name.
    fixes:
      - {text: 'Point trainer.load_checkpoint_path at the global_step_N folder, not at its parent or at actor in it'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/ray_trainer.py", line 120, in _load_checkpoint
      ValueError: `load_checkpoint_path` should end with `global_step_*`.

  - id: easyr1-resume-shard-missing
    category: checkpoint
    match: {message: 'No such file or directory: ''[^'']{0,400}_world_size_(?P<gpus>\d+)_rank_\d+\.pt'}
    title: The checkpoint lacks a file for {gpus} GPUs
    cause: It was saved on another number of GPUs, or with trainer.save_model_only, or to another node's disk.
    fixes:
      - {text: 'Resume on as many GPUs as saved it, from a folder that every node sees'}
      - {text: 'Or merge it with scripts/model_merger.py, and start a new run from those weights', effect: experiment}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/utils/checkpoint/fsdp_checkpoint_manager.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/utils/checkpoint/fsdp_checkpoint_manager.py", line 120, in load_checkpoint
      FileNotFoundError: [Errno 2] No such file or directory: '/srv/run/global_step_5/actor/model_world_size_4_rank_0.pt'

  - id: easyr1-update-skipped
    category: numerics
    role: warning
    match: {line: 'Gradient norm is not finite'}
    title: An update was skipped, as its gradients weren't finite
    cause: One skip does no harm. If they go on, the policy has stopped learning.
    fixes:
      - {text: 'Lower {@learning_rate}', set: {'@learning_rate': '{half}'}, effect: experiment, confirmed: false}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/actor/dp_actor.py]
    sample: |
      (Runner pid=400) Start generating batch...
      (WorkerDict pid=411) Gradient norm is not finite. Skip update.

  - id: easyr1-omegaconf-too-new
    category: dependency
    match: {message: 'TupleConfig length \d+ does not match type hint length 1'}
    title: EasyR1's config doesn't load with this OmegaConf
    cause: From 2.4 it takes trainer.logger's type, Tuple[str], for exactly one name.
    fixes:
      - {text: Install OmegaConf 2.3, command: "pip install 'omegaconf<2.4'"}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/main.py", line 100, in main
      omegaconf.errors.ValidationError: TupleConfig length 2 does not match type hint length 1
