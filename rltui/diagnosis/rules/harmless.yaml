# Lines that look alarming and aren't. The screen dims them.
version: 1
rules:
  - id: deprecation
    category: dependency
    role: harmless
    match:
      line: '(?:Future|Deprecation)Warning: |^\s*warnings\.warn\('
    title: A library announces a future change
    cause: Nothing has changed yet.
    sources: [https://docs.python.org/3/library/warnings.html]
    sample: |
      /env/lib/python3.11/site-packages/torch/utils/checkpoint.py:1399: FutureWarning: `torch.cpu.amp.autocast(args...)` is deprecated.

  - id: flash-attention-dtype-notice
    category: model
    role: harmless
    match:
      line: 'Flash Attention 2(?:\.0)? (?:only supports torch\.float16|with a model not initialized on GPU|without specifying a torch dtype)'
    title: The model is loaded in fp32 or on the CPU
    cause: It is cast and moved before the first forward pass.
    sources: [https://github.com/huggingface/transformers/blob/v4.51.0/src/transformers/modeling_utils.py]
    sample: |
      You are attempting to use Flash Attention 2.0 with a model not initialized on GPU.

  - id: process-group-not-destroyed
    category: communication
    role: harmless
    match:
      line: 'destroy_process_group\(\) was not called before program exit|process group has NOT been destroyed'
    title: The process group wasn't closed at exit
    cause: The process is ending anyway.
    sources: [https://docs.pytorch.org/docs/stable/distributed.html#shutdown]
    sample: |
      [rank0]:[W301 09:00:00.000000000 ProcessGroupNCCL.cpp:1496] Warning: WARNING: destroy_process_group() was not called before program exit, which can leak resources.

  - id: tokenizers-forked
    category: dependency
    role: harmless
    match:
      line: 'The current process just got forked, after parallelism|To disable this warning, you can either'
    title: tokenizers turned off its threads after a fork
    cause: It only makes tokenizing in that process slower.
    sources: [https://github.com/huggingface/tokenizers/blob/v0.21.0/bindings/python/src/lib.rs]
    sample: |
      huggingface/tokenizers: The current process just got forked, after parallelism has already been used.

  - id: tensorflow-plugin-twice
    category: dependency
    role: harmless
    match:
      line: 'Unable to register cu(?:FFT|DNN|BLAS) factory|TF-TRT Warning'
    title: TensorFlow complains while being imported
    cause: Training doesn't use TensorFlow.
    sources: [https://github.com/tensorflow/tensorflow/issues/62075]
    sample: |
      E external/local_xla/xla/stream_executor/cuda/cuda_fft.cc:485] Unable to register cuFFT factory: Attempting to register factory for plugin cuFFT when one has already been registered

  - id: vllm-version-module
    category: dependency
    role: harmless
    match:
      line: 'No module named ''vllm\._version''|Failed to read commit hash'
    title: vLLM 0.6.3 can't find its own version file
    cause: It falls back to a placeholder.
    sources: [https://github.com/vllm-project/vllm/blob/v0.6.3/vllm/version.py]
    sample: |
      No module named 'vllm._version'

  - id: ray-metrics-exporter
    category: cluster
    role: harmless
    match:
      line: 'Failed to establish connection to the (?:event\+)?metrics exporter agent'
    title: Ray can't export its own metrics
    cause: Only Ray's dashboard goes without them.
    sources: [https://github.com/ray-project/ray/blob/master/src/ray/core_worker/core_worker_process.cc]
    sample: |
      [2025-11-01 09:00:00,000 E 310 455] core_worker_process.cc:825: Failed to establish connection to the metrics exporter agent. Metrics will not be exported.

  - id: cache-off-for-checkpointing
    category: model
    role: harmless
    match:
      line: '`use_cache=True` is incompatible with gradient checkpointing'
    title: transformers turns the KV cache off for training
    cause: Training doesn't need it.
    sources: [https://github.com/huggingface/transformers/blob/v4.51.0/src/transformers/models/qwen2/modeling_qwen2.py]
    sample: |
      `use_cache=True` is incompatible with gradient checkpointing. Setting `use_cache=False`.

  - id: deepspeed-optional-ops
    category: dependency
    role: harmless
    match:
      line: 'async_io(?: requires the dev libaio|: please install the libaio)|sparse_attn requires a torch version|Please specify the CUTLASS repo directory'
    title: DeepSpeed lists optional kernels that it can't build
    cause: They matter only for NVMe offload and sparse attention.
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/op_builder/async_io.py]
    sample: |
      [WARNING]  async_io requires the dev libaio .so object and headers but these were not found.

  - id: nccl-device-guessed
    category: communication
    role: harmless
    match:
      line: 'to perform barrier as devices used by this process are currently unknown|No device id is provided via `init_process_group`|Guessing device ID based on global rank|barrier\(\): using the device under current context'
    title: torch guesses which GPU a barrier should use
    cause: The guess is right when each rank has set its device.
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/distributed_c10d.py]
    sample: |
      [rank0]:[W301 09:00:00.000000000 ProcessGroupNCCL.cpp:4561] [PG ID 0 Rank 0] using GPU 0 to perform barrier as devices used by this process are currently unknown.

  - id: nccl-optional-plugin
    category: communication
    role: harmless
    match:
      line: 'NCCL INFO (?:NET|TUNER|PROFILER)/Plugin|NCCL INFO (?:Failed to open libibverbs|NET/IB : No device found)'
    title: NCCL looks for optional plugins and adapters
    cause: It goes on with what it has.
    sources: [https://github.com/NVIDIA/nccl-tests/issues/188]
    sample: |
      node:41:41 [0] NCCL INFO NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: cannot open shared object file

  - id: nccl-variable-renamed
    category: communication
    role: harmless
    match:
      line: 'Environment variable NCCL_\w+ is deprecated|TORCH_NCCL_AVOID_RECORD_STREAMS(?:=1 has no effect| is the default now)|PYTORCH_CUDA_ALLOC_CONF is deprecated'
    title: One of torch's variables is renamed or no longer needed
    cause: The run is unaffected.
    sources: [https://github.com/verl-project/verl/issues/705]
    sample: |
      [W301 09:00:00.000000000 Utils.hpp:135] Warning: Environment variable NCCL_ASYNC_ERROR_HANDLING is deprecated; use TORCH_NCCL_ASYNC_ERROR_HANDLING instead

  - id: store-without-ipv6
    category: communication
    role: harmless
    match: {line: 'Address family not supported by protocol|The hostname of the client socket cannot be retrieved'}
    title: torch's store tries IPv6 or a name lookup first
    cause: It goes on over IPv4.
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/socket.cpp]
    sample: |
      [W301 09:00:00.000000000 socket.cpp:759] [c10d] The client socket cannot be initialized to connect to [localhost]:29500 (errno: 97 - Address family not supported by protocol).

  - id: torchrun-one-thread
    category: config
    role: harmless
    match: {line: 'Setting OMP_NUM_THREADS environment variable for each process'}
    title: torchrun gives each process one CPU thread
    cause: It matters only when the optimizer runs on the CPU.
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/run.py]
    sample: |
      Setting OMP_NUM_THREADS environment variable for each process to be 1 in default, to avoid your system being overloaded

  - id: fsdp-one-gpu
    category: config
    role: harmless
    match: {line: 'FSDP is switching to use `NO_SHARD`|When using ``NO_SHARD`` for ``ShardingStrategy``'}
    title: FSDP has one GPU, and shards nothing
    cause: Training is the same.
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/fsdp/_init_utils.py]
    sample: |
      UserWarning: FSDP is switching to use `NO_SHARD` instead of ShardingStrategy.FULL_SHARD since the world size is 1.

  - id: vllm-optional-speedups
    category: dependency
    role: harmless
    match:
      line: 'FlashInfer is not available\. Falling back|Custom allreduce is disabled because|Using default MoE config|not implemented in <vllm|Since, enforce-eager is enabled, async output'
    title: vLLM goes without an optional speed-up
    cause: Its results are the same.
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/sample/ops/topk_topp_sampler.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/distributed/device_communicators/custom_all_reduce.py
    sample: |
      FlashInfer is not available. Falling back to the PyTorch-native implementation of top-p & top-k sampling.

  - id: sglang-optional-model
    category: dependency
    role: harmless
    match: {line: 'Ignore import error when loading sglang'}
    title: SGLang skips a model whose imports are missing
    cause: It matters only if that is your model.
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/models/registry.py]
    sample: |
      Ignore import error when loading sglang.srt.models.glm4v: No module named 'transformers.models.glm4v'

  - id: megatron-optional-libraries
    category: dependency
    role: harmless
    match: {line: 'Apex is not installed\. Falling back|Transformer Engine and Apex are not installed\. Falling back'}
    title: Megatron falls back to torch's own layers
    cause: Importing it says so, even in a run that uses FSDP.
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/optimizer/__init__.py]
    sample: |
      UserWarning: Transformer Engine and Apex are not installed. Falling back to Torch optimizers.

  - id: ray-container-cpus
    category: cluster
    role: harmless
    match: {line: 'Detecting docker specified CPUs|Export metrics to agent failed'}
    title: Ray notes the container's CPUs, or drops its own metrics
    cause: The job is unaffected.
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/utils.py]
    sample: |
      WARNING utils.py:580 -- Detecting docker specified CPUs. In previous versions of Ray, CPU detection in containers was incorrect.
