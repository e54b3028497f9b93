version: 1
rules:
  - id: cuda-oom
    category: gpu-memory
    fallback: true
    match:
      - line: &sized 'CUDA out of memory\. Tried to allocate (?P<size>[\d.]+ [KMG]iB)'
    title: Out of GPU memory
    cause: An allocation of {size} didn't fit. The log doesn't show in which phase.
    fixes:
      - &smaller-micro-batch {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}, effect: weighting}
      - &checkpointing {text: 'Turn on {@gradient_checkpointing}', set: {'@gradient_checkpointing': true}}
      - &smaller-share {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - &shorter {text: 'Lower {@response_length}', set: {'@response_length': '{half}'}, effect: experiment}
    sources: &allocator [https://github.com/pytorch/pytorch/blob/main/c10/cuda/CUDACachingAllocator.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 40, in <module>
          scores = judge(batch)
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB. GPU 0 has a total capacity of 23.64 GiB of which 1.10 GiB is free.

  - id: cuda-oom-unsized
    category: gpu-memory
    fallback: true
    match:
      - line: 'CUDA (?:error: out of memory|out of memory)|CUBLAS_STATUS_ALLOC_FAILED|cudaErrorMemoryAllocation'
      - message: 'CUDA Error: out of memory|cudaMalloc (?:error|failed:) out of memory|HIP out of memory'
    title: Out of GPU memory
    cause: CUDA itself refused an allocation, so the GPU was full. Another process may hold part of it.
    fixes:
      - {text: See what else is on the GPUs, command: nvidia-smi}
      - *smaller-share
      - *smaller-micro-batch
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 12, in <module>
          torch.cuda.set_device(rank)
      RuntimeError: CUDA error: out of memory

  - id: cuda-oom-update
    category: gpu-memory
    match: {message: *sized, phase: actor-update}
    title: Out of GPU memory in the actor update
    cause: An allocation of {size} didn't fit. Activations and logits grow with the tokens in one micro-batch.
    fixes:
      - *smaller-micro-batch
      - {text: 'With token-based batching, lower {@token_budget}', set: {'@token_budget': '{half}'}, effect: weighting}
      - *checkpointing
      - *shorter
    sources: *allocator
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in <module>
          loss.backward()
        File "/env/lib/python3.11/site-packages/torch/_tensor.py", line 626, in backward
          torch.autograd.backward(
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 6.96 GiB. GPU 1 has a total capacity of 79.15 GiB of which 3.02 GiB is free.

  - id: cuda-oom-critic
    category: gpu-memory
    match: {message: *sized, phase: critic-update}
    title: Out of GPU memory in the critic update
    cause: An allocation of {size} didn't fit. The critic has a micro-batch of its own.
    fixes:
      - {text: 'Lower {@critic_micro_batch}', set: {'@critic_micro_batch': '{dividing}'}, effect: weighting}
      - *shorter
    sources: *allocator
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/critic/dp_critic.py", line 230, in update_critic
          loss.backward()
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.16 GiB. GPU 0 has a total capacity of 39.39 GiB of which 212.00 MiB is free.

  - id: cuda-oom-log-probs
    category: gpu-memory
    match: {message: *sized, phase: log-probs}
    title: Out of GPU memory computing log-probs
    cause: An allocation of {size} didn't fit. This pass holds a logit for every token and vocabulary entry.
    fixes:
      - {text: 'Lower {@log_prob_micro_batch}', set: {'@log_prob_micro_batch': '{dividing}'}}
      - {text: 'With token-based batching, lower {@log_prob_token_budget}', set: {'@log_prob_token_budget': '{half}'}}
      - *shorter
    sources: *allocator
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/actor/dp_actor.py", line 330, in compute_log_prob
          entropy, log_probs = self._forward_micro_batch(micro_batch)
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 23.19 GiB. GPU 0 has a total capacity of 79.15 GiB of which 20.50 GiB is free.

  - id: cuda-oom-engine
    category: gpu-memory
    match:
      - {message: *sized, phase: [rollout, weight-sync]}
      - {message: *sized, frame: vllm/}
    title: Out of GPU memory in the rollout engine
    cause: An allocation of {size} didn't fit beside the engine's share and whatever else is on that GPU.
    fixes:
      - *smaller-share
      - {text: 'Split the model over more GPUs with {@engine_parallel}'}
    sources: *allocator
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 30, in <module>
          engine = LLM(model=path)
        File "/env/lib/python3.11/site-packages/vllm/worker/cache_engine.py", line 90, in _allocate_kv_cache
          kv_cache.append(torch.zeros(shape))
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB. GPU 2 has a total capacity of 23.64 GiB of which 900.00 MiB is free.

  - id: ray-host-oom
    category: host-memory
    match:
      - message: 'killed due to the node running low on memory[\s\S]*? was (?P<used>[\d.]+GB) / (?P<total>[\d.]+GB)'
    title: Ray killed a worker because the node ran out of RAM
    cause: The node had {used} of {total} in use. Offloaded state, sleeping engines and checkpoint saves all use RAM.
    fixes: &less-host-memory
      - {text: 'If the GPUs have room, turn off {@optimizer_offload}', set: {'@optimizer_offload': false}}
      - {text: Let Ray come closer to the limit, env: {RAY_memory_usage_threshold: '0.99'}, confirmed: false}
    sources: &ray-oom [https://docs.ray.io/en/latest/ray-core/scheduling/ray-oom-prevention.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 70, in <module>
          ray.get(trainer.fit.remote())
      ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.
      Memory on the node (IP: 192.0.2.5, ID: 0c1d) where the task (task ID: 77aa, name=fit, pid=901, memory used=40.10GB) was running was 240.31GB / 251.55GB (0.955), which exceeds the memory usage threshold of 0.95.

  - id: ray-host-oom-unsized
    category: host-memory
    match:
      - line: 'killed due to (?:the node running low on memory|memory pressure)'
      - exception: ray.exceptions.OutOfMemoryError
    title: Ray killed a worker because the node ran out of RAM
    cause: Offloaded state, sleeping engines and checkpoint saves all use RAM.
    fixes: *less-host-memory
    sources: *ray-oom
    sample: |
      (raylet) 3 Workers (tasks / actors) killed due to memory pressure (OOM), 0 Workers crashed due to other reasons at node (ID: 0c1d, IP: 192.0.2.5) over the last time period.

  - id: kernel-oom-killer
    category: host-memory
    ends_job: true
    match:
      line: 'ut of memory: Kill(?:ed)? process \d+|\bOOMKilled\b'
    title: The kernel killed the job for lack of RAM
    cause: The machine, or the container's limit, had no memory left.
    fixes:
      - {text: 'If the GPUs have room, turn off {@optimizer_offload}', set: {'@optimizer_offload': false}}
      - {text: Raise the container's memory limit}
    sources: &kernel-oom [https://github.com/torvalds/linux/blob/master/mm/oom_kill.c]
    sample: |
      [81234.551203] Memory cgroup out of memory: Killed process 40211 (python3) total-vm:412000000kB, anon-rss:250000000kB

  - id: killed
    category: host-memory
    ends_job: true
    fallback: true
    match:
      - line: '^Killed$|: line \d+: \d+ Killed\b'
      - line: 'failed \(exitcode: -9\)|exits with return code = -9|: tasks? [\d,-]+: Killed$'
      - message: 'Signal 9 \(SIGKILL\) received|died with <Signals.SIGKILL'
    title: A process was killed with SIGKILL
    cause: The kernel does this when the machine or container runs out of RAM, but so does `kill -9`.
    fixes:
      - {text: See whether the kernel did it, command: "dmesg -T | grep -i -E 'out of memory|oom-kill'"}
      - {text: 'If so, and the GPUs have room, turn off {@optimizer_offload}', set: {'@optimizer_offload': false}}
    sources: *kernel-oom
    sample:
      - |
        train.sh: line 14: 40211 Killed                  python3 train.py
      - |
        E0301 09:00:01.000000 311 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: -9) local_rank: 2 (pid: 340) of binary: /env/bin/python

  - id: host-allocation-failed
    category: host-memory
    match:
      - message: 'DefaultCPUAllocator: (?:can''t allocate memory|not enough memory)|\[Errno 12\] Cannot allocate memory|unable to mmap \d+ bytes.{0,300}Cannot allocate memory'
      - {exception: [MemoryError, _ArrayMemoryError, ArrowMemoryError, std::bad_alloc]}
    title: An allocation of RAM failed
    cause: >-
      The machine, the job's limit or `ulimit -v` had no room. Every rank may load a whole model before sharding it.
    fixes:
      - {text: 'If the GPUs have room, turn off {@optimizer_offload}', set: {'@optimizer_offload': false}}
      - {text: 'Ask for more RAM, or start fewer ranks and loader workers on a node', command: free -g}
    sources: [https://github.com/pytorch/pytorch/blob/main/c10/core/impl/alloc_cpu.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: [enforce fail at alloc_cpu.cpp:117] DefaultCPUAllocator: can't allocate memory: you tried to allocate 9000000000 bytes.

  - id: shared-memory-full
    category: host-memory
    match:
      - {message: 'unable to (?:write to file|allocate shared memory\(shm\) for file) </torch_\S+'}
      - {message: '</torch_\S+ No space left on device'}
      - {message: 'workers are out of shared memory|insufficient shared memory \(shm\)'}
    title: /dev/shm is full
    cause: Data loaders pass batches through it, and a container has 64 MB by default.
    fixes:
      - {text: Start the container with --shm-size=32g or --ipc=host}
      - {text: Load data with 0 workers}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/utils/data/_utils/worker.py
      - https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/MapAllocator.cpp
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: unable to write to file </torch_41_77_0>: No space left on device (28)

  - id: cuda-oom-loading
    category: gpu-memory
    match:
      - {message: 'CUDA out of memory\. Tried to allocate (?P<size>[\d.]+ [KMG]iB)', frame: from_pretrained}
      - {message: 'CUDA out of memory\. Tried to allocate (?P<size>[\d.]+ [KMG]iB)', frame: _build_model_optimizer}
    title: Out of GPU memory while loading a model
    cause: >-
      An allocation of {size} didn't fit before any batch ran, so batch sizes don't matter. The weights are too large,
      or another process holds the GPU.
    fixes:
      - {text: See what else is on the GPUs, command: nvidia-smi}
      - {text: 'Shard over more GPUs, with ZeRO-3 or FSDP, or use a smaller model'}
    sources: [https://github.com/pytorch/pytorch/blob/main/c10/cuda/CUDACachingAllocator.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/fsdp_workers.py", line 121, in _build_model_optimizer
          module = FSDP(actor_module)
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.03 GiB. GPU 0 has a total capacity of 23.64 GiB of which 1.10 GiB is free.

  - id: cuda-oom-checkpoint
    category: gpu-memory
    match:
      - {message: 'CUDA out of memory\. Tried to allocate (?P<size>[\d.]+ [KMG]iB)', frame: save_checkpoint}
      - {message: 'CUDA out of memory\. Tried to allocate (?P<size>[\d.]+ [KMG]iB)', frame: load_checkpoint}
    title: Out of GPU memory saving or loading a checkpoint
    cause: >-
      An allocation of {size} didn't fit. Weights and optimizer state are gathered or copied beside what the GPU already
      holds.
    fixes:
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - {text: 'Gather or load on the CPU, with offload_to_cpu or map_location="cpu"', confirmed: false}
    sources: [https://github.com/pytorch/pytorch/blob/main/c10/cuda/CUDACachingAllocator.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/fsdp_workers.py", line 169, in save_checkpoint
          state = self.actor_module_fsdp.state_dict()
      torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.03 GiB. GPU 0 has a total capacity of 39.39 GiB of which 1.10 GiB is free.
