# How a job ends when something else has gone wrong: signals, and what Ray, NCCL and launchers then say.
version: 1
rules:
  - id: nccl-timeout
    category: communication
    role: follow-on
    transient: true
    match:
      - line: 'Watchdog caught collective operation timeout'
    title: A collective timed out waiting for another rank
    cause: >-
      One rank never reached the collective that the others were in: it died, hung, or was still generating a long
      response. If it was among the first collectives, the GPUs can't reach each other.
    fixes:
      - {text: 'If a rank is only slow, raise {@collective_timeout}', set: {'@collective_timeout': 7200}}
      - {text: Have NCCL say which link it uses, env: {NCCL_DEBUG: INFO}}
      - {text: 'If it hangs at the start, try without peer-to-peer', env: {NCCL_P2P_DISABLE: '1'}, confirmed: false}
    sources: &process-group [https://github.com/pytorch/pytorch/blob/main/torch/csrc/distributed/c10d/ProcessGroupNCCL.cpp]
    sample: |
      [rank1]:[E301 09:10:00.120000000 ProcessGroupNCCL.cpp:629] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=812, OpType=ALLGATHER, NumelIn=8, NumelOut=64, Timeout(ms)=600000) ran for 600012 milliseconds before timing out.

  - id: nccl-shutdown
    category: communication
    role: follow-on
    fallback: true
    transient: true
    match:
      - line: 'we are taking the entire process down|Some NCCL operations have failed or timed out'
      - line: 'NCCL communicator was aborted|watchdog thread terminated with exception'
    title: NCCL gave up and ended the process
    cause: A collective failed or timed out. The log doesn't show on which rank the trouble began.
    fixes: [{text: Have NCCL say more, env: {NCCL_DEBUG: INFO}}]
    sources: *process-group
    sample: |
      [rank1]:[E301 09:10:01.000000000 ProcessGroupNCCL.cpp:695] [Rank 1] To avoid data inconsistency, we are taking the entire process down.

  - id: peer-gone
    category: communication
    role: follow-on
    transient: true
    match:
      - message: 'Connection (?:closed|reset) by peer|remote process exited|[Ff]ailed to recv, got 0 bytes'
        frame: torch/distributed/
      - message: 'gloo/transport.{0,80}Connection (?:closed|reset) by peer|ncclRemoteError'
    title: Another rank went away
    cause: This rank lost its connection to one that had ended. That rank's own log has the reason.
    fixes: [{text: Open the other ranks' or nodes' logs}]
    sources: [https://github.com/pytorch/gloo/blob/main/gloo/transport/tcp/pair.cc]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 51, in <module>
          dist.barrier()
      RuntimeError: [../third_party/gloo/gloo/transport/tcp/pair.cc:534] Connection closed by peer [192.0.2.5]:40122

  - id: actor-died
    category: cluster
    role: follow-on
    fallback: true
    match:
      - exception: [ActorDiedError, RayActorError, ActorUnavailableError, WorkerCrashedError, OwnerDiedError]
      - line: 'A worker died or was killed while executing a task'
      - line: 'The actor is dead because its worker process has died'
    title: A Ray worker died
    cause: Ray only saw the process vanish. The usual reasons are the kernel's OOM killer and a crash in native code.
    fixes:
      - {text: Read the workers' own logs, command: rltui tail /tmp/ray/session_latest}
      - {text: See whether the kernel killed it, command: "dmesg -T | grep -i -E 'out of memory|oom-kill'"}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 70, in <module>
            ray.get(trainer.fit.remote())
        ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.
      - |
        The actor is dead because its worker process has died. Worker exit type: SYSTEM_ERROR

  - id: ray-node-lost
    category: interrupted
    transient: true
    match:
      line: 'has been marked dead because the detector has missed too many heartbeats'
    title: A node of the Ray cluster was lost
    cause: It stopped sending heartbeats. It was preempted, ran out of RAM, or lost the network.
    fixes: &resume
      - {text: 'Relaunch from the last checkpoint; {@save_every} sets how much is lost'}
      - {text: See which nodes are left, command: ray status}
    sources: [https://github.com/ray-project/ray/blob/master/src/ray/gcs/gcs_node_manager.cc]
    sample: |
      (raylet) The node with node id: 0c1d and address: 192.0.2.6 and node name: 192.0.2.6 has been marked dead because the detector has missed too many heartbeats from it.

  - id: node-died
    category: interrupted
    role: follow-on
    transient: true
    match:
      - message: 'The actor died because its node has died'
      - exception: NodeDiedError
    title: A worker's node died
    cause: It was preempted, ran out of RAM, or lost the network.
    fixes: *resume
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 70, in <module>
          ray.get(trainer.fit.remote())
      ray.exceptions.ActorDiedError: The actor died unexpectedly before finishing this task.
      The actor died because its node has died. Node Id: 0c1d

  - id: engine-died
    category: code
    role: follow-on
    match:
      - message: 'Engine core initialization failed|EngineCore encountered an issue|WorkerProc initialization failed'
      - exception: [AsyncEngineDeadError, EngineDeadError, MQEngineDeadError]
      - line: 'Received sigquit from a child process'
    title: The rollout engine's process failed
    cause: The engine runs in a process of its own, which logs the real error earlier. This log doesn't hold it.
    fixes: [{text: Keep Ray from dropping repeated lines, env: {RAY_DEDUP_LOGS: '0'}}]
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.0/vllm/v1/engine/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 30, in <module>
          engine = LLM(model=path)
      RuntimeError: Engine core initialization failed. See root cause above. Failed core proc(s): {}

  - id: segfault
    category: code
    match:
      - line: 'Fatal Python error: Segmentation fault|\*\*\* SIGSEGV received|Caught signal 11 '
      - line: '(?:^|\d |: )Segmentation fault(?: |$)|failed \(exitcode: -11\)'
    title: Native code crashed with a segmentation fault
    cause: A compiled library touched memory that wasn't its own. Most often it was built for another torch or CUDA.
    fixes:
      - {text: Have Python print the stack next time, env: {PYTHONFAULTHANDLER: '1'}}
      - {text: Check that the installed packages agree, command: pip check, confirmed: false}
    sources: &faulthandler [https://docs.python.org/3/library/faulthandler.html]
    sample: |
      Fatal Python error: Segmentation fault

      Current thread 0x00007f10 (most recent call first):
        File "/env/lib/python3.11/site-packages/triton/runtime/jit.py", line 653 in run
        File "/srv/train.py", line 9 in <module>

  - id: bus-error
    category: host-memory
    match:
      - line: 'Fatal Python error: Bus error|\*\*\* SIGBUS received|Caught signal 7 \(Bus error'
      - line: '(?:^|\d |: )Bus error(?: |\.|$)|failed \(exitcode: -7\)'
    title: A process crashed with a bus error
    cause: It touched mapped memory that had no backing. In a container that nearly always means /dev/shm is full.
    fixes:
      - {text: Start the container with --shm-size=32g or --ipc=host}
      - {text: See how large /dev/shm is, command: df -h /dev/shm}
    sources: [https://docs.nvidia.com/deeplearning/nccl/user-guide/docs/troubleshooting.html]
    sample: |
      train.sh: line 9:  2210 Bus error               (core dumped) python3 train.py

  - id: arithmetic-trap
    category: dependency
    match:
      - line: 'Fatal Python error: Floating.point exception|\*\*\* SIGFPE received|Caught signal 8 '
      - line: '(?:^|\d |: )Floating point exception(?: |$)|failed \(exitcode: -8\)'
    title: Native code crashed with a floating point exception
    cause: A compiled library divided an integer by zero. On H20 GPUs, an old cuBLAS is known to do it.
    fixes: [{text: 'On H20, install a newer cuBLAS', command: pip install nvidia-cublas-cu12==12.4.5.8}]
    sources: [https://github.com/vllm-project/vllm/issues/4392]
    sample: |
      *** SIGFPE received at time=1750000000 on cpu 3 ***
      Fatal Python error: Floating point exception

  - id: aborted
    category: code
    role: follow-on
    fallback: true
    match:
      - line: 'Fatal Python error: Aborted|\*\*\* SIGABRT received|Aborted \(core dumped\)'
      - {exception: 'c10::DistBackendError', message: 'DistBackendError$'}
    title: Native code aborted the process
    cause: A C++ library gave up, and the log doesn't hold its reason.
    fixes: [{text: Have torch print its C++ stack, env: {TORCH_SHOW_CPP_STACKTRACES: '1'}}]
    sources: *faulthandler
    sample: |
      *** SIGABRT received at time=1750000000 on cpu 3 ***

  - id: sigterm
    category: interrupted
    role: follow-on
    fallback: true
    match:
      - line: '\*\*\* SIGTERM received|Received (?:Signals\.SIG\w+|\d+) death signal|^Terminated$'
      - exception: SignalException
    title: The job was told to stop by a signal
    cause: A person, a scheduler or a closed terminal sent it. `nohup` doesn't shield torchrun from a hang-up.
    fixes: [{text: 'Launch with `rltui run`, which outlives the terminal'}]
    sources: &elastic [https://github.com/pytorch/pytorch/blob/main/torch/distributed/elastic/multiprocessing/api.py]
    sample: |
      Traceback (most recent call last):
        File "/env/bin/torchrun", line 8, in <module>
          sys.exit(main())
      torch.distributed.elastic.multiprocessing.api.SignalException: Process 311 got signal: 1

  - id: keyboard-interrupt
    category: interrupted
    role: follow-on
    match: {exception: KeyboardInterrupt}
    title: The job was interrupted with Ctrl-C
    cause: It got SIGINT. If you pressed the key because it hung, it was waiting at {frame}.
    fixes: [{text: Relaunch from the last checkpoint}]
    sources: [https://docs.python.org/3/library/exceptions.html#KeyboardInterrupt]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 70, in <module>
          ray.get(trainer.fit.remote())
      KeyboardInterrupt

  - id: launcher-summary
    category: code
    role: summary
    fallback: true
    match:
      - exception: ChildFailedError
      - line: 'failed \(exitcode: -?\d+\) local_rank|Sending process \d+ closing signal'
      - line: '\] exits with return code = |Job ''[\w-]+'' failed|Job entrypoint command failed'
      - line: 'srun: error: \S+: tasks? [\d,-]+: |srun: Job step aborted'
      - {exception: CalledProcessError, frame: accelerate/commands/}
    title: A process failed, and the launcher doesn't say why
    cause: This is only the launcher's summary. The error itself is earlier in the output, or in another file.
    fixes: [{text: 'Open the whole output, with stderr: rltui tail job.out job.err'}]
    sources: *elastic
    sample:
      - |
        E0301 09:00:01.000000 311 torch/distributed/elastic/multiprocessing/api.py:869] failed (exitcode: 1) local_rank: 2 (pid: 340) of binary: /env/bin/python
      - |
        srun: error: gpu-07: task 0: Exited with exit code 1
