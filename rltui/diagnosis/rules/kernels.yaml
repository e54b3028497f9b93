# flash-attn, Triton and the compilers that they need.
version: 1
rules:
  - id: flash-attn-other-torch
    category: dependency
    match:
      - {message: 'flash_attn\w*cuda\S*: undefined symbol'}
    title: flash-attn was built for another torch
    cause: Its binary fits one torch version and C++ ABI. Installing vLLM often replaces torch afterwards.
    fixes:
      - text: Install the flash-attn wheel that matches what this prints
        command: python -c 'import torch; print(torch.__version__, torch._C._GLIBCXX_USE_CXX11_ABI)'
      - &build
        text: Build flash-attn against the installed torch
        command: FLASH_ATTENTION_FORCE_BUILD=TRUE pip install flash-attn --no-build-isolation --no-cache-dir --force-reinstall --no-deps
    sources: [https://github.com/Dao-AILab/flash-attention/issues/1612]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 53, in main
      ImportError: /env/flash_attn_2_cuda.cpython-310-x86_64-linux-gnu.so: undefined symbol: _ZN3c105ErrorC2E

  - id: flash-attn-newer-glibc
    category: dependency
    match:
      - {message: 'GLIBC_[\d.]+'' not found[^\n]{0,300}flash_attn'}
    title: This flash-attn wheel needs a newer glibc
    cause: The wheels of 2.8 don't load on Ubuntu 20.04 and its like.
    fixes:
      - text: Install the release before, if it supports your torch
        command: pip install flash-attn==2.7.4.post1 --no-build-isolation
      - *build
    sources: [https://github.com/Dao-AILab/flash-attention/issues/1708]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 49, in main
      ImportError: /lib/libc.so.6: version `GLIBC_2.32' not found (required by /env/flash_attn_2_cuda.so)

  - id: flash-attn-missing
    category: dependency
    match:
      - {message: 'No module named ''flash_attn|FlashAttention\d? has been toggled on, but it cannot be used'}
    title: flash-attn isn't installed, or can't be used here
    cause: It is installed apart from the trainer, after torch.
    fixes:
      - {text: Install it, command: pip install flash-attn --no-build-isolation}
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/modeling_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 69, in main
      ModuleNotFoundError: No module named 'flash_attn'

  - id: flash-attn-old-gpu
    category: hardware
    match:
      - {message: FlashAttention only supports Ampere GPUs or newer}
    title: FlashAttention 2 doesn't run on this GPU
    cause: It needs Ampere or later, so not a V100 or T4.
    fixes:
      - {text: 'Load the model with attn_implementation sdpa or eager, and turn off use_remove_padding or packing'}
      - {text: Use an Ampere or later GPU}
    sources: [https://github.com/Dao-AILab/flash-attention/blob/main/csrc/flash_attn/flash_api.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 84, in main
      RuntimeError: FlashAttention only supports Ampere GPUs or newer.

  - id: flash-attn-fp32
    category: config
    match:
      - {message: 'FlashAttention only supports? fp16(?: and|,) bf16'}
    title: FlashAttention was given fp32 tensors
    cause: The model is loaded in fp32 and runs without autocast.
    fixes:
      - {text: 'Load and train the model in bfloat16 (torch_dtype or dtype, and bf16)'}
    sources: [https://github.com/Dao-AILab/flash-attention/blob/main/csrc/flash_attn/flash_api.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 85, in main
      RuntimeError: FlashAttention only support fp16 and bf16 data type

  - id: flash-attn-bad-lengths
    category: data
    match:
      - {message: 'cu_seqlens_[qk] must (?:have|be)|RuntimeError: batch size must be positive'}
    title: FlashAttention got malformed sequence lengths
    cause: >-
      They come from the attention mask or position ids: a sample is all padding, or the ids have a shape that this
      transformers doesn't expect.
    fixes:
      - {text: 'Check for empty samples, and install the transformers that the trainer pins', confirmed: false}
    sources: [https://github.com/Dao-AILab/flash-attention/blob/main/csrc/flash_attn/flash_api.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
      RuntimeError: cu_seqlens_q must have shape (batch_size + 1)

  - id: compiler-missing
    category: dependency
    match:
      - message: 'Failed to find C compiler|No working C\+\+ compiler found|No such file or directory: ''(?:gcc|g\+\+|cc|c\+\+)''|Command ''\[''which'', ''c\+\+''\]'''
    title: There is no C compiler on this node
    cause: Triton and torch compile small modules while the job runs.
    fixes:
      - {text: 'Install gcc and g++, or point CC and CXX at them'}
    sources: [https://github.com/triton-lang/triton/blob/main/python/triton/runtime/build.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      RuntimeError: Failed to find C compiler. Please specify via CC environment variable.

  - id: triton-launcher-build
    category: dependency
    match:
      - {message: 'Command ''[^\n]{0,2000}-lcuda|Command ''[^\n]{0,2000}libcuda\.so|libcuda\.so cannot found'}
    title: Triton couldn't compile its CUDA helper
    cause: gcc's message is just above. Python.h or libcuda.so is missing.
    fixes:
      - {text: 'For Python.h, install this Python''s headers (python3-dev)'}
      - {text: 'For -lcuda, add the toolkit''s lib64/stubs to LIBRARY_PATH'}
    sources: [https://github.com/triton-lang/triton/blob/main/python/triton/runtime/build.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 71, in main
      subprocess.CalledProcessError: Command '['/usr/bin/gcc', 'main.c', '-shared', '-lcuda']' returned non-zero exit status 1.

  - id: triton-cache-shared
    category: disk
    transient: true
    match:
      - message: (?:No such file or directory|Stale file handle|Device or resource busy|Directory not empty)[^\n]{0,200}\.triton/
      - {message: Stale file handle, frame: triton/}
    title: Ranks collided in Triton's cache
    cause: It is under the home folder, where a network file system doesn't replace files atomically.
    fixes:
      - {text: Keep it on each node's own disk, env: {TRITON_CACHE_DIR: /tmp/triton-cache}}
    sources: [https://github.com/pytorch/pytorch/issues/173679]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 47, in main
      FileNotFoundError: [Errno 2] No such file or directory: '/home/me/.triton/cache/ab12/kernel.json'

  - id: triton-out-of-resources
    category: hardware
    match:
      - {message: 'out of resource: shared memory'}
    title: A Triton kernel needs more shared memory than this GPU has
    cause: Its block sizes were chosen for a larger GPU.
    fixes:
      - {text: 'Turn off the fused kernel at {frame}, or lower its block size or num_stages'}
    sources: [https://github.com/triton-lang/triton/blob/main/python/triton/runtime/errors.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 61, in main
      triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 131072, Hardware limit: 101376.

  - id: triton-no-gpu
    category: dependency
    match:
      - {message: '0 active drivers \(\[\]\)'}
    title: Triton was imported where no GPU is visible
    cause: DeepSpeed and others touch it on import, which fails in a CPU-only Ray actor or on a login node.
    fixes:
      - {text: 'Import that library only in GPU workers, or run on a GPU node'}
    sources: [https://github.com/triton-lang/triton/blob/main/python/triton/runtime/driver.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 82, in main
      RuntimeError: 0 active drivers ([]). There should only be one.

  - id: triton-other-version
    category: dependency
    fallback: true
    match:
      - message: cannot import name '\w+' from 'triton|No module named 'triton\.|module 'triton[\w.]*' has no attribute
      - {exception: [triton.compiler.errors.CompilationError, PTXASError]}
    title: The installed Triton doesn't suit the code that uses it
    cause: Each torch pins one Triton, and kernel libraries follow its changing interface.
    fixes:
      - text: Install the Triton that torch asks for, and upgrade the library at {frame}
        command: pip check
        confirmed: false
    sources: [https://github.com/triton-lang/triton/blob/main/python/triton/runtime/driver.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 69, in main
      ModuleNotFoundError: No module named 'triton.ops'

  - id: triton-layout-on-old-gpu
    category: hardware
    match:
      - line: 'LLVM ERROR: Failed to compute parent layout'
    title: Triton can't compile a kernel for this GPU
    cause: It is reported on V100s with Triton 3.2, mostly in vLLM's kernel for chunked prefill and prefix caching.
    fixes:
      - {text: Turn off the engine's enable_chunked_prefill and enable_prefix_caching, confirmed: false}
      - {text: 'Use an Ampere or newer GPU, or a torch that comes with Triton 3.1', confirmed: false}
    sources: [https://github.com/vllm-project/vllm/issues/17152, https://github.com/verl-project/verl/issues/1633]
    sample: |
      LLVM ERROR: Failed to compute parent layout for slice layout.
