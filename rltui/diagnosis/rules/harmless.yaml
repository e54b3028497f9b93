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
    sources: [https://github.com/huggingface/tokenizers/blob/main/bindings/python/src/lib.rs]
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
