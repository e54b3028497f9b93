# AReaL's own checks, its packing and its workers.
version: 1
rules:
  - id: areal-sequence-over-budget
    category: sequence-length
    match:
      - {message: 'is larger than capacity \d+'}
    title: A sequence is longer than one pass may be
    cause: AReaL never splits a sequence, so the token budget must hold the longest prompt with all its responses.
    keys: [actor.mb_spec.max_tokens_per_mb, gconfig.max_new_tokens]
    fixes:
      - {text: "Raise max_tokens_per_mb of the actor, ref and critic above the longest sequence, or generate less"}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/utils/seqpack.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/utils/seqpack.py", line 120, in ffd_allocate
      RuntimeError: Values [ 812 5230  977] is larger than capacity 4096

  - id: areal-too-few-samples
    category: batch-split
    match:
      - {message: 'Number of values \d+ is smaller than min_groups \d+'}
    title: A rank has fewer samples than updates or passes
    cause: Each update needs a sample on every rank, and a Megatron pipeline needs two for each stage.
    keys: [actor.ppo_n_minibatches, train_dataset.batch_size]
    fixes:
      - {text: "Lower actor.ppo_n_minibatches, or raise train_dataset.batch_size"}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/utils/seqpack.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/utils/seqpack.py", line 120, in ffd_allocate
      RuntimeError: Number of values 2 is smaller than min_groups 4

  - id: areal-prompts-not-divisible
    category: batch-split
    match:
      - {message: 'The length of nums must be divisible by K'}
      - {message: 'batch size\(\d+\) must be divisible by world_size\(\d+\)'}
      - {message: 'Number of items \(\d+\) must be >= K'}
    title: The prompts don't divide among the data-parallel ranks
    cause: Each rank takes the same number of prompts, with all their samples.
    keys: [train_dataset.batch_size, actor.backend]
    fixes:
      - {text: Make train_dataset.batch_size a multiple of the d in the actor's placement}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/utils/seqpack.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/utils/seqpack.py", line 120, in balanced_greedy_partition
      ValueError: The length of nums must be divisible by K.

  - id: areal-no-scheduler
    category: config
    match:
      - {message: 'Unknown scheduler type: \w+'}
    title: No scheduler is chosen
    cause: A script that is started directly starts its own workers, and must be told how.
    keys: [scheduler.type]
    fixes:
      - {text: "Add scheduler.type=local, or ray or slurm on a cluster"}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/trainer/rl_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/trainer/rl_trainer.py", line 120, in _init_scheduler
      NotImplementedError: Unknown scheduler type: None

  - id: areal-placement-refused
    category: config
    match:
      - {message: 'Backend must be explicitly specified'}
      - {message: 'FSDP backend only supports data/tensor/context parallelism'}
      - {message: 'accepts a single component spec'}
      - {message: 'World size for expert modules and attention modules must be identical'}
    title: AReaL refuses a placement string
    cause: Each role takes one back end with its sizes, such as fsdp:d4. Only Megatron and Archon take p and e.
    keys: [actor.backend, rollout.backend]
    fixes:
      - {text: "Open the launch in rltui plan, which names the string at fault"}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/api/alloc_mode.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/api/alloc_mode.py", line 120, in parse
      areal.api.alloc_mode.AllocationValidationError: Backend must be explicitly specified. Got bare parallelism dimensions

  - id: areal-colocated-size-differs
    category: config
    match:
      - {message: 'Colocated role must have same replica count as target'}
    title: A colocated role has another number of workers than its target
    cause: It needs one worker beside each of the target's.
    keys: [ref.backend, actor.backend]
    fixes:
      - {text: "Give the role as many GPUs as its target, as with ref.backend=${actor.backend}"}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/infra/scheduler/local.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/infra/scheduler/local.py", line 120, in create_workers
      areal.infra.scheduler.exceptions.WorkerCreationError: Colocated role must have same replica count as target (2 != 4)

  - id: areal-pool-too-large
    category: cluster
    match:
      - {message: 'Failed to allocate GPU resources: Requested \d+ GPUs'}
    title: One worker asks for more GPUs than are visible
    cause: An engine replica takes t x p GPUs.
    keys: [rollout.backend]
    fixes:
      - {text: "Lower t or p in rollout.backend, or widen CUDA_VISIBLE_DEVICES"}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/infra/scheduler/local.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/infra/scheduler/local.py", line 120, in _allocate_gpus
      areal.infra.scheduler.exceptions.GPUAllocationError: Failed to allocate GPU resources: Requested 4 GPUs but only 2 available

  - id: areal-offload-off
    category: config
    match:
      - {message: 'enable_offload must be True when colocation'}
    title: Roles can't leave the GPU while enable_offload is off
    cause: Sharing GPUs with the rollout, and any role's offload, depend on it.
    keys: [enable_offload]
    fixes:
      - {text: Set enable_offload=true}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/trainer/rl_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/trainer/rl_trainer.py", line 120, in _validate_cfg
      ValueError: enable_offload must be True when colocation scheduling or train-engine offload is enabled.

  - id: areal-worker-died
    category: cluster
    role: follow-on
    match:
      - {message: 'Worker ''[\w/-]+'' failed with exit code -?\d+'}
      - {message: 'Inference server process \(pid=\d+\) exited with'}
      - {message: 'Inference server at \S+ failed to become healthy'}
    title: One of AReaL's workers or engines ended or never came up
    cause: The controller only saw it go. Its own log says why.
    keys: [cluster.fileroot]
    fixes:
      - {text: Open the trial's folder under logs/ in cluster.fileroot with rltui tail}
    sources: [https://github.com/areal-project/AReaL/blob/v2.0.0/areal/infra/scheduler/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/areal/infra/scheduler/exceptions.py", line 120, in get_workers
      areal.infra.scheduler.exceptions.WorkerFailedError: Worker 'actor/1' failed with exit code 1
