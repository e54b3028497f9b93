# Placing verl's workers, and resuming them.
version: 1
rules:
  - id: verl-too-few-gpus
    category: cluster
    match: {message: 'Total available GPUs (?P<have>\d+)(?:\.\d+)? is less than total desired GPUs (?P<want>\d+)'}
    title: The job wants {want} GPUs, and Ray has {have} free
    cause: >-
      A node hasn't joined, GPUs are hidden from Ray, or another job on this Ray holds them. Without an address, verl
      starts a Ray of one node.
    keys: [trainer.nnodes, trainer.n_gpus_per_node]
    fixes:
      - {text: 'See what has joined, and add the other nodes with ray start --address', command: ray status}
      - {text: 'Lower trainer.nnodes or trainer.n_gpus_per_node to fit {have} GPUs'}
      - {text: Check CUDA_VISIBLE_DEVICES and nvidia-smi in the shell that starts Ray}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Total available GPUs 4.0 is less than total desired GPUs 8

  - id: verl-pool-does-not-fit
    category: cluster
    match: {message: 'Resource pool \S+ (?P<gpus>\d+)\*(?P<nodes>\d+) ?cannot be satisfied'}
    title: Ray lacks {nodes} nodes with {gpus} free GPUs each
    cause: There are enough GPUs in all, but not enough on each node.
    fixes:
      - text: Set trainer.n_gpus_per_node to what one node has, and trainer.nnodes to their number
        command: ray status
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Resource pool global_pool: 16*1cannot be satisfied in this ray cluster

  - id: verl-first-worker-late
    category: cluster
    transient: true
    match: {message: 'ailed to get register_center_actor'}
    title: verl's first worker didn't start in time
    cause: >-
      Rank 0 announces its address once it has imported everything. It was slow, crashed, or is waiting for resources
      that an earlier run holds.
    fixes:
      - {text: See whether an old job holds the GPUs or CPUs, command: ray status}
      - text: Wait longer with trainer.ray_wait_register_center_timeout
        set: {trainer.ray_wait_register_center_timeout: 1200}
        trainers: [verl]
      - {text: Read the workers' own logs, command: rltui tail /tmp/ray/session_latest}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/single_controller/ray/base.py
      - https://github.com/verl-project/verl/pull/947
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: failed to get register_center_actor: aB3dEf_register_center in []

  - id: verl-rocr-visible-devices
    category: config
    match: {message: 'Please don''t set ROCR_VISIBLE_DEVICES when'}
    title: ROCR_VISIBLE_DEVICES is set beside CUDA_VISIBLE_DEVICES
    cause: Slurm can export both, even on NVIDIA nodes, and verl refuses the pair.
    fixes:
      - {text: 'Put `unset ROCR_VISIBLE_DEVICES` before Ray starts, inside the srun step if there is one'}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/single_controller/base/worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Please don't set ROCR_VISIBLE_DEVICES when HIP/CUDA_VISIBLE_DEVICES is set.

  - id: verl-resume-shard-missing
    category: checkpoint
    match: {message: 'No such file or directory: ''[^'']{0,400}_world_size_(?P<gpus>\d+)_rank_\d+\.pt'}
    title: The checkpoint lacks a shard for a run on {gpus} GPUs
    cause: >-
      FSDP saves one file a rank. It was saved on another number of GPUs, cut short, or written to a disk that this node
      can't see. verl resumes by itself when the folder has a checkpoint.
    fixes:
      - {text: 'Resume with the trainer.nnodes and trainer.n_gpus_per_node that saved it, from a shared folder'}
      - {text: 'Merge the shards with verl''s model_merger, and start a new run from those weights', effect: experiment}
      - {text: Start afresh with trainer.resume_mode=disable, set: {trainer.resume_mode: disable}, effect: experiment}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/checkpoint/fsdp_checkpoint_manager.py
      - https://github.com/verl-project/verl/issues/2265
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      FileNotFoundError: [Errno 2] No such file or directory: '/ckpt/global_step_20/actor/model_world_size_4_rank_1.pt'

  - id: verl-resume-path
    category: checkpoint
    match: {message: 'resume ckpt must (?:be str type|specify the global_steps)|resume_from_path must (?:be|specify)'}
    title: trainer.resume_from_path doesn't name a step's folder
    cause: verl reads the step number from the path, which must end in global_step_N.
    keys: [trainer.resume_from_path]
    fixes:
      - {text: 'Point trainer.resume_from_path at the global_step_N folder, not at actor/ inside it'}
      - {text: Resume from the newest one in trainer.default_local_dir, set: {trainer.resume_mode: auto}}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/utils/checkpoint/checkpoint_handler.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: resume ckpt must specify the global_steps

  - id: verl-resume-dataloader
    category: checkpoint
    match:
      - {exception: [StopIteration, AssertionError, KeyError], frame: [stateful_dataloader, load_state_dict]}
      - {exception: StopIteration, frame: [stateful_dataloader, verl/]}
    title: The saved position in the data doesn't fit this dataloader
    cause: The checkpoint's data.pt was written for another dataset, batch size or number of loader workers.
    fixes:
      - text: Move data.pt out of the global_step_N folder; verl then starts the data from its beginning
        effect: experiment
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/torchdata/stateful_dataloader/sampler.py", line 109, in load_state_dict
          next(self.sampler_iter)
      StopIteration

  - id: verl-old-megatron-layout
    category: checkpoint
    match: {message: 'Detected deprecated Megatron checkpoint layout'}
    title: The Megatron checkpoint has an older layout
    cause: This verl expects separate model, optimizer and extra folders.
    fixes:
      - {text: 'Convert it with scripts/migrate_megatron_checkpoint_layout.py, or resume on the verl that saved it'}
    sources: [https://github.com/verl-project/verl/blob/v0.9.0/verl/utils/checkpoint/megatron_checkpoint_manager.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Detected deprecated Megatron checkpoint layout (dist_ckpt/). The current loader expects the split layout

  - id: verl-waiting-for-first-worker
    category: cluster
    role: harmless
    trainers: []
    match: {line: 'Waiting for register center actor \S+ to be ready\. Elapsed time: 0 seconds'}
    title: verl waits for its first worker
    cause: Every run prints it once.
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/single_controller/ray/base.py]
    sample: |
      WARNING:2025-06-01 09:00:00,000:Waiting for register center actor aB3dEf_register_center to be ready. Elapsed time: 0 seconds out of 300 seconds.
