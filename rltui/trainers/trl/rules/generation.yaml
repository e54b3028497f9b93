# TRL's use of vLLM.
version: 1
rules:
  - id: trl-server-unreachable
    category: service
    match:
      - {message: 'The vLLM server can''t be reached at (?P<address>\S+) after'}
      - exception: [ConnectionError, ConnectionRefusedError, NewConnectionError, MaxRetryError]
        frame: vllm_client.py in check_server
    title: No vLLM server answers
    cause: In server mode, which TRL 0.16 brought in, use_vllm expects a server that you start yourself on other GPUs.
    keys: [vllm_server_host]
    fixes:
      - {text: 'Start `trl vllm-serve --model MODEL` first, and point vllm_server_host at it'}
      - &colocate {text: Run vLLM inside the trainer (TRL 0.18 or later), set: {vllm_mode: colocate}}
      - {text: 'If it is still loading, wait longer', set: {vllm_server_timeout: 1200}}
    sources: [https://github.com/huggingface/trl/blob/v0.18.2/trl/extras/vllm_client.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 38, in main
      ConnectionError: The vLLM server can't be reached at 127.0.0.1:8000 after 240.0 seconds.

  - id: trl-server-failed
    category: service
    role: follow-on
    match:
      - {message: 'Request failed: \d+', frame: vllm_client.py}
      - {message: Connection aborted|Connection refused, frame: vllm_client.py in generate}
      - {message: Connection aborted|Connection refused, frame: vllm_client.py in update_named_param}
    title: The vLLM server failed a request
    cause: The reason is in the server's own log. A 404 means that it isn't the server that this TRL release expects.
    fixes:
      - {text: 'Open the server''s log, and check that both sides run the same TRL'}
      - &restart {text: 'Restart the vLLM server (`trl vllm-serve`), then relaunch'}
    sources: [https://github.com/huggingface/trl/blob/v0.18.2/trl/extras/vllm_client.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/trl/extras/vllm_client.py", line 73, in generate
      Exception: Request failed: 500, Internal Server Error

  - id: trl-server-stale-group
    category: service
    match:
      - {message: Weight update group already initialized}
    title: The vLLM server still belongs to an earlier run
    cause: A trainer that crashes never calls close_communicator, and the server takes one trainer at a time.
    fixes:
      - *restart
    sources: [https://github.com/huggingface/trl/pull/6651]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 35, in main
      RuntimeError: Weight update group already initialized. Call close_communicator first.

  - id: trl-server-shares-gpu
    category: config
    match:
      - {message: Attempting to use the same CUDA device}
      - {message: 'NCCL error: invalid usage', frame: [in init_communicator, trl/]}
    title: The trainer and the vLLM server are on the same GPU
    cause: They exchange weights over NCCL, which needs a GPU for each side.
    fixes:
      - {text: Give the server and the trainer different GPUs with CUDA_VISIBLE_DEVICES}
      - *colocate
    sources: [https://github.com/huggingface/trl/issues/3158]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 66, in main
      RuntimeError: Attempting to use the same CUDA device for multiple distinct roles/ranks within the same communicator.

  - id: trl-server-flags
    category: service
    match:
      - {message: 'The vLLM server at \S+ (?:does not|has no)[\s\S]{0,200}?estart it with `(?P<option>[^`]+)`'}
    title: The vLLM server was started without an option that TRL needs
    cause: TRL sends weights through endpoints that a plain `vllm serve` leaves off.
    fixes:
      - {text: 'Restart the server with {option}'}
    sources: [https://github.com/huggingface/trl/blob/main/trl/generation/vllm_client.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 77, in main
      RuntimeError: The vLLM server at http://127.0.0.1:8000 does not expose its development endpoints, which TRL uses to synchronize weights. Restart it with `VLLM_SERVER_DEV_MODE=1` in its environment.

  - id: trl-no-gpu-for-vllm
    category: config
    match:
      - {message: 'The requested device for vllm \((?P<device>[^)]+)\) is not available'}
    title: No GPU is left for vLLM at {device}
    cause: Up to TRL 0.15, and in X-R1, vLLM takes the GPU after the last training process.
    keys: [num_processes, vllm_device]
    fixes:
      - {text: Set --num_processes to one less than the number of GPUs}
      - {text: 'With one GPU, share it', set: {vllm_device: 'cuda:0', vllm_gpu_memory_utilization: 0.3}}
      - {text: Generate without vLLM, set: {use_vllm: false}}
    sources: [https://github.com/huggingface/trl/blob/v0.14.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 88, in main
      ValueError: The requested device for vllm (cuda:4) is not available.

  - id: trl-vllm-missing
    category: dependency
    match:
      - {message: vLLM is not available and `use_vllm`|vLLM is not installed\. Please install it}
    title: use_vllm is on, and vLLM isn't installed
    cause: TRL doesn't install it by default, and each release works with only a few versions of it.
    fixes:
      - {text: Install the vLLM that this TRL asks for, command: 'pip install ''trl[vllm]'''}
      - {text: Generate without vLLM, set: {use_vllm: false}}
    sources: [https://github.com/huggingface/trl/blob/v0.14.0/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 85, in main
      ImportError: vLLM is not available and `use_vllm` is set to True.

  - id: trl-vllm-parallel
    category: config
    match:
      - {message: 'tensor_parallel_size \((?P<divisor>\d+)\) must divide world size \((?P<dividend>\d+)\)'}
    title: '{dividend} processes don''t split into vLLM groups of {divisor}'
    cause: In colocate mode each engine spans vllm_tensor_parallel_size training processes.
    fixes:
      - {text: Give each process an engine of its own, set: {vllm_tensor_parallel_size: 1}}
    sources: [https://github.com/huggingface/trl/blob/v0.18.2/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 26, in main
      ValueError: vllm_tensor_parallel_size (4) must divide world size (6) evenly.

  - id: trl-colocate-without-launcher
    category: config
    match:
      - {message: 'KeyError: ''(?:RANK|LOCAL_RANK|WORLD_SIZE)''', frame: [vllm/, trl/]}
    title: Colocated vLLM was started without a launcher
    cause: It reads its rank from variables that plain `python` doesn't set.
    fixes:
      - {text: Start the script with `accelerate launch` or `torchrun`}
    sources: [https://github.com/huggingface/trl/blob/v0.18.2/trl/trainer/grpo_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/env/trl/lib/vllm/executor/uniproc_executor.py", line 36, in _init_executor
      KeyError: 'RANK'
