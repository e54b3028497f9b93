# NCCL, Gloo, and the store through which ranks find each other.
version: 1
rules:
  - id: nccl-duplicate-gpu
    category: communication
    match: {line: 'Duplicate GPU detected ?: rank (?P<first>\d+) and rank (?P<second>\d+)'}
    title: Ranks {first} and {second} are on the same GPU
    cause: >-
      There are more ranks than visible GPUs, an engine shares the trainer's GPU, or CUDA was initialized before Ray
      assigned one.
    fixes:
      - {text: 'Start no more processes than CUDA_VISIBLE_DEVICES lists, and give a separate engine other GPUs'}
      - {text: 'Under Ray, run one `ray start` a node, and keep CUDA_VISIBLE_DEVICES out of the runtime environment'}
      - {text: Make no CUDA call at import time or in a worker_process_setup_hook, confirmed: false}
    sources:
      - https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/init.cc
      - https://github.com/verl-project/verl/issues/1752
    sample: |
      init.cc:737 NCCL WARN Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 3000

  - id: nccl-shared-memory
    category: host-memory
    match:
      - {message: 'Error while (?:creating|attaching to) shared memory segment|failed to extend /dev/shm/nccl'}
      - {message: 'NCCL error', before: 'NCCL WARN Error(?: while creating shared memory|: failed to extend /dev/shm)'}
    title: NCCL couldn't get shared memory
    cause: /dev/shm is full or too small. A container has 64 MB by default.
    fixes:
      - {text: Start the container with --shm-size=32g or --ipc=host}
      - {text: 'Do without it, more slowly', env: {NCCL_SHM_DISABLE: '1'}}
    sources: [https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/misc/shmutils.cc]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error
      Error while creating shared memory segment /dev/shm/nccl-a1B2c3 (size 9637888)

  - id: nccl-out-of-memory
    category: gpu-memory
    match:
      - {message: 'Cuda failure (?:2 )?''out of memory''|Failed to CUDA calloc'}
      - {message: 'NCCL error', before: 'NCCL WARN (?:Cuda failure (?:2 )?''out of memory''|Failed to CUDA calloc)'}
    title: NCCL found no GPU memory for its buffers
    cause: It allocates outside torch's cache when a group is first used, and torch and the engine had taken everything.
    fixes:
      - {text: 'Lower {@engine_share}', set: {'@engine_share': '{less}'}}
      - {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}, effect: weighting}
      - {text: See what else is on the GPUs, command: nvidia-smi}
    sources: [https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/include/alloc.h]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled cuda error
      Cuda failure 2 'out of memory'

  - id: nccl-no-peer-access
    category: communication
    match: {message: 'peer access is not supported between these two devices'}
    title: Two GPUs can't reach each other's memory
    cause: Consumer cards such as the RTX 4090, and some PCIe layouts, have no peer-to-peer access.
    fixes:
      - text: Set NCCL_P2P_DISABLE=1 where the workers get it, before Ray starts
        env: {NCCL_P2P_DISABLE: '1'}
        confirmed: false
      - {text: 'If it persists, turn off the shared-memory path too', env: {NCCL_SHM_DISABLE: '1'}, confirmed: false}
    sources:
      - https://github.com/OpenRLHF/OpenRLHF/issues/1064
      - https://docs.nvidia.com/cuda/cuda-runtime-api/group__CUDART__TYPES.html
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: ProcessGroupNCCL.cpp:3356, unhandled cuda error
      Cuda failure 217 'peer access is not supported between these two devices'

  - id: nccl-nvls
    category: communication
    match:
      - {message: 'Failed to bind NVLink SHARP'}
      - {message: 'NCCL error', before: 'nvls\.cc:\d+ NCCL WARN'}
    title: NCCL couldn't set up NVLink SHARP
    cause: Its multicast memory needs a healthy Fabric Manager and NVSwitch, and some free GPU memory.
    fixes:
      - {text: Do without it, env: {NCCL_NVLS_ENABLE: '0'}}
    sources: [https://github.com/NVIDIA/nccl/blob/master/src/transport/nvls.cc]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled cuda error
      Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152 : CUDA error 1 'invalid argument'.

  - id: nccl-wrong-interface
    category: communication
    match:
      - message: 'socket(?:Start|Poll)Connect: |connect to \S+ returned .{0,60}exceeded error retry count|no socket interface found|No usable listening interface'
      - {message: 'NCCL error', before: 'NCCL WARN (?:socket(?:Start|Poll)Connect|Bootstrap : no socket interface)'}
    title: NCCL can't connect over the network interface that it chose
    cause: >-
      It picked one that other nodes can't reach, such as a Docker bridge, or NCCL_SOCKET_IFNAME names one that this
      node lacks. A rank that died gives a refusal too.
    fixes:
      - text: Set NCCL_SOCKET_IFNAME to the cluster's interface on every node, before Ray starts
        command: ip -brief address
      - {text: 'On one node, use loopback', env: {NCCL_SOCKET_IFNAME: 'lo'}}
    sources:
      - https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/misc/socket.cc
      - https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/bootstrap.cc
      - https://github.com/NVIDIA/nccl/issues/697
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error
      socketStartConnect: Connect to 192.0.2.6<40511> failed : Software caused connection abort

  - id: nccl-locked-memory
    category: communication
    match:
      - {message: 'Call to ibv_(?:reg_mr\w*|create_cq|create_qp) failed'}
      - {message: 'NCCL error', before: 'NCCL WARN Call to ibv_(?:reg_mr|create_cq|create_qp)'}
    title: InfiniBand couldn't pin memory for NCCL
    cause: Usually the limit on locked memory is too low.
    fixes:
      - {text: 'Lift it before launch; in Docker, pass --ulimit memlock=-1', command: ulimit -l unlimited}
      - {text: 'Use TCP, more slowly', env: {NCCL_IB_DISABLE: '1'}}
    sources: [https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/misc/ibvwrap.cc]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error
      Call to ibv_reg_mr failed with error Cannot allocate memory

  - id: nccl-infiniband-setup
    category: communication
    match:
      - {message: 'Call to ibv_(?:modify_qp|open_device) failed'}
      - {message: 'NCCL error', before: 'NCCL WARN Call to ibv_(?:modify_qp|open_device)'}
    title: NCCL can't connect over InfiniBand or RoCE
    cause: It chose an adapter or GID that doesn't lead to the other node.
    fixes:
      - {text: 'Name the connected adapters in NCCL_IB_HCA, and for RoCE set NCCL_IB_GID_INDEX', command: ibv_devinfo}
      - {text: 'Use TCP, more slowly', env: {NCCL_IB_DISABLE: '1'}}
    sources:
      - https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/misc/ibvwrap.cc
      - https://github.com/NVIDIA/nccl/issues/925
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled system error
      Call to ibv_modify_qp failed with error Network is unreachable

  - id: nccl-infiniband-transfer
    category: communication
    role: follow-on
    transient: true
    match:
      line: 'NET/IB ?: Got (?:completion from peer \S+ with (?:status|error)|completion with error|CQE with error)'
    title: An InfiniBand transfer failed
    cause: The peer died, or the link dropped packets until the retries ran out.
    fixes:
      - {text: Read the log of the peer that the message names}
      - {text: Retry for longer, env: {NCCL_IB_TIMEOUT: '22'}, confirmed: false}
    sources: [https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/transport/net_ib.cc]
    sample: |
      NCCL WARN NET/IB : Got completion from peer 192.0.2.6<40511> with status=12 opcode=0 len=0 vendor err 129

  - id: nccl-library-mismatch
    category: dependency
    match: {message: 'undefined symbol: nccl\w+|libnccl\.so\S*: cannot open shared object|Mismatched NCCL version'}
    title: The NCCL library isn't the one that torch was built for
    cause: Another package replaced nvidia-nccl, or LD_LIBRARY_PATH puts the system's first.
    fixes:
      - {text: Install the nvidia-nccl release that torch asks for, command: pip check}
      - {text: Remove other NCCL folders from LD_LIBRARY_PATH and LD_PRELOAD}
    sources:
      - https://github.com/NVIDIA/nccl/blob/master/src/init.cc
      - https://github.com/vllm-project/vllm/blob/v0.8.5/vllm/distributed/device_communicators/pynccl_wrapper.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ImportError: /env/site-packages/torch/lib/libtorch_cuda.so: undefined symbol: ncclCommRegister

  - id: nccl-cuda-call-failed
    category: communication
    fallback: true
    match: {message: 'NCCL error[\s\S]{0,200}unhandled cuda error|ncclUnhandledCudaError'}
    title: A CUDA call inside NCCL failed
    cause: >-
      The GPU may be full or lack peer access. In a weight sync, the trainer and the engine may differ in
      NCCL_CUMEM_ENABLE, which some vLLM releases set for themselves.
    fixes:
      - {text: Have NCCL name the call, env: {NCCL_DEBUG: 'INFO'}}
      - {text: Give the trainer and the engine the same NCCL_CUMEM_ENABLE, confirmed: false}
      - {text: Try without peer-to-peer, env: {NCCL_P2P_DISABLE: '1'}, confirmed: false}
    sources:
      - https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/init.cc
      - https://github.com/OpenRLHF/OpenRLHF/issues/1193
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: NCCL error: unhandled cuda error (run with NCCL_DEBUG=INFO for details)

  - id: nccl-error
    category: communication
    fallback: true
    match: {message: 'NCCL [Ee]rror|nccl(?:System|Internal)Error|ncclInvalid(?:Usage|Argument)'}
    title: NCCL failed
    cause: Its message gives only the kind of failure. The reason is on a line with NCCL WARN, if NCCL_DEBUG was set.
    fixes:
      - {text: Have NCCL say why, env: {NCCL_DEBUG: 'INFO'}}
      - {text: 'On several nodes, set NCCL_SOCKET_IFNAME; in a container, raise --shm-size', confirmed: false}
      - text: Rule out InfiniBand and peer-to-peer
        env: {NCCL_IB_DISABLE: '1', NCCL_P2P_DISABLE: '1'}
        confirmed: false
    sources: [https://github.com/NVIDIA/nccl/blob/v2.21.5-1/src/init.cc]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: NCCL error: internal error - please report this issue to the NCCL developers

  - id: nccl-watchdog-stuck
    category: communication
    role: follow-on
    transient: true
    match: {line: 'ProcessGroupNCCL''s watchdog got stuck for'}
    title: NCCL's watchdog was blocked, and torch ended the process
    cause: A CUDA call hung, or a thread held Python's lock for minutes.
    fixes:
      - {text: 'If the rank was only busy, wait longer', env: {TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC: '3600'}}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/ProcessGroupNCCL.cpp]
    sample: |
      [PG ID 0 Rank 2] ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress in monitoring enqueued collectives.

  - id: gloo-wrong-interface
    category: communication
    match:
      - {message: 'Gloo connectFullMesh failed|Unable to find (?:address for|interface for)'}
      - {message: 'gloo/transport\S* ?.{0,40}connect \['}
    title: Gloo can't connect the ranks
    cause: >-
      It uses the address that the host's name resolves to. That is often loopback or an interface that other nodes
      can't reach.
    fixes:
      - text: Set GLOO_SOCKET_IFNAME to the cluster's interface on every node, before Ray starts
        command: ip -brief address
      - {text: Map each host's name to its real address in /etc/hosts, confirmed: false}
    sources: [https://github.com/verl-project/verl/issues/967]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Gloo connectFullMesh failed with [gloo/transport/tcp/pair.cc:144] no error

  - id: gloo-timeout
    category: communication
    role: follow-on
    transient: true
    match: {message: 'Timed out waiting \d+ms for (?:recv|send) operation|failed to pass monitoredBarrier'}
    title: A CPU collective timed out waiting for another rank
    cause: One rank died, hung, or was still generating or saving.
    fixes:
      - {text: 'If a rank is only slow, raise {@collective_timeout}', set: {'@collective_timeout': 7200}}
      - {text: 'See where the others wait, with py-spy dump'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/distributed_c10d.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:81] Timed out waiting 1800000ms for recv operation to complete

  - id: port-in-use
    category: communication
    transient: true
    match: {message: 'EADDRINUSE|[Aa]ddress already in use'}
    title: A port that the job needs is taken
    cause: >-
      Another job, or what is left of an earlier one, listens on it. Workers that pick free ports at the same moment can
      collide too.
    fixes:
      - text: >-
          Choose another with --master_port, --main_process_port or MASTER_PORT; if it was picked at random, relaunch
      - {text: See who holds it, command: ss -ltnp}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/socket.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistNetworkError: The server socket has failed to listen on any local network address. port: 29500, code: -98, name: EADDRINUSE

  - id: ranks-did-not-join
    category: communication
    transient: true
    match: {message: 'waiting for clients\. (?P<joined>\d+)/(?P<all>\d+) clients joined'}
    title: Only {joined} of {all} ranks joined
    cause: >-
      The others crashed on starting, were never launched, or can't reach the first rank. The world size may be larger
      than what was started.
    fixes:
      - {text: 'Check the node and process counts, and read the missing ranks'' logs'}
      - {text: Check that every node can reach MASTER_ADDR and MASTER_PORT}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/TCPStore.cpp]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. 8/16 clients joined.

  - id: master-unreachable
    category: communication
    transient: true
    match:
      - {message: 'The client socket has (?:timed out after|failed to connect to any network address)'}
      - {exception: [RendezvousTimeoutError, RendezvousConnectionError]}
    title: A rank can't reach the first rank
    cause: MASTER_ADDR or its port is wrong or blocked, or the first rank never started.
    fixes:
      - {text: 'Give every node the same MASTER_ADDR and port, at an address that all can reach'}
      - {text: Read the first rank's log}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/socket.cpp
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/elastic/rendezvous/api.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistNetworkError: The client socket has timed out after 600000ms while trying to connect to (192.0.2.5, 29500).

  - id: rank-late-for-group
    category: communication
    role: follow-on
    transient: true
    match:
      message: 'is setting up NCCL communicator and retrieving ncclUniqueId|Timed out initializing process group in store based barrier'
    title: A rank never came to set up a process group
    cause: It crashed, or was still loading or preparing data when the others stopped waiting.
    fixes:
      - {text: Read rank 0's log}
      - {text: 'If it is only slow, raise {@collective_timeout}', set: {'@collective_timeout': 7200}}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/distributed_c10d.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistBackendError: [3] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0'

  - id: distributed-error
    category: communication
    fallback: true
    role: follow-on
    match:
      - {exception: [DistNetworkError, DistStoreError]}
      - {message: 'gloo/transport/|RuntimeError: Socket Timeout'}
    title: The ranks lost touch with each other
    cause: A connection between them failed or timed out. Usually one rank ended first.
    fixes:
      - {text: Open the other ranks' or nodes' logs}
      - {text: 'On several nodes, set GLOO_SOCKET_IFNAME and NCCL_SOCKET_IFNAME', confirmed: false}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/distributed/__init__.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      torch.distributed.DistStoreError: wait timeout after 600000ms, keys: /default_pg/0
