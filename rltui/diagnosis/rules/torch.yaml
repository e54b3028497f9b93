# torch's tensors, autograd, compiler, FSDP and DDP.
version: 1
rules:
  - id: sampling-from-nan
    category: numerics
    match:
      - {line: 'probability tensor contains either `inf`, `nan` or element < 0'}
      - {message: 'NaN in the logits|invalid multinomial distribution'}
      - {message: 'device-side assert triggered', before: 'probability tensor contains either'}
    title: The model gave NaN probabilities while sampling
    cause: >-
      Its weights became NaN in an earlier update, or float16 overflowed. With one sample a prompt, a group's standard
      deviation is NaN.
    fixes:
      - {text: 'If it follows the first update, check that {@samples_per_prompt} is at least 2'}
      - {text: Use bfloat16 in place of float16}
      - text: Lower {@learning_rate}, and resume from before the gradient norm jumped
        set: {'@learning_rate': '{half}'}
        effect: experiment
    sources: [https://github.com/sgl-project/sglang/blob/v0.4.6.post5/python/sglang/srt/layers/sampler.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: probability tensor contains either `inf`, `nan` or element < 0

  - id: gradient-not-finite
    category: numerics
    match:
      - {message: 'gradients from `parameters` is non-finite|returned nan values in its \d+th output'}
      - {message: 'found (?:NaN|Inf) in local (?:grad norm|forward loss)|Unexpected result (?:nan|inf)'}
    title: A loss or gradient isn't finite
    cause: The policy diverged, float16 overflowed, or a reward or advantage was NaN.
    fixes:
      - {text: 'Check the rewards for NaN, and use bfloat16 in place of float16'}
      - {text: 'Lower {@learning_rate}', set: {'@learning_rate': '{half}'}, effect: experiment}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/nn/utils/clip_grad.py
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/distributed/param_and_grad_buffer.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: The total norm of order 2.0 for gradients from `parameters` is non-finite, so it cannot be clipped.

  - id: unscaling-fp16-weights
    category: config
    match:
      message: 'Attempting to unscale FP16 gradients|_amp_foreach_non_finite_check_and_unscale_cuda" not implemented for ''BFloat16'''
    title: fp16 training was asked for on half-precision weights
    cause: The gradient scaler needs trainable weights in float32.
    fixes:
      - {text: 'Train in bf16, or load the model in float32'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/amp/grad_scaler.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Attempting to unscale FP16 gradients.

  - id: tensors-on-two-devices
    category: code
    match:
      - {message: 'No backend type associated with device type cpu|Tensors must be CUDA and dense'}
      - message: 'Expected all tensors to be on the same device|Tensors of the same index must be on the same device|indices should be either on cpu or on the same device'
    title: Tensors on different devices met in one operation
    cause: >-
      It happened at {own_frame}. Offloaded state wasn't brought back, device_map spread the model, or a new tensor was
      made on the CPU.
    fixes:
      - {text: Move the tensor there with .to(other.device)}
      - {text: Remove device_map="auto" from a distributed run}
      - text: If it is in the optimizer, turn off {@optimizer_offload}
        set: {'@optimizer_offload': false}
        confirmed: false
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/utils/_foreach_utils.py
      - https://github.com/pytorch/pytorch/issues/149395
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Expected all tensors to be on the same device, but found at least two devices, cuda:0 and cpu!

  - id: tensors-of-two-types
    category: code
    match:
      message: 'mat1 and mat2 (?:must|to) have the same dtype|expected scalar type \w+ but found|Input type \(\S+\) and (?:weight|bias) type'
    title: Tensors of different precisions met in one operation
    cause: It happened at {own_frame}. A head, adapter or input is in another dtype than the model, outside autocast.
    fixes:
      - {text: 'Load every part in one dtype, such as bfloat16, and match the trainer''s precision setting to it'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/_meta_registrations.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: mat1 and mat2 must have the same dtype, but got Float and BFloat16

  - id: token-ids-not-integers
    category: data
    match: {message: 'Expected tensor for argument #1 ''indices'' to have one of the following scalar types'}
    title: Token ids reached the model as floats
    cause: >-
      torch.tensor([]) is a float tensor, so an empty response or observation turns the ids it is joined with into
      floats.
    fixes:
      - {text: 'Make the ids with dtype=torch.long, or call .long() before the model'}
    sources: [https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/Embedding.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Expected tensor for argument #1 'indices' to have one of the following scalar types: Long, Int; but got torch.cuda.FloatTensor instead

  - id: empty-sequence
    category: data
    match:
      message: 'cannot reshape tensor of 0 elements|Expected reduction dim to be specified for input\.numel\(\) == 0|At least one element in the mask has to be 1'
    title: An empty sequence or batch reached {own_frame}
    cause: A prompt or response has no tokens, or filtering and masking left nothing.
    fixes:
      - text: Drop empty prompts from the data, and check that truncation leaves room for a response
        confirmed: false
      - {text: Check that the padding token isn't masking whole responses, confirmed: false}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/torch_functional.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: cannot reshape tensor of 0 elements into shape [1, 0, -1, 128] because the unspecified dimension size -1 can be any value

  - id: weight-still-sharded
    category: code
    match: {message: 'setStorage: .{0,200}out of bounds for storage of size 0|its data is not allocated yet'}
    title: A weight was used after its memory was freed
    cause: >-
      FSDP and ZeRO-3 gather weights only inside the wrapped model's forward. {own_frame} reached one another way, or
      used a model that wasn't wrapped.
    fixes:
      - {text: 'Call the wrapped model itself, or gather with summon_full_params or GatheredParameters'}
      - {text: 'Use ZeRO-2, or turn off fused kernels that read the output layer directly', confirmed: false}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/fsdp/fully_sharded_data_parallel.py
      - https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/native/Resize.h
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: setStorage: sizes [896], strides [1], storage offset 0, and itemsize 2 are out of bounds for storage of size 0

  - id: dtensor-mixed
    category: code
    match: {message: 'got mixed torch\.Tensor and DTensor'}
    title: A sharded weight met an ordinary tensor
    cause: A weight was used outside its module's forward under FSDP2, or was sent to the engine without being gathered.
    fixes:
      - text: Call full_tensor() on the weight at {own_frame}, or install the versions that your trainer pins
        confirmed: false
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/tensor/_dispatch.py
      - https://github.com/verl-project/verl/issues/5633
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: aten.mm.default: got mixed torch.Tensor and DTensor, need to convert all torch.Tensor to DTensor

  - id: fsdp-layer-class-missing
    category: model
    match: {message: 'Could not find (?:any of )?the transformer layer class'}
    title: FSDP can't find a layer class that it should wrap
    cause: >-
      The class comes from the model's _no_split_modules or your wrap policy. A text-only model may list vision layers
      that it doesn't have.
    fixes:
      - {text: 'Name the model''s own decoder layer, such as Qwen2DecoderLayer, in fsdp_transformer_layer_cls_to_wrap'}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/fsdp_utils.py
      - https://github.com/verl-project/verl/issues/4950
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      Exception: Could not find the transformer layer class to wrap in the model.

  - id: fsdp-mixed-dtypes
    category: config
    match: {message: 'Must flatten tensors with uniform dtype|FSDP expects uniform original parameter dtype'}
    title: FSDP can't shard weights of different precisions together
    cause: LoRA adapters or a new head are often float32 beside a bfloat16 model.
    fixes:
      - {text: Cast the whole model to one dtype before it is wrapped}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/fsdp/_flat_param.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Must flatten tensors with uniform dtype but got torch.bfloat16 and torch.float32

  - id: fsdp-frozen-weights
    category: config
    match: {message: 'Must flatten tensors with uniform `requires_grad`'}
    title: FSDP can't shard frozen and trainable weights together
    cause: LoRA and frozen towers mix them in one layer.
    fixes:
      - {text: 'Turn on use_orig_params in the FSDP config, or use FSDP2'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/fsdp/_flat_param.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Must flatten tensors with uniform `requires_grad` when `use_orig_params=False`

  - id: ranks-diverged
    category: communication
    match:
      message: 'Forward order differs across ranks|Detected mismatch between collectives on ranks|DDP expects same model across all ranks'
    title: The ranks aren't doing the same thing
    cause: >-
      One took another path: a different number of micro-batches, a batch without images, or a model that failed to
      load.
    fixes:
      - {text: Give every rank the same number of forward passes through the same modules}
      - {text: Have torch name the collectives, env: {TORCH_DISTRIBUTED_DEBUG: 'DETAIL'}}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/fsdp/_exec_order_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Forward order differs across ranks: rank 0 is all-gathering 1 parameters while rank 1 is all-gathering 2 parameters

  - id: ddp-unused-parameters
    category: config
    match: {message: 'Expected to have finished reduction in the prior iteration'}
    title: Some trainable weights got no gradient
    cause: DDP waits for all of them. An unused head, vision tower or expert has none.
    fixes:
      - {text: 'Freeze the unused weights, or turn on ddp_find_unused_parameters'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/reducer.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Expected to have finished reduction in the prior iteration before starting a new one.

  - id: ddp-marked-twice
    category: config
    match: {message: 'Expected to mark a variable ready only once'}
    title: DDP saw one weight's gradient twice
    cause: Reentrant gradient checkpointing runs backward in pieces, which DDP can't follow.
    fixes:
      - {text: 'Set use_reentrant to false in gradient_checkpointing_kwargs, and turn off ddp_find_unused_parameters'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/reducer.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Expected to mark a variable ready only once.

  - id: recompute-differs
    category: code
    match:
      message: 'Recomputed values for the following tensors have different metadata|A different number of tensors was saved during the original forward'
    title: Gradient checkpointing recomputed something different
    cause: >-
      The second pass didn't repeat the first. ZeRO-3 with frozen weights, a KV cache and expert routing can each cause
      it.
    fixes:
      - {text: 'Set use_reentrant to true in gradient_checkpointing_kwargs, and pass use_cache=False'}
      - {text: 'Turn off {@gradient_checkpointing}', set: {'@gradient_checkpointing': false}}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/checkpoint.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.utils.checkpoint.CheckpointError: torch.utils.checkpoint: Recomputed values for the following tensors have different metadata than during the forward pass.

  - id: loss-without-gradient
    category: code
    match: {message: 'element \d+ of tensors does not require grad'}
    title: The loss isn't connected to any trainable weight
    cause: >-
      Everything is frozen, the pass ran under no_grad, or reentrant checkpointing cut LoRA off from frozen embeddings.
    fixes:
      - {text: 'With LoRA, call model.enable_input_require_grads(), or set use_reentrant to false'}
      - {text: Load an existing adapter with is_trainable=True}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/autograd/autograd.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: element 0 of tensors does not require grad and does not have a grad_fn

  - id: changed-in-place
    category: code
    match: {message: 'has been modified by an inplace operation|is a view and is being modified inplace'}
    title: A tensor that backward needs was changed in place
    cause: An operation such as div_ or += overwrote it after it was saved.
    fixes:
      - {text: Write that operation out of place; torch.autograd.set_detect_anomaly(True) finds it}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/autograd/anomaly_mode.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: one of the variables needed for gradient computation has been modified by an inplace operation

  - id: meta-tensor-used
    category: model
    match: {message: 'Cannot copy out of meta tensor|cannot be called on meta tensors'}
    title: A weight was never loaded
    cause: 'It is still a placeholder: the checkpoint lacks it, it is tied to another, or device_map left it out.'
    fixes:
      - text: Load without device_map and low_cpu_mem_usage, and read the warnings about missing weights
        confirmed: false
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/nn/modules/module.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      NotImplementedError: Cannot copy out of meta tensor; no data!

  - id: not-launched-distributed
    category: config
    match:
      message: 'environment variable (?:RANK|WORLD_SIZE|MASTER_ADDR|MASTER_PORT) expected, but not set|KeyError: ''(?:LOCAL_RANK|RANK|WORLD_SIZE)''|Default process group has not been initialized'
    title: The script was started without its distributed launcher
    cause: It needs the rank variables and process group that a launcher sets up, even on one GPU.
    fixes:
      - {text: 'Start it with torchrun --nproc_per_node N, or the trainer''s own launcher'}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/rendezvous.py
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/distributed_c10d.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Error initializing torch.distributed using env:// rendezvous: environment variable RANK expected, but not set

  - id: mesh-does-not-fit
    category: config
    match:
      - {message: 'Mesh should not be bigger than default world size|world_size \(\d+\) must be divisible by'}
      - {exception: AssertionError, frame: world_size % fsdp_size}
    title: The parallel sizes don't match the number of GPUs
    cause: The product of the mesh's sizes must equal the world size.
    fixes:
      - {text: 'Choose fsdp_size and the sequence, tensor and context parallel sizes so that they divide the GPU count'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/device_mesh.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Mesh should not be bigger than default world size 4, but found 8 ranks!

  - id: compile-cache-damaged
    category: dependency
    transient: true
    match:
      - {exception: [JSONDecodeError, UnpicklingError, EOFError], frame: torch/_inductor/}
      - {message: 'Stale file handle|No such file or directory: ''\S*torchinductor_', frame: torch/_inductor/}
    title: torch.compile's cache is damaged
    cause: Several ranks wrote it at once, or it is on a network file system.
    fixes:
      - {text: Point TORCHINDUCTOR_CACHE_DIR and TRITON_CACHE_DIR at a fresh folder on a local disk}
      - {text: Run without compiling, env: {TORCHDYNAMO_DISABLE: '1'}}
    sources: [https://github.com/pytorch/pytorch/issues/153791]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/torch/_inductor/remote_cache.py", line 109, in decode
          return json.loads(data)
      json.decoder.JSONDecodeError: Extra data: line 1 column 160 (char 159)

  - id: compile-failed
    category: dependency
    fallback: true
    match:
      exception: [BackendCompilerFailed, InductorError, InternalTorchDynamoError, TorchRuntimeError, FailOnRecompileLimitHit, _dynamo.exc.Unsupported]
    title: torch.compile failed
    cause: It needs a C compiler, Python's headers and the triton that torch pins, and can't compile all code.
    fixes:
      - {text: Run without compiling, env: {TORCHDYNAMO_DISABLE: '1'}}
      - {text: 'Turn off the engine''s compilation with {@engine_eager}', set: {'@engine_eager': true}}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/_dynamo/exc.py
      - https://github.com/verl-project/verl/blob/v0.9.0/docs/faq/faq.rst
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:

  - id: loader-worker-killed
    category: host-memory
    role: follow-on
    match: {message: 'DataLoader worker \(pid \d+\) is killed by signal: Killed'}
    title: A data loader's worker was killed
    cause: Usually RAM ran out, as each worker grows to hold its own copy of the data.
    fixes:
      - text: Lower the number of loader workers, and see whether the kernel did it
        command: dmesg -T | grep -i -E 'out of memory|oom-kill'
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/data/_utils/signal_handling.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: DataLoader worker (pid 4100) is killed by signal: Killed.

  - id: loader-worker-died
    category: host-memory
    role: follow-on
    fallback: true
    match: {message: 'DataLoader worker \(pid\(s\) [\d, ]+\) exited unexpectedly'}
    title: A data loader's worker died
    cause: It left no error. A full /dev/shm and a lack of RAM are the usual reasons.
    fixes:
      - {text: 'Load with 0 workers to see the error, and check /dev/shm', command: df -h /dev/shm}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/data/dataloader.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: DataLoader worker (pid(s) 4100) exited unexpectedly

  - id: rows-of-unequal-length
    category: data
    match:
      message: 'stack expects each tensor to be equal size|each element in list of batch should be of equal size'
    title: Rows of different lengths can't be stacked into a batch
    cause: They weren't padded or cut to one length before {own_frame}.
    fixes:
      - {text: 'Pad and truncate to one length, or raise the limit that the longest row exceeds'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/data/_utils/collate.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: stack expects each tensor to be equal size, but got [512] at entry 0 and [530] at entry 3

  - id: shapes-differ
    category: code
    fallback: true
    match:
      message: 'must match the size of tensor b|Sizes of tensors must match except in dimension|is invalid for input of size|shapes cannot be multiplied|must match the existing size|shape mismatch: |does not match the shape of the indexed tensor'
    title: Tensor shapes don't match at {own_frame}
    cause: >-
      Compare the sizes in the message with your batch, length and vocabulary. A sequence that was cut or padded in only
      one place is the usual reason.
    fixes:
      - {text: 'If a size equals a length limit, raise that limit or filter out longer prompts', confirmed: false}
      - {text: 'If they are vocabulary sizes, use models that share a tokenizer', confirmed: false}
      - {text: 'If the code is unchanged, install the transformers that your trainer pins', confirmed: false}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/_refs/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: The size of tensor a (1024) must match the size of tensor b (1031) at non-singleton dimension 1

  - id: fsdp-inner-module-first
    category: code
    match: {message: 'Non-root FSDP instance''s `?_is_root`? should not have been set'}
    title: An inner FSDP module was used before the whole model
    cause: >-
      The first FSDP module to run or to gather its weights takes itself for the root. Syncing weights to an engine
      layer by layer, before any forward pass, does that.
    fixes:
      - {text: 'Run a forward pass, or summon_full_params, on the outermost module first'}
      - {text: 'Use FSDP2 (fsdp_version: 2 for accelerate)', confirmed: false}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/fsdp/_runtime_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/torch/distributed/fsdp/_runtime_utils.py", line 211, in _share_state_and_init_handle_attrs
      AssertionError: Non-root FSDP instance's `_is_root` should not have been set yet or should have been set to `False`
