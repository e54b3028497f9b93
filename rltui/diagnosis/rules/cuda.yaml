# CUDA, its driver and the GPUs themselves.
version: 1
rules:
  - id: cuda-device-assert
    category: code
    match: {message: 'device-side assert triggered'}
    title: A check inside a GPU kernel failed
    cause: >-
      Usually an index is out of range, such as a token beyond the vocabulary, or probabilities are NaN. The stack may
      point at a later call.
    fixes:
      - {text: 'Get the true stack, at some cost in speed', env: {CUDA_LAUNCH_BLOCKING: '1'}}
      - {text: 'Check that the tokenizer belongs to the model, and that sequences fit its context', confirmed: false}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: device-side assert triggered

  - id: cuda-index-out-of-range
    category: model
    match:
      - line: 'Assertion `(?:srcIndex < srcSelectDimSize|idx_dim >= 0|t >= 0 && t < n_classes|-sizes\[i\] <= index|ind >= ?0)'
      - {message: 'device-side assert triggered', before: 'Assertion `(?:srcIndex|idx_dim|t >= 0|-sizes|ind >=)'}
      - {message: 'index out of range in self'}
    title: A token or position is outside the model's tables
    cause: >-
      The tokenizer has more tokens than the model, the models in the run have different vocabularies, or a sequence is
      longer than the learned positions.
    fixes:
      - text: >-
          Use one tokenizer for the policy, reference and reward models, and resize the embeddings after adding tokens
      - {text: Keep prompt plus response within max_position_embeddings}
      - {text: Get the true stack, env: {CUDA_LAUNCH_BLOCKING: '1'}}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Indexing.cu:1422: indexSelectLargeIndex: block: [4,0,0], thread: [9,0,0] Assertion `srcIndex < srcSelectDimSize` failed.

  - id: cuda-illegal-access
    category: code
    match: {message: 'illegal memory access was encountered|CUDA error: misaligned address'}
    title: A GPU kernel read outside its memory
    cause: >-
      It is reported at a later call, so the stack may mislead. Kernel bugs, tensors of over 2³¹ elements, and an engine
      used while asleep all cause it.
    fixes:
      - {text: 'Get the true stack with CUDA_LAUNCH_BLOCKING, at some cost in speed', env: {CUDA_LAUNCH_BLOCKING: '1'}}
      - {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}, effect: weighting, confirmed: false}
      - text: Turn off the engine's CUDA graphs with {@engine_eager}
        set: {'@engine_eager': true}
        confirmed: false
    sources:
      - https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html
      - https://github.com/verl-project/verl/blob/v0.3.0.post1/docs/faq/faq.rst
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: an illegal memory access was encountered

  - id: cuda-no-such-device
    category: config
    match: {message: 'invalid device ordinal|Invalid device id|device >= 0 && device < num_gpus'}
    title: A process asked for a GPU that it can't see
    cause: >-
      More processes were started than there are visible GPUs, or an index is the machine's where CUDA counts only those
      in CUDA_VISIBLE_DEVICES.
    fixes:
      - text: Match the number of processes, and any engine's device, to CUDA_VISIBLE_DEVICES
        command: nvidia-smi -L
      - text: Under Ray, check whether RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES is set as your trainer expects
        confirmed: false
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: invalid device ordinal

  - id: cuda-no-gpu
    category: hardware
    match:
      message: 'No CUDA GPUs are available|no CUDA-capable device is detected|Found no NVIDIA driver|ProcessGroupNCCL is only supported with GPUs|libcuda\.so\.1: cannot open'
    title: This process sees no GPU
    cause: >-
      The job or container was given none, CUDA_VISIBLE_DEVICES hides them, or it is a Ray task that asked for none.
    fixes:
      - {text: 'Check that the job has GPUs (--gres=gpu in Slurm, --gpus all in Docker)', command: nvidia-smi}
      - {text: 'If it fails in a Ray driver or reward function, keep that code on the CPU, or give its actor num_gpus'}
    sources:
      - https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html
      - https://github.com/pytorch/pytorch/blob/main/torch/cuda/__init__.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: No CUDA GPUs are available

  - id: torch-without-cuda
    category: dependency
    match: {message: 'Torch not compiled with CUDA enabled|Distributed package doesn''t have NCCL built in'}
    title: The installed torch is a CPU build
    cause: pip or conda chose it, as they do by default on some platforms.
    fixes:
      - text: Reinstall torch from a CUDA index; this should then print a version
        command: python -c 'import torch; print(torch.version.cuda)'
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/cuda/__init__.py
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/distributed_c10d.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Torch not compiled with CUDA enabled

  - id: cuda-driver-too-old
    category: dependency
    match:
      message: 'NVIDIA driver on your system is too old|CUDA driver version is insufficient|PTX was compiled with an unsupported toolchain'
    title: The NVIDIA driver is older than a package's CUDA
    cause: torch, the engine or a kernel library was built for a newer CUDA than the driver supports.
    fixes:
      - {text: 'Install builds for the CUDA version that the driver shows, or upgrade the driver', command: nvidia-smi}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.

  - id: cuda-driver-mismatch
    category: hardware
    match:
      message: 'system has unsupported display driver / cuda driver combination|forward compatibility was attempted on non supported HW|Driver/library version mismatch|NVML/RM version mismatch'
    title: The driver's library and kernel module don't match
    cause: The driver was updated without a reboot, or a container's cuda-compat library hides the host's.
    fixes:
      - {text: 'In a container, take the compat folder out of LD_LIBRARY_PATH'}
      - {text: 'If this fails on the host too, have the node rebooted', command: nvidia-smi}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 803: system has unsupported display driver / cuda driver combination

  - id: cuda-fabric-manager
    category: hardware
    match: {message: 'system not yet initialized'}
    title: The node's NVSwitch fabric isn't ready
    cause: Fabric Manager is stopped, or its version differs from the driver's.
    fixes:
      - {text: 'Have it started, or use another node', command: systemctl status nvidia-fabricmanager}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized

  - id: cuda-init-failed
    category: hardware
    match:
      message: 'CUDA (?:driver initialization failed|unknown error)|NVMLError_(?:Unknown|DriverNotLoaded|LibraryNotFound)|Failed to initialize NVML'
    title: The NVIDIA driver can't be initialized
    cause: The driver is unloaded or stuck, or a running container has lost its access to the GPUs.
    fixes:
      - {text: 'If this fails too, restart the container or have the node rebooted', command: nvidia-smi}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA driver initialization failed, you might not have a CUDA gpu.

  - id: cuda-no-kernel-for-gpu
    category: dependency
    match: {message: 'no kernel image is available for execution'}
    title: A package has no kernels for this GPU
    cause: >-
      It was built for other GPU generations. Blackwell cards need CUDA 12.8 builds, and recent builds drop older cards.
    fixes:
      - {text: 'Install torch, the engine and flash-attn built for this GPU, or build with TORCH_CUDA_ARCH_LIST'}
      - {text: See what torch was built for, command: python -c 'import torch; print(torch.cuda.get_arch_list())'}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: no kernel image is available for execution on the device

  - id: cuda-no-bfloat16
    category: hardware
    match:
      message: 'Bfloat16 is only supported on GPUs with compute capability|Current CUDA Device does not support bfloat16|Feature ''\S*bf16\S*'' requires \.target sm_80'
    title: This GPU has no bfloat16
    cause: It came with Ampere. V100 and T4 cards lack it.
    fixes:
      - text: Use float16 for the engine's dtype and for training, or move to an Ampere or newer GPU
        effect: experiment
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/v1/worker/gpu_worker.py
      - https://github.com/pytorch/pytorch/blob/main/torch/amp/autocast_mode.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Bfloat16 is only supported on GPUs with compute capability of at least 8.0. Your Tesla T4 GPU has compute capability 7.5.

  - id: cuda-ecc-error
    category: hardware
    transient: true
    match: {line: 'uncorrectable ECC error encountered'}
    title: A GPU's memory is faulty
    cause: It had an error that ECC couldn't correct. The job's settings aren't at fault.
    fixes:
      - {text: 'Relaunch on other GPUs, and report this one', command: 'nvidia-smi -q -d ECC,ROW_REMAPPER'}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: uncorrectable ECC error encountered

  - id: cuda-nvlink-error
    category: hardware
    transient: true
    match: {message: 'uncorrectable NVLink error|Invalid access of peer GPU memory over nvlink'}
    title: A transfer over NVLink failed
    cause: A link or GPU is faulty, or the peer's process had ended.
    fixes:
      - {text: 'Look for Xid lines, and relaunch on another node', command: dmesg -T | grep -i xid}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution

  - id: cuda-gpu-lost
    category: hardware
    transient: true
    match:
      - {line: 'GPU has fallen off the bus|Unable to determine the device handle for GPU'}
      - {message: 'GPU is lost'}
    title: The node has lost a GPU
    cause: It stopped answering the driver, which points to power, heat or the PCIe link.
    fixes:
      - {text: 'Relaunch on another node, and have this one rebooted', command: dmesg -T | grep -i xid}
    sources: [https://github.com/NVIDIA/open-gpu-kernel-modules/issues/507]
    sample: |
      NVRM: Xid (PCI:0000:3b:00): 79, pid=4100, GPU has fallen off the bus.

  - id: cuda-launch-failure
    category: hardware
    transient: true
    match:
      message: 'unspecified launch failure|an illegal instruction was encountered|the launch timed out and was terminated|CUDA error: unknown error'
    title: A GPU kernel crashed
    cause: If it is always the same GPU, suspect the hardware. If it is always the same step, suspect a kernel.
    fixes:
      - {text: 'Look for Xid lines, and relaunch on other GPUs', command: dmesg -T | grep -i xid}
      - {text: 'Get the true stack, at some cost in speed', env: {CUDA_LAUNCH_BLOCKING: '1'}}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: unspecified launch failure

  - id: cuda-device-busy
    category: hardware
    match: {message: 'busy or unavailable', exception: [RuntimeError, AcceleratorError]}
    title: A GPU refuses another process
    cause: >-
      It is in exclusive compute mode and already in use, or it is in a bad state. Trainers that share a GPU with an
      engine need the default mode.
    fixes:
      - text: Check its compute mode and processes; an administrator can run nvidia-smi -c DEFAULT
        command: nvidia-smi -q -d COMPUTE,PIDS
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: CUDA-capable device(s) is/are busy or unavailable

  - id: cuda-after-fork
    category: code
    match: {message: 'Cannot re-initialize CUDA in forked subprocess|CUDA error: initialization error'}
    title: CUDA was used in a forked process
    cause: The parent had used it already, and a fork can't inherit that.
    fixes:
      - {text: Have vLLM spawn its workers, env: {VLLM_WORKER_MULTIPROC_METHOD: 'spawn'}}
      - {text: 'Keep datasets and reward pools on the CPU, or start them with the spawn method'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/cuda/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Cannot re-initialize CUDA in forked subprocess. To use CUDA with multiprocessing, you must use the 'spawn' start method

  - id: cuda-ipc-denied
    category: communication
    match:
      - {line: 'pidfd_getfd: \w+'}
      - {message: 'does not support the pidfd_open syscall'}
    title: Weights can't be shared with the engine's process
    cause: >-
      With expandable_segments, sharing GPU memory needs the pidfd_getfd system call, which the container or kernel
      doesn't allow.
    fixes:
      - text: Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:False
        env: {PYTORCH_CUDA_ALLOC_CONF: 'expandable_segments:False'}
      - {text: Start the container with --cap-add SYS_PTRACE, confirmed: false}
    sources:
      - https://github.com/NVIDIA-NeMo/RL/issues/522
      - https://github.com/verl-project/verl/issues/2846
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: pidfd_getfd: Operation not permitted

  - id: cuda-allocator-setting
    category: config
    match:
      message: 'Unrecognized (?:CachingAllocator option|key ''\S+'' in \w+ allocator config)|Expected a single True/False argument for|in ConfigTokenizer but'
    title: torch can't parse PYTORCH_CUDA_ALLOC_CONF
    cause: An option is misspelt, has stray quotes, or is newer than this torch.
    fixes:
      - {text: 'Write it as name:value pairs with commas, and True or False capitalized'}
    sources: [https://github.com/pytorch/pytorch/blob/main/c10/cuda/CUDAAllocatorConfig.h]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            trainer.fit()
        RuntimeError: Unrecognized CachingAllocator option: expandable_segment
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
        ValueError: Expected 'True' or 'False' at index 2 in ConfigTokenizer but got 'true'

  - id: cuda-allocator-nvml
    category: gpu-memory
    match: {message: 'NVML_SUCCESS == \S+ INTERNAL ASSERT FAILED'}
    title: torch failed to query the GPU while allocating
    cause: >-
      It asks NVML for details when memory runs out, and MIG slices and some containers refuse. So this is usually an
      out-of-memory error.
    fixes:
      - {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}, effect: weighting, confirmed: false}
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}, confirmed: false}
    sources: [https://github.com/pytorch/pytorch/issues/112377]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: NVML_SUCCESS == r INTERNAL ASSERT FAILED at "../c10/cuda/CUDACachingAllocator.cpp":844

  - id: cublas-cannot-start
    category: gpu-memory
    match:
      message: '(?:CUBLAS|CUDNN|CUSOLVER)_STATUS_(?:NOT_INITIALIZED|ALLOC_FAILED|INTERNAL_ERROR) when calling `\w+Create'
    title: A CUDA library couldn't start on this GPU
    cause: >-
      It needs some memory outside torch's cache, and usually none is left. An earlier kernel's failure can surface here
      too.
    fixes:
      - {text: See what else is on the GPUs, command: nvidia-smi}
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - {text: Rule out an earlier failure, env: {CUDA_LAUNCH_BLOCKING: '1'}}
    sources: [https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/cuda/Exceptions.h]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`

  - id: cuda-library-failed
    category: dependency
    fallback: true
    match: {message: 'CUDA error: CUBLAS_STATUS_(?!ALLOC)|cuDNN (?:Frontend )?[Ee]rror|cuDNN version incompatibility'}
    title: cuBLAS or cuDNN failed
    cause: >-
      Another copy of the library may be loaded in place of torch's. A full GPU, or an earlier kernel's failure, can
      surface here too.
    fixes:
      - {text: 'Try with LD_LIBRARY_PATH unset, so that torch loads its own libraries', confirmed: false}
      - {text: 'Get the true stack, at some cost in speed', env: {CUDA_LAUNCH_BLOCKING: '1'}}
      - {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}, effect: weighting, confirmed: false}
    sources: [https://github.com/pytorch/pytorch/blob/main/aten/src/ATen/cuda/Exceptions.h]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasGemmEx(handle, opa, opb)`

  - id: cuda-libraries-mixed
    category: dependency
    match:
      message: 'undefined symbol: (?:__nvJitLink|cublas|cudnn|cuda[A-Z])\w+|lib(?:cudart|cudnn\w*|cublas\w*|cusparse\w*|nvrtc)\.so\S*: cannot open shared object'
    title: A CUDA library is missing, or of another version
    cause: >-
      Packages built for different CUDA versions are mixed, or LD_LIBRARY_PATH puts the system's CUDA before torch's.
    fixes:
      - {text: Try with LD_LIBRARY_PATH unset}
      - text: Install torch and every compiled package for one CUDA version
        command: pip list | grep -i -E 'torch|nvidia|vllm|flash'
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ImportError: libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version libnvJitLink.so.12

  - id: cuda-graph-capture
    category: code
    match:
      message: 'operation not permitted when stream is capturing|operation failed due to a previous error during capture'
    title: A CUDA graph couldn't be captured
    cause: Something in the model synchronizes or allocates in a way that capture forbids.
    fixes:
      - {text: 'Turn off the engine''s CUDA graphs, with enforce_eager'}
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: operation not permitted when stream is capturing

  - id: cuda-error
    category: code
    fallback: true
    match: {message: 'CUDA (?:driver )?[Ee]rror'}
    title: A CUDA call failed
    cause: No rule knows this error. CUDA reports failures late, so the stack may point past the call at fault.
    fixes:
      - {text: 'Get the true stack, at some cost in speed', env: {CUDA_LAUNCH_BLOCKING: '1'}}
      - {text: Rule out the hardware, command: dmesg -T | grep -i xid}
      - text: Check that torch, the engine and flash-attn are built for each other
        command: pip check
        confirmed: false
    sources: [https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: CUDA error: invalid configuration argument
