# Batch sizes and GPU counts that don't divide.
version: 1
rules:
  - id: easyr1-uneven-chunk
    category: batch-split
    keys: [data.rollout_batch_size, trainer.n_gpus_per_node]
    match: {message: 'only support equal chunk\. Got size of DataProto (?P<dividend>\d+) and chunk (?P<divisor>\d+)', frame: _split_args_kwargs_data_proto}
    title: A batch of {dividend} can't be split evenly over {divisor} GPUs
    cause: EasyR1 sends each GPU an equal part of the prompts, before it repeats them for their responses.
    fixes:
      - {text: 'Make data.rollout_batch_size, and any data.mini_rollout_batch_size, a multiple of {divisor}'}
      - {text: 'Or choose a trainer.n_gpus_per_node that divides {dividend}'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/single_controller/base/decorator.py, https://github.com/hiyouga/EasyR1/issues/44]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/single_controller/base/decorator.py", line 120, in _split_args_kwargs_data_proto
      AssertionError: only support equal chunk. Got size of DataProto 100 and chunk 8.

  - id: easyr1-uneven-split
    category: batch-split
    match:
      - {message: 'only support equal split\. Got size of DataProto (?P<dividend>\d+) and split (?P<divisor>\d+)'}
      - {message: 'only support equal chunk\. Got size of DataProto (?P<dividend>\d+) and chunk \d+', frame: 'verl/protocol.py in split'}
    title: A GPU's {dividend} samples can't be cut into equal batches
    cause: Each GPU cuts its own samples for log-probs and for updates, and the checks at start-up don't cover that.
    fixes:
      - {text: 'If it failed in log-probs, make {@log_prob_micro_batch} divide {dividend}'}
      - {text: 'In an update, make worker.actor.global_batch_size x {@samples_per_prompt} a multiple of the GPUs'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/protocol.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/protocol.py", line 120, in split
      AssertionError: only support equal split. Got size of DataProto 20 and split 8.

  - id: easyr1-partial-update
    category: batch-split
    keys: [worker.actor.global_batch_size, data.rollout_batch_size]
    match: {message: 'Rollout batch size must be divisible by (?P<role>actor|critic) global batch size'}
    title: The step's prompts don't make whole {role} updates
    cause: global_batch_size counts prompts, and must divide data.rollout_batch_size.
    fixes:
      - {text: 'Set worker.{role}.global_batch_size to a divisor of data.rollout_batch_size', effect: experiment}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/ray_trainer.py", line 120, in __init__
      ValueError: Rollout batch size must be divisible by actor global batch size.

  - id: easyr1-experience-batch-not-a-divisor
    category: batch-split
    keys: [worker.actor.micro_batch_size_per_device_for_experience]
    match: {message: 'must be divisible by (?P<role>actor|critic) micro batch size for experience'}
    title: The step's samples don't make whole log-prob batches
    cause: micro_batch_size_per_device_for_experience must divide data.rollout_batch_size x worker.rollout.n.
    fixes:
      - {text: 'Lower worker.{role}.micro_batch_size_per_device_for_experience to a divisor of that'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/ray_trainer.py", line 120, in __init__
      ValueError: Rollout batch size * rollout.n must be divisible by actor micro batch size for experience.

  - id: easyr1-micro-batch-not-a-divisor
    category: batch-split
    keys: [worker.actor.micro_batch_size_per_device_for_update]
    match: {message: '(?P<role>actor|critic) global batch size per device must be divisible by the micro batch size'}
    title: A GPU's part of an update doesn't make whole micro-batches
    cause: That part is global_batch_size x rollout.n x ulysses_size over the GPUs.
    fixes:
      - {text: 'Set worker.{role}.micro_batch_size_per_device_for_update to a divisor of it, such as 1'}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/fsdp_workers.py", line 120, in _init_dist_mesh
      ValueError: actor global batch size per device must be divisible by the micro batch size.

  - id: easyr1-update-below-gpus
    category: batch-split
    keys: [worker.actor.global_batch_size]
    match: {message: '(?P<role>actor|critic) global batch size \* ulysses size must be larger than num gpus'}
    title: An update has fewer samples than there are GPUs
    cause: Each GPU needs at least one of the global_batch_size x rollout.n samples.
    fixes:
      - {text: 'Raise worker.{role}.global_batch_size or {@samples_per_prompt}, or use fewer GPUs', effect: experiment}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/fsdp_workers.py", line 120, in _init_dist_mesh
      ValueError: actor global batch size * ulysses size must be larger than num gpus.

  - id: easyr1-engine-not-a-divisor
    category: config
    match: {message: 'rollout world size:? (?P<dividend>\d+) is not divisible by tp size:? (?P<divisor>\d+)'}
    title: '{dividend} GPUs can''t form engines of {divisor}'
    cause: worker.rollout.tensor_parallel_size must divide the GPUs, and is 2 unless you set it.
    fixes:
      - {text: 'Lower {@engine_parallel}', set: {'@engine_parallel': '{dividing}'}}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/workers/fsdp_workers.py", line 120, in _build_rollout
      ValueError: rollout world size 3 is not divisible by tp size 2.

  - id: easyr1-too-few-gpus
    category: cluster
    keys: [trainer.n_gpus_per_node, trainer.nnodes]
    match: {message: 'Total available GPUs (?P<have>\d+)(?:\.\d+)? is less than total desired GPUs (?P<want>\d+)'}
    title: The job wants {want} GPUs, and Ray has {have} free
    cause: It asks for trainer.n_gpus_per_node x trainer.nnodes. Another job on the same Ray may hold the rest.
    fixes:
      - {text: Make trainer.n_gpus_per_node and trainer.nnodes match the GPUs that you have}
      - {text: 'See what Ray has, and check CUDA_VISIBLE_DEVICES', command: ray status}
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/EasyR1/verl/trainer/ray_trainer.py", line 120, in _check_resource_available
      ValueError: Total available GPUs 4.0 is less than total desired GPUs 8.
