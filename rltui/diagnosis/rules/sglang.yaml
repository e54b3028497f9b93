# SGLang as a rollout engine.
version: 1
rules:
  - id: sglang-memory-unbalanced
    category: gpu-memory
    match: {message: 'The memory capacity is unbalanced'}
    title: SGLang found unequal free memory on its GPUs
    cause: >-
      It refuses a gap of 10% between tensor-parallel ranks. Beside a trainer that is normal, though another job can
      cause it too.
    fixes:
      - text: Turn the check off with SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK
        env: {SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK: 'True'}
      - {text: See what else is on the GPUs, command: nvidia-smi}
    sources:
      - https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/model_executor/model_runner.py
      - https://github.com/verl-project/verl/blob/v0.9.0/docs/workers/sglang_worker.rst
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: The memory capacity is unbalanced. Some GPUs may be occupied by other processes.

  - id: sglang-no-cache-memory
    category: gpu-memory
    match:
      message: 'Not enough memory\. Please try to increase --mem-fraction-static|Memory pool size is too small|max_running_request is zero'
    title: SGLang has no memory left for its KV cache
    cause: Its share, mem_fraction_static, is used up by the weights.
    fixes:
      - {text: 'Raise {@engine_share}', set: {'@engine_share': '{more}'}}
      - {text: 'Split the model over more GPUs with {@engine_parallel}'}
    sources:
      - https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/model_executor/model_runner.py
      - https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/managers/tp_worker.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.

  - id: sglang-resume-oom
    category: gpu-memory
    match: {line: 'torch_memory_saver\.cpp\] (?:CUresult|cudaError) error:? (?:result=)?2\b'}
    title: SGLang couldn't take its GPU memory back
    cause: >-
      It releases its share during training, and the trainer still holds part of it. The job then hangs or times out.
    fixes:
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - {text: 'Move the optimizer''s state off the GPU with {@optimizer_offload}', set: {'@optimizer_offload': true}}
    sources: [https://github.com/sgl-project/sglang/issues/14092]
    sample: |
      [torch_memory_saver.cpp] CUresult error: 2 (out of memory)  file=csrc/utils.h func=cu_mem_create line=194

  - id: sglang-cache-exhausted
    category: gpu-memory
    match:
      message: '(?:Prefill|Decode) out of memory|Out of memory\. Try to lower your batch size|alloc_req_slots runs out of memory|No space left for only one request'
    title: SGLang's KV cache ran out during generation
    cause: The running requests need more tokens than the cache has.
    fixes:
      - {text: 'Raise {@engine_share}', set: {'@engine_share': '{more}'}}
      - {text: Lower SGLang's max_running_requests}
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/managers/schedule_batch.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Prefill out of memory. Try to lower your batch size.

  - id: sglang-graph-capture
    category: gpu-memory
    fallback: true
    match: {message: 'Capture (?:CUDA|cuda) graph failed'}
    title: SGLang couldn't capture its CUDA graphs
    cause: Usually too little memory is left outside its share. The message goes on with the underlying error.
    fixes:
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - {text: 'Pass disable_cuda_graph=True, or a smaller cuda_graph_max_bs, to the engine'}
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/model_executor/cuda_graph_runner.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      Exception: Capture CUDA graph failed: the allocation failed

  - id: sglang-input-too-long
    category: sequence-length
    match:
      - {message: 'The input \((?P<length>\d+) tokens\) is longer than the model''s context length'}
      - message: 'Requested token count exceeds the model''s maximum context length.{0,200}?You requested a total of (?P<length>\d+)'
      - {message: 'Input length \((?P<length>\d+) tokens\) exceeds the maximum allowed length'}
    title: A request of {length} tokens is longer than SGLang's context
    cause: The prompt, earlier turns and the response's limit must fit in it together.
    fixes:
      - {text: 'Lower {@response_length}, or allow fewer turns', effect: experiment}
      - {text: 'If the model allows it, raise {@engine_context}'}
    sources:
      - https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/managers/tokenizer_manager.py
      - https://github.com/sgl-project/sglang/blob/v1.0.1/python/sglang/srt/managers/tokenizer_manager.py
      - https://github.com/sgl-project/sglang/blob/v1.0.1/python/sglang/srt/managers/utils.py
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            trainer.fit()
        ValueError: The input (33000 tokens) is longer than the model's context length (32768 tokens).
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            trainer.fit()
        ValueError: Requested token count exceeds the model's maximum context length of 4096 tokens. You requested a total of 4320 tokens: 1320 tokens from the input messages and 3000 tokens for the completion.
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            trainer.fit()
        ValueError: Requested token count exceeds the model's maximum context length. This model's maximum context length is 4096 tokens on this server. You requested a total of 4320 tokens: 1320 tokens from the input messages and 3000 tokens for the completion.
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            trainer.fit()
        ValueError: Input length (5000 tokens) exceeds the maximum allowed length (4090 tokens). This model's maximum context length is 4090 tokens on this server.

  - id: sglang-kernel-version
    category: dependency
    match:
      - message: '(?P<package>[\w-]+) is installed with version \S+ which is less than the minimum required version (?P<version>\d[\w.]*\w)'
      - {message: '(?P<package>[\w-]+) with minimum required version (?P<version>\d[\w.]*\w) is not installed'}
    title: SGLang needs {package} {version}
    cause: Each release is tied to particular builds of its kernel packages.
    fixes:
      - {text: Install that release, command: 'pip install {package}=={version}'}
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      Exception: sgl-kernel is installed with version 0.1.0, which is less than the minimum required version 0.1.4. Please reinstall.

  - id: sglang-kernels-do-not-load
    category: dependency
    match:
      message: 'Could not load any common_ops library|sgl_kernel/\S+: undefined symbol|libnuma\.so\.1: cannot open'
    title: SGLang's compiled kernels don't load
    cause: sgl-kernel was built for another torch or CUDA, or a system library that it needs is missing.
    fixes:
      - {text: 'If libnuma is named, install it', command: apt-get install libnuma1}
      - {text: Install the torch and sgl-kernel that this SGLang pins, command: pip check}
    sources:
      - https://github.com/sgl-project/sglang/issues/18203
      - https://github.com/sgl-project/sglang/issues/29646
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ImportError: libnuma.so.1: cannot open shared object file: No such file or directory

  - id: sglang-attention-for-other-gpu
    category: hardware
    match: {message: 'FlashAttention v3 Backend requires SM|SGLang only supports sm75 and above'}
    title: SGLang's attention backend doesn't run on this GPU
    cause: Its fa3 backend needs Ampere, Ada or Hopper, and nothing in SGLang runs on a V100.
    fixes:
      - {text: Pass attention_backend=flashinfer or triton to the engine}
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/model_executor/model_runner.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: FlashAttention v3 Backend requires SM>=80 and SM<=90. Please use `--attention-backend flashinfer`.

  - id: sglang-weights-gpu-unknown
    category: communication
    match: {message: 'Invalid device_uuid='}
    title: SGLang can't see the GPU that holds the new weights
    cause: Weights are passed as CUDA IPC handles, which name a GPU that CUDA_VISIBLE_DEVICES hides from the engine.
    fixes:
      - {text: Remove your own CUDA_VISIBLE_DEVICES from the workers' runtime environment, confirmed: false}
      - {text: Install the SGLang that your trainer pins, confirmed: false}
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/patch_torch.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      Exception: Invalid device_uuid=0c1d2e3f

  - id: sglang-server-unreachable
    category: service
    role: follow-on
    match:
      message: 'Server process terminated unexpectedly during|Server failed to become healthy within|Failed to complete (?:async )?request to \S+ after \d+ attempts'
    title: SGLang's server doesn't answer
    cause: It crashed or hung, and logs its own error earlier. Running out of GPU memory on waking is the commonest one.
    fixes:
      - {text: Keep Ray from dropping repeated lines, env: {RAY_DEDUP_LOGS: '0'}}
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}, confirmed: false}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/rollout/sglang_rollout/http_server_engine.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Failed to complete async request to resume_memory_occupation after 3 attempts

  - id: sglang-error
    category: code
    fallback: true
    match: {exception: [RuntimeError, ValueError, AssertionError, KeyError, IndexError], frame: sglang/srt/}
    title: SGLang failed
    cause: No rule knows this error. It was raised at {frame}.
    fixes:
      - text: Check that sglang, sgl-kernel and flashinfer are the releases that your trainer pins
        command: pip check
        confirmed: false
      - {text: 'Try with disable_cuda_graph=True, or another attention_backend', confirmed: false}
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/managers/scheduler.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/sglang/srt/managers/scheduler.py", line 103, in check_memory
          raise ValueError(msg)
      ValueError: token_to_kv_pool_allocator memory leak detected!
