# DeepSpeed, and accelerate's use of it.
version: 1
rules:
  - id: deepspeed-batch-product
    category: batch-split
    match:
      - message: train_batch_size is not equal to micro_batch_per_gpu \* gradient_acc_step \* world_size (?P<batch>\d+) != (?P<micro>\d+) \* (?P<steps>\d+) \* (?P<gpus>\d+)
    title: A batch of {batch} isn't {micro} x {steps} steps x {gpus} GPUs
    cause: DeepSpeed needs the batch to be exactly the micro-batch times the accumulation steps times the GPUs.
    fixes:
      - {text: 'Make train_batch_size a multiple of {micro} x {gpus}', effect: experiment}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 29, in main
      AssertionError: Check batch related parameters. train_batch_size is not equal to micro_batch_per_gpu * gradient_acc_step * world_size 64 != 4 * 2 * 6

  - id: deepspeed-no-accumulation-steps
    category: batch-split
    match:
      - {message: '(?:Gradient accumulation steps|Micro batch size per gpu): 0 has to be greater than 0'}
    title: The batch is smaller than one micro-batch on every GPU
    cause: DeepSpeed divides train_batch_size by the micro-batch and the GPUs, and got 0.
    fixes:
      - {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}}
      - {text: Raise train_batch_size to at least the micro-batch times the GPUs, effect: experiment}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 21, in main
      AssertionError: Gradient accumulation steps: 0 has to be greater than 0

  - id: cuda-toolkit-missing
    category: dependency
    match:
      - message: 'CUDA_HOME (?:does not exist|environment variable is not set)|No such file or directory: ''[^'']*nvcc'''
    title: No CUDA toolkit was found
    cause: DeepSpeed and other libraries compile kernels with nvcc, which torch's wheels don't include.
    fixes:
      - &toolkit
        text: Point CUDA_HOME at a CUDA toolkit of this version
        command: python -c 'import torch; print(torch.version.cuda)'
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/op_builder/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 59, in main
      deepspeed.ops.op_builder.builder.MissingCUDAException: CUDA_HOME does not exist, unable to compile CUDA op(s)

  - id: cuda-toolkit-mismatch
    category: dependency
    match:
      - message: Installed CUDA version (?P<found>[\d.]+) does not match the version torch was compiled with (?P<wanted>\d+\.\d+)
      - message: The detected CUDA version \((?P<found>[\d.]+)\) mismatches the version that was used to compile PyTorch \((?P<wanted>[\d.]+)\)
    title: The CUDA toolkit is {found}, and torch was built for {wanted}
    cause: Kernels that are compiled here must match torch's CUDA.
    fixes:
      - {text: 'Point CUDA_HOME at a CUDA {wanted} toolkit'}
      - {text: 'If only the minor version differs, skip DeepSpeed''s check', env: {DS_SKIP_CUDA_CHECK: '1'}}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/op_builder/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 83, in main
      Exception: Installed CUDA version 11.8 does not match the version torch was compiled with 12.4, unable to compile cuda/cpp extensions

  - id: deepspeed-ops-stale
    category: dependency
    match:
      - {message: version mismatch! DeepSpeed ops were compiled}
    title: DeepSpeed was built for another torch or CUDA
    cause: Its kernels were compiled at install, and torch has changed since.
    fixes:
      - {text: Reinstall it, command: pip install --force-reinstall --no-deps --no-cache-dir deepspeed}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/op_builder/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      RuntimeError: PyTorch version mismatch! DeepSpeed ops were compiled and installed with a different version than what is being used at runtime.

  - id: ninja-missing
    category: dependency
    match:
      - {message: 'Ninja is required to load C|due to ninja not being installed|No such file or directory: ''ninja'''}
    title: ninja isn't on the PATH
    cause: Kernels are built with it on first use. Running an environment's python without activating it hides it too.
    fixes:
      - {text: 'Install it, and activate the environment', command: pip install ninja}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/op_builder/builder.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 74, in main
      RuntimeError: Ninja is required to load C++ extensions

  - id: extension-build-failed
    category: dependency
    match:
      - {message: 'Error building extension ''(?P<name>\w+)'''}
      - {message: 'torch_extensions/\S*?(?P<name>\w+)\.so: cannot open shared object'}
    title: The {name} kernel didn't compile
    cause: >-
      The compiler's message is above, on the one rank that built it. Usually nvcc or gcc doesn't suit torch, or a CUDA
      library is missing.
    fixes:
      - *toolkit
      - {text: Build afresh in a new folder, env: {TORCH_EXTENSIONS_DIR: .torch_extensions}}
      - &no-offload {text: 'If the GPUs have room, turn off optimizer offload, which needs the CPU kernel'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/utils/cpp_extension.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 71, in main
      RuntimeError: Error building extension 'fused_adam'

  - id: deepspeed-cpu-adam-unbuilt
    category: dependency
    role: follow-on
    match:
      - {message: '''DeepSpeedCPUAdam'' object has no attribute ''ds_opt_adam'''}
    title: DeepSpeed's CPU Adam kernel wasn't loaded
    cause: This comes from cleaning up after its build failed.
    fixes:
      - {text: See what DeepSpeed can build here, command: ds_report}
      - *no-offload
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/ops/adam/cpu_adam.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      AttributeError: 'DeepSpeedCPUAdam' object has no attribute 'ds_opt_adam'

  - id: deepspeed-no-sync
    category: dependency
    match:
      - {message: no_sync context manager is incompatible with gradient partitioning}
    title: This DeepSpeed refuses the no_sync that accelerate calls
    cause: DeepSpeed 0.16 added the check, and transformers of that time accumulates gradients under no_sync.
    fixes:
      - {text: Install the release before it, command: pip install deepspeed==0.15.4}
      - {text: Or upgrade transformers and accelerate}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/engine.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 54, in main
      AssertionError: no_sync context manager is incompatible with gradient partitioning logic of ZeRO stage 3

  - id: deepspeed-other-world-size
    category: checkpoint
    match:
      - message: checkpoint being loaded used a DP world size of (?P<saved>\d+) but the current world size is (?P<now>\d+)
    title: The checkpoint was saved on {saved} GPUs, and this run has {now}
    cause: ZeRO saves one shard of the optimizer for each GPU.
    fixes:
      - {text: 'Resume on {saved} GPUs, or convert it with DeepSpeed''s ds_to_universal.py'}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/engine.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 58, in main
      ZeRORuntimeException: The checkpoint being loaded used a DP world size of 8 but the current world size is 4.

  - id: deepspeed-client-optimizer
    category: config
    match:
      - {message: You are using ZeRO-Offload with a client provided optimizer|You are using an untested ZeRO Optimizer}
    title: ZeRO refuses this optimizer
    cause: It wants its own Adam unless told otherwise.
    fixes:
      - {text: 'In the DeepSpeed config, set zero_force_ds_cpu_optimizer false and zero_allow_untested_optimizer true'}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/engine.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in main
      ZeRORuntimeException: You are using ZeRO-Offload with a client provided optimizer (AdamW) which in most cases will yield poor performance.

  - id: deepspeed-loss-scale
    category: numerics
    match:
      - {message: Current loss scale already at minimum}
    title: fp16 gradients overflow at every loss scale
    cause: The loss is NaN, or the model was trained in bf16 and exceeds fp16's range.
    fixes:
      - {text: Train in bf16 in place of fp16}
      - {text: 'Lower {@learning_rate}', set: {'@learning_rate': '{half}'}, effect: experiment, confirmed: false}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/fp16/loss_scaler.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 44, in main
      Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.

  - id: zero3-weights-not-gathered
    category: code
    match:
      - {message: '''weight'' must be 2-D|size mismatch for [\s\S]{0,200}?torch\.Size\(\[0\]\)'}
    title: A sharded weight was used without being gathered
    cause: >-
      Under ZeRO-3 or FSDP a parameter is empty or flat outside its engine. A reference or reward model that was never
      prepared, or a checkpoint saved ungathered, ends so.
    fixes:
      - {text: 'Prepare every model with the engine, and call the wrapped model'}
      - {text: 'When saving under ZeRO-3, set stage3_gather_16bit_weights_on_model_save'}
      - &zero2 {text: 'If the model fits, use ZeRO stage 2', confirmed: false}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/zero/partition_parameters.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 54, in main
      RuntimeError: 'weight' must be 2-D

  - id: zero3-trace-broken
    category: code
    match:
      - message: still have inflight params|tracing error at step|Cannot partition a param in flight|ZeRO-3 parameter while it is still active|'active_sub_modules'
      - {message: pop from an empty deque, frame: deepspeed/}
    title: ZeRO-3 lost track of which parameters are gathered
    cause: >-
      It prefetches in the order of an earlier pass. Generating between training steps, or layers that run only
      sometimes, break that order.
    fixes:
      - {text: Set stage3_prefetch_bucket_size to 0 in the DeepSpeed config, confirmed: false}
      - *zero2
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/zero/partitioned_param_coordinator.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/deepspeed/runtime/zero/partitioned_param_coordinator.py", line 55, in construct_parameter_trace_from_module_trace
      IndexError: pop from an empty deque

  - id: zero3-ranks-disagree
    category: code
    match:
      - {message: 'Detected a disagreement on list (?:length|contents) between rank'}
    title: The ranks ran different layers under ZeRO-3
    cause: All must gather the same parameters in the same order. Experts, or images on only some ranks, break that.
    fixes:
      - {text: 'For a mixture of experts, mark its block with deepspeed.utils.set_z3_leaf_modules'}
      - *zero2
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/zero/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 26, in main
      RuntimeError: Detected a disagreement on list length between rank0 and rank3

  - id: deepspeed-gradient-twice
    category: code
    match:
      - {message: Gradient computed twice for this partition}
    title: A parameter got two gradients in one backward pass
    cause: Reentrant gradient checkpointing does this when the model runs twice for one loss.
    fixes:
      - {text: Use gradient checkpointing with use_reentrant set to false}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/zero/stage_1_and_2.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 52, in main
      AssertionError: The parameter 12 has already been reduced. Gradient computed twice for this partition.

  - id: deepspeed-needs-newer-torch
    category: dependency
    match:
      - {message: '''NoneType'' object has no attribute ''next_functions''', frame: deepspeed/}
    title: DeepSpeed's backward hooks fail on this torch
    cause: It is reported for DeepSpeed 0.18.5 and 0.18.6 under ZeRO-3, with torch 2.3 and 2.4.
    fixes:
      - {text: Install an earlier DeepSpeed, command: pip install 'deepspeed<0.18.3', confirmed: false}
    sources: [https://github.com/deepspeedai/DeepSpeed/issues/7830]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/deepspeed/runtime/utils.py", line 87, in count_used_parameters_in_backward
      AttributeError: 'NoneType' object has no attribute 'next_functions'

  - id: deepspeed-config-disagrees
    category: config
    match:
      - {message: DeepSpeed config values that mismatch TrainingArguments}
    title: The DeepSpeed config and the trainer's arguments disagree
    cause: The message lists each pair.
    fixes:
      - {text: Set those values to "auto" in the DeepSpeed config}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/integrations/deepspeed.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 54, in main
      ValueError: Please correct the following DeepSpeed config values that mismatch TrainingArguments values:

  - id: deepspeed-config-invalid
    category: config
    match:
      - message: validation errors? for DeepSpeed\w+|Expected a string path to an existing deepspeed config|bfloat16 and fp16 modes cannot be simultaneously
    title: DeepSpeed refuses its config
    cause: >-
      The file isn't there, or a value isn't allowed. An "auto" that nothing filled in, or a fractional bucket size, is
      common.
    fixes:
      - {text: 'Check the file''s path, and give the field in the message a plain valid value'}
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 38, in main
      pydantic_core._pydantic_core.ValidationError: 1 validation error for DeepSpeedZeroConfig

  - id: deepspeed-internal
    category: code
    fallback: true
    match:
      - {exception: [AssertionError, AttributeError, KeyError, IndexError], frame: deepspeed/runtime/zero/}
      - {exception: [ZeRORuntimeException, DeepSpeedConfigError]}
    title: DeepSpeed failed at {frame}
    cause: >-
      No rule knows this error. Inside ZeRO, the usual reason is a DeepSpeed release that doesn't suit the trainer or
      torch.
    fixes:
      - {text: Compare the versions with those that the trainer pins, command: ds_report, confirmed: false}
      - *zero2
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/zero/stage3.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/deepspeed/runtime/zero/stage3.py", line 32, in step
      KeyError: 17

  - id: device-map-when-distributed
    category: config
    match:
      - message: loaded with `device_map='auto'` in any distributed|Zero-3 is not compatible with|loaded in 8-bit (?:or 4-bit )?precision on (?:multiple|a different) device
    title: device_map doesn't go with distributed training
    cause: The launcher gives each process one GPU, and device_map spreads the model over others.
    fixes:
      - {text: 'Load the model without device_map; if it is quantized, map it to the process''s own GPU'}
    sources: [https://github.com/huggingface/accelerate/blob/main/src/accelerate/accelerator.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 56, in main
      ValueError: You can't train a model that has been loaded with `device_map='auto'` in any distributed mode.

  - id: accelerate-second-accelerator
    category: dependency
    match:
      - {message: Please make sure to properly initialize your accelerator via}
    title: accelerate failed to make a second Accelerator under DeepSpeed
    cause: accelerate 1.0 to 1.8 read their state before it exists, which some PPO and RLOO trainers run into.
    fixes:
      - {text: Upgrade accelerate, command: pip install 'accelerate>=1.9'}
    sources: [https://github.com/huggingface/trl/issues/2329]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 44, in main
      ValueError: Please make sure to properly initialize your accelerator via `accelerator = Accelerator()` before using any functionality from the `accelerate` library.

  - id: accelerate-consumer-gpus
    category: communication
    match:
      - {message: 'Using RTX \d+ (?:or \d+ )?series doesn''t support faster communication'}
    title: These GPUs have no peer-to-peer link
    cause: accelerate stops unless NCCL is told so.
    fixes:
      - {text: Tell NCCL, env: {NCCL_P2P_DISABLE: '1', NCCL_IB_DISABLE: '1'}}
    sources: [https://github.com/huggingface/accelerate/blob/main/src/accelerate/state.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 54, in main
      NotImplementedError: Using RTX 4000 series doesn't support faster communication broadband via P2P or IB.
