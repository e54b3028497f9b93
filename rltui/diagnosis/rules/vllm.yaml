# vLLM as a rollout engine.
version: 1
rules:
  - id: vllm-no-cache-memory
    category: gpu-memory
    match: {message: 'No available memory for the cache blocks'}
    title: vLLM has no memory left for its KV cache
    cause: >-
      Its share of the GPU is used up by the weights and one trial pass. Some releases count what the trainer and other
      processes hold against that share too.
    fixes:
      - {text: 'Raise {@engine_share}', set: {'@engine_share': '{more}'}}
      - {text: 'Split the model over more GPUs with {@engine_parallel}'}
      - {text: See what else is on the GPUs, command: nvidia-smi}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/core/kv_cache_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization` when initializing the engine.

  - id: vllm-cache-below-context
    category: gpu-memory
    match:
      - message: 'max seq len \((?P<length>\d+)\) is larger than the maximum number of tokens that can be stored in KV cache'
      - {message: 'To serve at least one request with the model\S+ max seq len \((?P<length>\d+)\)'}
    title: vLLM's KV cache can't hold one sequence of {length} tokens
    cause: >-
      Unless max_model_len is set, vLLM plans for the model's whole context, which may be far more than the run needs.
    fixes:
      - {text: 'Lower {@engine_context} to the prompt plus response length'}
      - {text: 'Raise {@engine_share}', set: {'@engine_share': '{more}'}}
      - {text: 'Split the model over more GPUs with {@engine_parallel}'}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/worker/worker.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/core/kv_cache_utils.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: The model's max seq len (131072) is larger than the maximum number of tokens that can be stored in KV cache (40112).

  - id: vllm-share-not-free
    category: gpu-memory
    match:
      message: 'Free memory on device (?:\S+ )?\((?P<free>[\d.]+)/(?P<total>[\d.]+) GiB\) on startup is less than desired'
    title: vLLM wants more than the {free} of {total} GiB that is free
    cause: >-
      Its share is a fraction of the whole GPU, and must be free when it starts. The trainer or another process holds
      the rest.
    fixes:
      - {text: 'Lower {@engine_share} below {free} ÷ {total}', set: {'@engine_share': '{less}'}}
      - {text: See whether an earlier run is still on the GPUs, command: nvidia-smi}
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/v1/worker/gpu_worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Free memory on device (30.1/79.2 GiB) on startup is less than desired GPU memory utilization (0.6, 47.52 GiB).

  - id: vllm-wake-up-oom
    category: gpu-memory
    match: {line: 'CUDA Error: out of memory at \S*cumem_allocator'}
    title: vLLM couldn't take its GPU memory back
    cause: >-
      A sleeping engine gives its share to the trainer, and needs all of it again to wake. After the first update, the
      optimizer's state is in the way too.
    fixes:
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - {text: 'Move the optimizer''s state off the GPU with {@optimizer_offload}', set: {'@optimizer_offload': true}}
    sources:
      - https://github.com/verl-project/verl/issues/302
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/device_allocator/cumem.py
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/device_allocator/cumem.py", line 163, in create_and_map
          python_create_and_map(*allocation_handle)
      RuntimeError: CUDA Error: out of memory at /workspace/csrc/cumem_allocator.cpp:62

  - id: vllm-sleep-allocator-fault
    category: dependency
    match: {message: 'CUDA Error: (?:invalid argument|operation not (?:supported|permitted)) at \S*cumem_allocator'}
    title: vLLM's sleep-mode allocator was refused by the driver
    cause: >-
      It asks for memory features that not every GPU and driver has. Some releases also report a failed capability query
      as this error.
    fixes:
      - {text: Upgrade vLLM to a release with its pull request 35594}
      - {text: 'Run without sleep mode, and with a lower {@engine_share}', confirmed: false}
    sources: [https://github.com/vllm-project/vllm/issues/35612]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA Error: invalid argument at /workspace/csrc/cumem_allocator.cpp:119

  - id: vllm-sleep-unavailable
    category: dependency
    match:
      message: 'cumem allocator is not available|Sleep mode is (?:not supported on current platform|only supported on CUDA)'
    title: This vLLM build has no sleep mode
    cause: >-
      Sleep mode needs a compiled extension and the CUDA driver's library. The platform lacks it, or it failed to load.
    fixes:
      - {text: See why it doesn't load, command: python -c 'import vllm.cumem_allocator'}
      - text: Turn off the trainer's sleep mode (such as free_cache_engine), and lower {@engine_share}
        confirmed: false
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/device_allocator/cumem.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: cumem allocator is not available

  - id: vllm-warm-up-oom
    category: gpu-memory
    match: {message: 'CUDA out of memory occurred when warming up \w+ with (?P<requests>\d+) dummy requests'}
    title: vLLM ran out of memory warming up {requests} requests
    cause: Sampling holds logits for max_num_seqs requests at once, outside the KV cache.
    fixes:
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/worker/gpu_model_runner.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA out of memory occurred when warming up sampler with 1024 dummy requests.

  - id: vllm-memory-moved
    category: gpu-memory
    transient: true
    match: {message: 'Error in memory profiling'}
    title: GPU memory changed while vLLM was measuring it
    cause: >-
      vLLM reads the whole GPU's free memory before and after a trial pass. Another process freed some meanwhile, or the
      engine measured the wrong GPU.
    fixes:
      - {text: Launch again once the other processes on these GPUs have settled, command: nvidia-smi}
      - {text: 'Give the engine GPUs that nothing else uses, through CUDA_VISIBLE_DEVICES'}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/worker/gpu_worker.py
      - https://github.com/vllm-project/vllm/pull/33358
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Error in memory profiling. Initial free memory 60.1 GiB, current free memory 64.0 GiB.

  - id: vllm-sleep-measured-growth
    category: gpu-memory
    transient: true
    match: {message: 'Memory usage increased after sleeping'}
    title: GPU memory grew while vLLM was going to sleep
    cause: vLLM checks the whole GPU's free memory, so another process allocating at that moment trips it.
    fixes:
      - {text: 'Relaunch from the last checkpoint, on GPUs that nothing else uses', command: nvidia-smi}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/worker/gpu_worker.py
      - https://github.com/vllm-project/vllm/pull/45620
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Memory usage increased after sleeping.

  - id: vllm-expandable-segments
    category: config
    match: {message: 'Expandable segments are not compatible with memory pool'}
    title: expandable_segments can't be used with vLLM's sleep mode
    cause: >-
      The variable reaches the engine's process, whose memory pool refuses it, although torch's OOM message suggests it.
    fixes:
      - text: Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:False, or remove it
        env: {PYTORCH_CUDA_ALLOC_CONF: 'expandable_segments:False'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/device_allocator/cumem.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Expandable segments are not compatible with memory pool.

  - id: memory-pool-expandable-segments
    category: config
    match:
      message: 'MemPool doesn''t currently support expandable_segments|TorchMemorySaver is disabled .{0,60}expandable_segments'
    title: expandable_segments can't be used with an engine that gives up its memory
    cause: >-
      SGLang's memory saver, like vLLM's sleep mode, keeps its memory in a pool that torch can't make from expandable
      segments.
    fixes:
      - text: Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:False, or remove expandable_segments from it
        env: {PYTORCH_CUDA_ALLOC_CONF: 'expandable_segments:False'}
      - {text: 'Remove it from PYTORCH_ALLOC_CONF too, if that is set'}
    sources:
      - https://github.com/pytorch/pytorch/issues/147851
      - https://github.com/fzyzcjy/torch_memory_saver/issues/24
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: TorchMemorySaver is disabled for the current process because expandable_segments is not supported yet.

  - id: gpu-uuid-as-index
    category: config
    match: {message: 'invalid literal for int\(\) with base 10: .?(?:GPU|MIG)-'}
    title: CUDA_VISIBLE_DEVICES holds a UUID where the engine wants an index
    cause: vLLM reads each entry as a number, at least up to 0.20.1, and so do some trainers' engine workers.
    fixes:
      - text: Name the GPUs in CUDA_VISIBLE_DEVICES by nvidia-smi's indices, and set CUDA_DEVICE_ORDER=PCI_BUS_ID
        command: nvidia-smi -L
      - {text: 'A MIG slice has no index, so for one use a vLLM that takes UUIDs, as 0.36 does'}
    sources:
      - https://github.com/vllm-project/vllm/issues/13815
      - https://github.com/vllm-project/vllm/issues/41848
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: invalid literal for int() with base 10: 'GPU-1a2b3c4d-0000-1111-2222-333344445555'

  - id: vllm-second-sleeping-engine
    category: config
    match: {message: 'Sleep mode can only be used for one instance per process'}
    title: A second vLLM engine was started in one process
    cause: Sleep mode uses one allocator for the whole process, and an earlier engine still holds it.
    fixes:
      - {text: 'Restart the process or notebook kernel, and run any judge or reward engine in its own process'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/worker/gpu_worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Sleep mode can only be used for one instance per process.

  - id: vllm-swap-full
    category: gpu-memory
    match: {message: 'Aborted due to the lack of CPU swap space'}
    title: vLLM's KV cache overflowed its swap space
    cause: With several samples a prompt, the V0 engine moves requests that don't fit to RAM, and has 4 GiB for them.
    fixes:
      - {text: 'Raise {@engine_share}, so that less is swapped', set: {'@engine_share': '{more}'}}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/core/scheduler.py
      - https://github.com/verl-project/verl/pull/960
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Aborted due to the lack of CPU swap space. Please increase the swap space to avoid this error.

  - id: vllm-swap-above-ram
    category: host-memory
    match: {message: 'Too large swap space'}
    title: vLLM's swap space would take too much RAM
    cause: Each tensor-parallel rank reserves swap_space GiB, and together they may not pass 70% of the RAM.
    fixes:
      - {text: 'Lower the engine''s swap_space, or ask for more RAM'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Too large swap space. 32.00 GiB out of the 40.00 GiB total CPU memory is allocated for the swap space.

  - id: vllm-heads-not-divisible
    category: config
    match:
      message: 'attention heads \((?P<dividend>\d+)\) must be divisible by tensor parallel size \((?P<divisor>\d+)\)'
    title: '{dividend} attention heads can''t be split over {divisor} GPUs'
    cause: Tensor parallelism gives each GPU an equal share of the heads. The size must divide the GPU count too.
    fixes:
      - {text: 'Lower {@engine_parallel} to a divisor of {dividend}', set: {'@engine_parallel': '{dividing}'}}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Total number of attention heads (14) must be divisible by tensor parallel size (4).

  - id: engine-layer-not-divisible
    category: config
    match:
      - {message: '(?P<dividend>\d+) is not divisible by (?P<divisor>\d+)', frame: ensure_divisibility}
      - {exception: AssertionError, frame: heads % tp_size}
      - {exception: AssertionError, frame: tp_size % self.total_num_kv_heads}
    title: A layer of the model can't be split over the tensor-parallel GPUs
    cause: >-
      The heads, hidden sizes and padded vocabulary must all divide by the tensor-parallel size, in a vision tower too.
    keys: ['@engine_parallel']
    fixes:
      - text: >-
          Use a smaller power of two for {@engine_parallel}, or for the trainer's tensor-parallel size if it failed
          there
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/distributed/utils.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/models/qwen2.py
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/utils.py
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/distributed/utils.py", line 145, in ensure_divisibility
          assert numerator % denominator == 0
      AssertionError: 151936 is not divisible by 3

  - id: vllm-prompt-too-long
    category: sequence-length
    match:
      - message: 'rompt \((?:total )?length (?P<length>\d+)\) is (?:longer than the maximum model length of|too long to fit into the model)'
      - {message: 'Prompt length of (?P<length>\d+) is longer than the maximum model length'}
      - {message: 'maximum context length is \d+ tokens\. However, (?:you requested|your request has) (?P<length>\d+)'}
    title: A request of {length} tokens is longer than the engine's context
    cause: max_model_len must cover the prompt with its template and image tokens, earlier turns, and the response.
    fixes:
      - {text: 'Raise {@engine_context} above {length}'}
      - {text: Filter out or truncate the longest prompts, effect: experiment}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/engine/processor.py
      - https://github.com/vllm-project/vllm/blob/v0.6.3/vllm/engine/llm_engine.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: The decoder prompt (length 5210) is longer than the maximum model length of 4096.

  - id: vllm-no-tokens-to-generate
    category: sequence-length
    match: {message: 'max_(?:new_)?tokens must be at least \d, got (?P<left>-?\d+)'}
    title: A request had {left} tokens left to generate
    cause: The response's limit is the context minus the prompt, and a long prompt or many turns used it all.
    fixes:
      - {text: 'Raise {@engine_context}'}
      - {text: 'End an episode when its context is full, or allow fewer turns', effect: experiment}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/sampling_params.py
      - https://github.com/TIGER-AI-Lab/verl-tool/issues/88
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: max_tokens must be at least 1, got -12.

  - id: vllm-context-above-model
    category: sequence-length
    match:
      message: 'User-specified (?:max_model_len|context_length) \((?P<length>\d+)\) is greater than the derived'
    title: The model's config allows fewer than {length} tokens
    cause: The engine's context may not exceed max_position_embeddings in config.json.
    fixes:
      - {text: 'Lower {@response_length} or the engine''s max_model_len', effect: experiment}
      - text: Override the check; quality drops past the trained length
        env: {VLLM_ALLOW_LONG_MAX_MODEL_LEN: '1'}
        effect: experiment
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: User-specified max_model_len (8192) is greater than the derived max_model_len (max_position_embeddings=4096)

  - id: vllm-batch-budget-too-small
    category: config
    match:
      message: 'max_num_batched_tokens \(\d+\) (?:is smaller than max_model_len|must be greater than or equal to max_num_seqs) \((?P<needed>\d+)\)'
    title: vLLM needs max_num_batched_tokens of at least {needed}
    cause: It must cover one token for each running request and, without chunked prefill, one whole sequence.
    fixes:
      - {text: 'Lower the engine''s max_model_len or max_num_seqs, whichever the message names'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: max_num_batched_tokens (8192) is smaller than max_model_len (12288). This effectively limits the maximum sequence length.

  - id: vllm-token-out-of-vocabulary
    category: model
    match: {message: 'Token id (?P<token>\d+) is out of vocabulary'}
    title: Token {token} isn't in the tokenizer
    cause: >-
      Models such as Qwen have more output rows than tokens. One was sampled, and came back in the next turn's prompt. A
      tokenizer from another model does it too.
    fixes:
      - {text: 'Mask the logits from len(tokenizer) up, in compute_logits or a logits processor (with VLLM_USE_V1=0)'}
      - {text: 'Lower top_p or set top_k, which makes it rarer', confirmed: false, effect: experiment}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/engine/processor.py
      - https://github.com/verl-project/verl/issues/1398
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Token id 151900 is out of vocabulary

  - id: vllm-empty-prompt
    category: data
    match: {message: '(?:prompt|Prompt) cannot be empty', frame: vllm/}
    title: An empty prompt reached vLLM
    cause: A row has no text, or stripping the padding removed all of it.
    fixes:
      - {text: 'Filter empty prompts out of the data, and check that the right column is read'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/engine/processor.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/v1/engine/processor.py", line 115, in _validate_model_input
          raise ValueError(message)
      ValueError: The decoder prompt cannot be empty

  - id: vllm-too-many-images
    category: config
    match:
      message: 'At most (?P<limit>\d+) image\(s\) may be provided in one|You set (?:or defaulted to )?''?.{0,20}image.{0,20} in `--limit-mm-per-prompt`'
    title: A prompt has more images than the engine allows
    cause: vLLM plans its memory for a fixed number of images a prompt.
    fixes:
      - {text: 'Raise the engine''s limit_mm_per_prompt, or drop the rows with the most images'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/multimodal/processing.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: At most 1 image(s) may be provided in one prompt.

  - id: vllm-image-placeholders
    category: sequence-length
    match: {message: 'multimodal tokens to (?P<places>\d+) placeholders'}
    title: A prompt's {places} image tokens don't match its images
    cause: The prompt was cut inside an image, or the model generated an image token that came back as input.
    fixes:
      - {text: 'Raise {@prompt_length}, or make the images smaller'}
      - {text: Keep the image and video tokens from being sampled, confirmed: false}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/models/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Attempted to assign 640 = 640 multimodal tokens to 512 placeholders

  - id: vllm-greedy-with-samples
    category: config
    match: {message: '(?:n|best_of) must be 1 when using greedy sampling'}
    title: Several samples a prompt were asked for at temperature 0
    cause: Greedy decoding would give the same response each time.
    keys: ['@samples_per_prompt']
    fixes:
      - {text: 'Raise the temperature above 0, or ask for one sample', effect: experiment}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/sampling_params.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: n must be 1 when using greedy sampling, got 8.

  - id: vllm-bad-sampling-value
    category: config
    match:
      message: '(?P<name>top_k|top_p|min_p|temperature|\w+_penalty) must be (?P<allowed>[^\n]{1,50}?), got'
      frame: sampling_params
    title: The rollout engine refuses the value of {name}
    cause: It must be {allowed}. To turn top_k off, write -1, where transformers takes 0 or None.
    fixes:
      - {text: 'Correct {name} in the sampling settings, for validation too'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/sampling_params.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/sampling_params.py", line 115, in _verify_args
          raise ValueError(message)
      ValueError: top_k must be -1 (disable), or at least 1, got 0.

  - id: vllm-lora-rank
    category: config
    match:
      message: 'max_lora_rank \(\d+\) must be one of|LoRA rank \d+ is greater than max_lora_rank|lora_rank must be less than or equal to'
    title: vLLM doesn't accept this LoRA rank
    cause: Its kernels are built for a few ranks, and the adapter's may not exceed max_lora_rank.
    fixes:
      - {text: 'Use a LoRA rank of 8, 16, 32, 64, 128 or 256, with max_lora_rank at least as large', effect: experiment}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: max_lora_rank (4) must be one of (8, 16, 32, 64, 128, 256, 320, 512).

  - id: vllm-peft-names
    category: model
    match:
      - {message: 'There is no module or parameter named ''(?:base_model|[\w.]*(?:base_layer|lora_[AB]))'}
      - {message: 'KeyError: ''(?:base_model\.model\.|[\w.]*lora_[AB])', frame: load_weights}
    title: vLLM was sent weights under their LoRA names
    cause: PEFT puts base_model before every name. The adapter must be merged, or sent as an adapter.
    fixes:
      - {text: Train without LoRA (lora_rank 0) while vLLM generates, effect: experiment}
      - {text: 'If the model''s folder holds an adapter, merge it with merge_and_unload() and load the result'}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/models/utils.py
      - https://github.com/OpenRLHF/OpenRLHF/issues/991
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: There is no module or parameter named 'base_model' in Qwen2ForCausalLM

  - id: vllm-weight-name-unknown
    category: model
    match:
      - {message: 'There is no module or parameter named ''(?P<name>[\w.]+)'''}
      - {message: 'KeyError: ''(?P<name>[\w.]+)''', frame: load_weights}
    title: The rollout engine's model has no such weight
    cause: >-
      It was given {name}. transformers and the engine name the layers differently, as for vision models from
      transformers 4.52 on, or the weights are quantized or have an extra head.
    fixes:
      - {text: Install the transformers and engine releases that your trainer pins together, confirmed: false}
      - text: For Qwen2-VL and Qwen2.5-VL on an older trainer, go back to transformers 4.51
        command: pip install transformers==4.51.3
        confirmed: false
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/models/utils.py
      - https://github.com/verl-project/verl/issues/2160
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/model_executor/models/qwen2_5_vl.py", line 115, in load_weights
          param = params_dict[name]
      KeyError: 'visual.patch_embed.proj.weight'

  - id: vllm-weight-shape
    category: model
    match:
      - {exception: AssertionError, frame: ['weight_loader: assert', loaded_weight.shape]}
      - {message: 'Attempted to load weight \(torch\.Size'}
    title: A weight has another shape than the rollout engine expects
    cause: >-
      The engine built its model from config.json, and the weight differs: resized embeddings, another model, or a shard
      that wasn't gathered.
    fixes:
      - {text: 'Load the same model in the engine and the trainer, and save it again after adding tokens'}
      - {text: 'Under ZeRO-3 or FSDP, gather each weight before it is sent or saved'}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/layers/vocab_parallel_embedding.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/model_loader/weight_utils.py
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/model_executor/layers/linear.py", line 178, in weight_loader
          assert param_data.shape == loaded_weight.shape
      AssertionError

  - id: vllm-weights-missing
    category: checkpoint
    match: {message: 'Following weights were not initialized from checkpoint|Cannot find any model weights with'}
    title: The model's folder lacks weights that the engine needs
    cause: It holds only an adapter, the trainer's shards, or part of a download.
    fixes:
      - {text: 'Export or merge the checkpoint to Hugging Face format, and point the model''s path at that'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/model_executor/model_loader/default_loader.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Cannot find any model weights with `/ckpt/global_step_50/actor/huggingface`

  - id: vllm-architecture-unknown
    category: model
    match:
      - {message: 'Model architectures \[(?P<model>[^\]]{1,80})\] are not supported for now'}
      - {message: '(?P<model>\w+) has no (?:vLLM|SGLang) implementation'}
    title: The rollout engine doesn't know {model}
    cause: The model is newer than the installed engine, or config.json names a class that isn't a generator.
    fixes:
      - {text: Upgrade the engine as far as your trainer allows; vLLM 0.8.5 has Qwen3}
      - {text: Check the architectures field of config.json}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/models/registry.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Model architectures ['Qwen3ForCausalLM'] are not supported for now.

  - id: vllm-architecture-import-failed
    category: dependency
    match: {message: 'Model architectures \[[^\]]{1,80}\] failed to be inspected'}
    title: vLLM couldn't import the model's code
    cause: >-
      It imports the class in a child process, which failed. Usually torch, flash-attn or transformers doesn't match
      this vLLM.
    fixes:
      - text: Read the traceback after "Error in inspecting model architecture", and check the versions
        command: pip check
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/model_executor/models/registry.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Model architectures ['Qwen2ForCausalLM'] failed to be inspected. Please check the logs for more details.

  - id: vllm-rope-config
    category: dependency
    match:
      - {exception: AssertionError, frame: '"factor" in rope_scaling'}
      - message: 'Unknown RoPE scaling type|rope_scaling (?:must|should) have a ''(?:rope_)?type''|Found conflicts between ''rope_type'
    title: vLLM can't read the model's rope_scaling
    cause: transformers and this vLLM disagree on how it is written in the config.
    fixes:
      - {text: 'Upgrade vLLM, or install the transformers that it was released with'}
      - text: If transformers saved the model again, copy rope_scaling from the original config.json
        confirmed: false
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.6.3/vllm/config.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/transformers_utils/config.py
      - https://github.com/QwenLM/Qwen3-VL/issues/497
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/config.py", line 133, in _get_and_verify_max_len
          assert "factor" in rope_scaling
      AssertionError

  - id: vllm-config-registered-twice
    category: dependency
    match: {message: '''aimv2'' is already used by a Transformers config'}
    title: This vLLM is too old for transformers 4.54
    cause: Both register a config named aimv2.
    fixes:
      - {text: Go back to transformers 4.53 or earlier, command: pip install 'transformers<4.54'}
    sources: [https://github.com/vllm-project/vllm-ascend/issues/2046]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: 'aimv2' is already used by a Transformers config, pick another name.

  - id: vllm-with-transformers-5
    category: dependency
    match: {message: 'has no attribute ''?all_special_tokens_extended'}
    title: This vLLM is too old for transformers 5
    cause: It reads a tokenizer attribute that transformers 5 removed.
    fixes:
      - {text: Go back to transformers 4, command: pip install 'transformers<5'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/transformers_utils/tokenizer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AttributeError: Qwen2Tokenizer has no attribute all_special_tokens_extended

  - id: vllm-engine-generation
    category: dependency
    match: {message: '''(?:LLMEngine|AsyncLLM)'' object has no attribute ''model_executor'''}
    title: The trainer expects vLLM's model in its own process
    cause: From vLLM 0.8 the V1 engine is the default, and keeps the model in another process.
    fixes:
      - {text: 'Use the V0 engine, which exists up to vLLM 0.10', env: {VLLM_USE_V1: '0'}}
      - {text: Keep the V1 engine in the trainer's process, env: {VLLM_ENABLE_V1_MULTIPROCESSING: '0'}}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/engine/llm_engine.py
      - https://github.com/unslothai/unsloth/issues/2426
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AttributeError: 'LLMEngine' object has no attribute 'model_executor'

  - id: vllm-v1-required
    category: config
    match: {message: 'Using V1 \w+, but envs\.VLLM_USE_V1=False'}
    title: The trainer needs vLLM's V1 engine, which is turned off
    cause: VLLM_USE_V1 is 0, or vLLM fell back to V0 because of a setting such as VLLM_ATTENTION_BACKEND=XFORMERS.
    fixes:
      - {text: 'Set VLLM_USE_V1=1 before Ray starts, and remove VLLM_ATTENTION_BACKEND', env: {VLLM_USE_V1: '1'}}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/engine/async_llm.py
      - https://github.com/verl-project/verl/issues/1642
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Using V1 AsyncLLMEngine, but envs.VLLM_USE_V1=False. This should not happen.

  - id: vllm-v1-unsupported
    category: config
    match: {message: 'VLLM_USE_V1=1 is not supported with|vLLM V1 does not (?:yet )?support'}
    title: A setting isn't supported by vLLM's V1 engine
    cause: Older scripts use features of V0, such as the XFORMERS backend and per-request logits processors.
    fixes:
      - {text: 'Remove what the message names; for the backend, unset VLLM_ATTENTION_BACKEND'}
      - {text: 'Use the V0 engine, which exists up to vLLM 0.10', env: {VLLM_USE_V1: '0'}}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/engine/arg_utils.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/engine/processor.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      NotImplementedError: VLLM_USE_V1=1 is not supported with VLLM_ATTENTION_BACKEND=XFORMERS.

  - id: vllm-attention-backend
    category: config
    match:
      message: 'Invalid (?:attention backend|value ''\w+'' for VLLM_ATTENTION_BACKEND)|VLLM_ATTENTION_BACKEND is set to FLASHINFER, but'
    title: The chosen attention backend isn't available
    cause: This engine release doesn't have it, or its package isn't installed. Old scripts export XFORMERS.
    fixes:
      - {text: 'Remove VLLM_ATTENTION_BACKEND (or SGLang''s attention_backend), and let the engine choose'}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/platforms/cuda.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Invalid attention backend for cuda, with use_v1: True use_mla: False

  - id: vllm-no-device
    category: hardware
    match: {message: 'Failed to infer device type|Device string must not be empty'}
    title: vLLM found no GPU
    cause: >-
      It asks NVML when it is imported. The process has no driver or GPU, or the vLLM build is for another platform.
    fixes:
      - {text: Check that the job or container sees a GPU, command: nvidia-smi}
      - {text: Have vLLM say why, env: {VLLM_LOGGING_LEVEL: 'DEBUG'}}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Failed to infer device type

  - id: vllm-too-few-gpus
    category: cluster
    match:
      message: 'The number of required \w+ exceeds the total number of available|Cannot provide a placement group of|Current node has no \w+ available|Ray does not allocate any GPUs on the driver node'
    title: vLLM can't get the GPUs for its parallel size
    cause: Tensor × pipeline parallel size is more than it can see, or than Ray has free.
    fixes:
      - {text: 'Set {@engine_parallel} to 1, or to the number of GPUs that are free', set: {'@engine_parallel': 1}}
      - {text: 'Check CUDA_VISIBLE_DEVICES, and what Ray has free', command: ray status}
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/executor/ray_utils.py
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/executor/ray_distributed_executor.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: The number of required GPUs exceeds the total number of available GPUs in the placement group.

  - id: vllm-custom-all-reduce
    category: communication
    match: {line: 'Cuda error \S*custom_all_reduce\S* '''}
    title: vLLM's own all-reduce kernel failed
    cause: It shares buffers between GPUs through CUDA IPC, which fails with expandable_segments or without peer access.
    fixes:
      - {text: 'Turn off CUDA graphs with {@engine_eager}', set: {'@engine_eager': true}}
      - {text: Pass disable_custom_all_reduce=True to the engine}
      - text: Turn off expandable segments
        env: {PYTORCH_CUDA_ALLOC_CONF: 'expandable_segments:False'}
        confirmed: false
    sources: [https://github.com/vllm-project/vllm/issues/5613]
    sample: |
      Failed: Cuda error /workspace/csrc/custom_all_reduce.cuh:368 'invalid argument'

  - id: vllm-compile-cache
    category: dependency
    transient: true
    match:
      - {message: 'vLLM failed to compile the model|failed to get the hash of the compiled graph'}
      - {message: 'torch_compile_cache', exception: [FileNotFoundError, FileExistsError]}
      - {exception: [JSONDecodeError, UnpicklingError, EOFError, SyntaxError], frame: vllm/compilation/}
    title: vLLM's compile cache is damaged
    cause: Several engines wrote it at once, or an earlier compilation failed halfway.
    fixes:
      - {text: Run without the cache, env: {VLLM_DISABLE_COMPILE_CACHE: '1'}}
      - {text: Delete it, command: rm -r ~/.cache/vllm/torch_compile_cache}
      - {text: 'Skip compilation with {@engine_eager}', set: {'@engine_eager': true}}
    sources:
      - https://github.com/vllm-project/vllm/pull/18956
      - https://github.com/rllm-org/rllm/pull/490
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: vLLM failed to compile the model. The most likely reason for this is that a previous compilation failed.

  - id: vllm-worker-timeout
    category: communication
    role: follow-on
    transient: true
    match: {message: 'RPC call to \w+ timed out|Engine iteration timed out'}
    title: One of vLLM's workers stopped answering
    cause: It died, hung in a collective, or took longer than the engine waits.
    fixes:
      - {text: Look earlier in the log for that worker's error, env: {RAY_DEDUP_LOGS: '0'}}
      - {text: 'If it is only slow, wait longer', env: {VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS: '1800'}, confirmed: false}
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/v1/executor/multiproc_executor.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      TimeoutError: RPC call to execute_model timed out.

  - id: vllm-illegal-access
    category: dependency
    match: {message: 'illegal memory access was encountered', frame: vllm/}
    title: A GPU kernel in vLLM read outside its memory
    cause: The usual causes are a bug in an attention backend or CUDA graph, and using the engine while it sleeps.
    fixes:
      - {text: 'Turn off CUDA graphs with {@engine_eager}', set: {'@engine_eager': true}, confirmed: false}
      - {text: 'On vLLM 0.6, set VLLM_ATTENTION_BACKEND=XFORMERS before Ray starts'}
      - {text: 'Try without the engine''s sleep mode (enable_sleep, or free_cache_engine)', confirmed: false}
      - {text: 'Find the kernel, at some cost in speed', env: {CUDA_LAUNCH_BLOCKING: '1'}}
    sources:
      - https://github.com/verl-project/verl/blob/v0.3.0.post1/docs/faq/faq.rst
      - https://github.com/OpenRLHF/OpenRLHF/issues/817
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/worker/model_runner.py", line 142, in execute_model
          output = self.model.sample(logits)
      RuntimeError: CUDA error: an illegal memory access was encountered

  - id: vllm-extension-mismatch
    category: dependency
    match:
      message: 'vllm/_\w*C\S*\.so: undefined symbol|No module named ''vllm\._C''|''_OpNamespace'' ''_\w*C\w*'' object has no attribute'
    title: vLLM's compiled kernels don't load
    cause: >-
      Each vLLM wheel is built for one torch release, and another is installed. A vllm source folder on the path can
      hide the wheel too.
    fixes:
      - {text: 'See which torch it wants, and install that one', command: pip check}
      - {text: 'Install vLLM first in a fresh environment, and let it choose torch'}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/_custom_ops.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AttributeError: '_OpNamespace' '_C' object has no attribute 'rms_norm'

  - id: flashinfer-build-failed
    category: dependency
    match: {exception: [RuntimeError, FileNotFoundError, CalledProcessError], frame: flashinfer/jit/}
    title: FlashInfer couldn't compile its kernels
    cause: It builds them on first use, with ninja and an nvcc that matches torch's CUDA.
    fixes:
      - {text: Have vLLM sample without it, env: {VLLM_USE_FLASHINFER_SAMPLER: '0'}}
      - {text: 'Install the CUDA toolkit, point CUDA_HOME at it, and delete ~/.cache/flashinfer'}
    sources:
      - https://github.com/vllm-project/vllm/issues/49497
      - https://github.com/flashinfer-ai/flashinfer/issues/1781
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/flashinfer/jit/cpp_ext.py", line 130, in run_ninja
          raise RuntimeError(msg) from e
      RuntimeError: Ninja build failed.

  - id: uvloop-no-event-loop
    category: dependency
    match: {message: 'There is no current event loop in thread', frame: uvloop/}
    title: uvloop 0.22 no longer makes an event loop on demand
    cause: vLLM and SGLang install it, and older trainers and engines expect get_event_loop to make one.
    fixes:
      - {text: Go back to uvloop 0.21, command: pip install uvloop==0.21.0}
    sources:
      - https://github.com/sgl-project/sglang/pull/12279
      - https://github.com/verl-project/verl/issues/3806
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/uvloop/__init__.py", line 97, in get_event_loop
          raise RuntimeError(
      RuntimeError: There is no current event loop in thread 'MainThread'.

  - id: vllm-cache-preempts
    category: gpu-memory
    role: harmless
    match: {line: 'is preempted by PreemptionMode'}
    title: vLLM is short of KV cache, and redoes some requests
    cause: The results are the same, but the rollout is slower.
    fixes:
      - {text: 'Raise {@engine_share}', set: {'@engine_share': '{more}'}}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/core/scheduler.py]
    sample: |
      Sequence group 81 is preempted by PreemptionMode.RECOMPUTE mode because there is not enough KV cache space.

  - id: engine-api-changed
    category: dependency
    fallback: true
    match:
      - message: '(?:EngineArgs|ServerArgs|SamplingParams|LLM|(?:Model|Cache|Scheduler|Parallel|Load|Compilation)Config)\.__init__\(\) (?:got an unexpected|missing)'
      - {message: 'Unexpected keyword argument', frame: SamplingParams}
      - {exception: [AttributeError, TypeError, ImportError], frame: -packages/vllm/}
      - {exception: [AttributeError, TypeError, ImportError], frame: sglang/srt/}
    title: The rollout engine and its caller disagree on an interface
    cause: >-
      It was raised at {frame}. That usually means the trainer, the engine and transformers aren't releases that belong
      together.
    fixes:
      - text: Install the vllm or sglang release that your trainer pins, and check the rest
        command: pip check
        confirmed: false
      - {text: 'If you pass extra engine arguments, check them against the installed release', confirmed: false}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/engine/arg_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      TypeError: EngineArgs.__init__() got an unexpected keyword argument 'enable_sleep_mode'

  - id: vllm-refused-settings
    category: config
    fallback: true
    match:
      - {exception: [ValueError, ValidationError, AssertionError, NotImplementedError], frame: [/vllm/, /config]}
      - exception: [ValueError, ValidationError, AssertionError, NotImplementedError]
        frame: [/vllm/, engine/arg_utils.py]
    title: vLLM refused its settings
    cause: >-
      The check at {frame} failed before the engine started. The message names vLLM's own argument, which the trainer
      fills from its rollout settings.
    fixes:
      - {text: Correct the rollout setting behind the argument that the message names, confirmed: false}
    sources: [https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/config.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/config.py", line 115, in _verify_args
          raise ValueError(message)
      ValueError: GPU memory utilization must be less than 1.0. Got 60.

  - id: vllm-error
    category: code
    fallback: true
    match: {exception: [RuntimeError, ValueError, AssertionError, KeyError, IndexError], frame: -packages/vllm/}
    title: vLLM failed
    cause: No rule knows this error. It was raised at {frame}.
    fixes:
      - text: Try without compilation and CUDA graphs, with {@engine_eager}
        set: {'@engine_eager': true}
        confirmed: false
      - text: Have vLLM say more, and check that it is the release that your trainer pins
        env: {VLLM_LOGGING_LEVEL: 'DEBUG'}
        confirmed: false
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/v1/engine/core.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/v1/core/sched/scheduler.py", line 115, in schedule
          assert num_new_tokens > 0
      AssertionError

  - id: vllm-block-size
    category: config
    match: {message: 'RuntimeError: Unsupported block size: (?P<size>\d+)'}
    title: vLLM's attention kernel has no block size {size}
    cause: Its paged attention, which the xformers backend uses, is compiled for blocks of 8, 16 and 32 tokens.
    fixes:
      - {text: Set the engine's block_size to 16}
    sources: [https://github.com/vllm-project/vllm/blob/v0.6.5/csrc/attention/paged_attention_v1.cu]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/_custom_ops.py", line 115, in paged_attention_v1
      RuntimeError: Unsupported block size: 128

  - id: vllm-worker-failed
    category: code
    role: follow-on
    fallback: true
    match: {message: 'Worker failed with error .{0,2000}please check the stack trace above'}
    title: One of vLLM's workers failed
    cause: The engine only passes on the worker's message. The worker logged its own traceback before this.
    fixes:
      - {text: Look earlier in the log for that worker's error, env: {RAY_DEDUP_LOGS: '0'}}
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/v1/executor/multiproc_executor.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/v1/executor/multiproc_executor.py", line 248, in get_response
      RuntimeError: Worker failed with error 'bad shape', please check the stack trace above for the root cause

  - id: pluggable-allocator-teardown
    category: code
    role: follow-on
    fallback: true
    match: {message: 'Trying to free a pointer not allocated here'}
    title: A worker aborted while freeing a custom allocator's memory
    cause: vLLM's sleep mode uses such an allocator. This usually comes as a worker shuts down after another error.
    fixes:
      - {text: Look earlier in the log for the first error, env: {RAY_DEDUP_LOGS: '0'}}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/cuda/CUDAPluggableAllocator.cpp]
    sample: |
      terminate called after throwing an instance of 'c10::Error'
        what():  Trying to free a pointer not allocated here
