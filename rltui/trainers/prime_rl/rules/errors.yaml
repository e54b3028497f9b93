# What the launcher, its validators and the orchestrator refuse.
version: 1
rules:
  - id: prime-rl-partial-group
    category: batch-split
    keys: [orchestrator.batch_size, orchestrator.group_size]
    match: {line: 'Batch size must be divisible by the number of samples per problem'}
    title: The step's samples don't make whole groups
    cause: orchestrator.batch_size counts samples, not prompts.
    fixes:
      - {text: 'Make orchestrator.batch_size a multiple of {@samples_per_prompt}', effect: experiment}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/packages/prime-rl-configs/src/prime_rl/configs/orchestrator.py]
    sample: |
      Value error, Batch size must be divisible by the number of samples per problem

  - id: prime-rl-too-few-gpus
    category: hardware
    keys: [deployment.num_train_gpus, deployment.num_infer_gpus]
    match:
      - {message: 'Requested (?P<wanted>\d+) GPUs via deployment settings, but only (?P<there>\d+) physical'}
      - {line: 'Total GPU count \((?P<wanted>\d+) = [^)]{1,80}\) exceeds gpus_per_node \((?P<there>\d+)\)'}
    title: The pools take {wanted} GPUs, but the node has {there}
    cause: The trainer and the inference server each get GPUs of their own.
    fixes:
      - {text: 'Make deployment.num_train_gpus and num_infer_gpus add up to {there} or fewer'}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/src/prime_rl/entrypoints/rl.py]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/prime-rl/src/prime_rl/entrypoints/rl.py", line 120, in rl_local
        ValueError: Requested 8 GPUs via deployment settings, but only 2 physical GPU(s) are available: [0, 1]
      - |
        Value error, Total GPU count (10 = 6 train + 4 infer) exceeds gpus_per_node (8).

  - id: prime-rl-engine-grid
    category: config
    keys: [deployment.num_infer_gpus]
    match: {line: 'Number of inference GPUs must be divisible by the tensor parallel size'}
    title: The inference GPUs don't make whole engines
    cause: Each copy of the model takes as many GPUs as the tensor parallel size.
    fixes:
      - {text: 'Make {@engine_parallel} divide deployment.num_infer_gpus'}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/packages/prime-rl-configs/src/prime_rl/configs/rl.py]
    sample: |
      Assertion failed, Number of inference GPUs must be divisible by the tensor parallel size

  - id: prime-rl-set-twice
    category: config
    match: {line: 'Shared config conflicts with matching sub-config field'}
    title: A top-level key and a process's own key differ
    cause: Keys such as seq_len and model.name are copied to each process, and prime-rl won't choose between two values.
    fixes:
      - {text: Remove one key of each pair that the message lists}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/packages/prime-rl-configs/src/prime_rl/utils/validation.py]
    sample: |
      Value error, Shared config conflicts with matching sub-config field(s).

  - id: prime-rl-folder-in-use
    category: checkpoint
    match: {exception: FileExistsError, message: 'To resume the latest step of the previous run'}
    title: The output folder holds an earlier run
    cause: prime-rl won't write over a run unless it is told to resume or to delete it.
    fixes:
      - {text: 'To continue it, add --ckpt.resume-step -1, or --resume after 0.8.0'}
      - {text: 'To start again, choose another output_dir'}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/src/prime_rl/utils/pathing.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/prime-rl/src/prime_rl/utils/pathing.py", line 90, in validate_output_dir
      FileExistsError: Directory 'outputs' already contains checkpoints from a previous run. To resume the latest step of the previous run, set ckpt.resume_step=-1

  - id: prime-rl-empty-batches
    category: data
    match: {exception: RuntimeError, message: 'consecutive (?:empty|zero-)[\w -]{0,30}batch', frame: prime_rl/orchestrator}
    title: Step after step had nothing to train on
    cause: Every rollout failed or was filtered out. A group whose rewards are all equal has no advantage, and is dropped.
    fixes:
      - {text: 'Look for errors in the logs of the environments, and check that rewards vary'}
      - {text: 'Raise {@samples_per_prompt}, above all if it is 1', effect: experiment, confirmed: false}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/src/prime_rl/orchestrator/orchestrator.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/prime-rl/src/prime_rl/orchestrator/orchestrator.py", line 640, in finalize_train_batch
      RuntimeError: 10 consecutive empty train batches

  - id: prime-rl-no-server
    category: service
    role: follow-on
    match: {message: 'Inference server is not ready after \d+'}
    title: The inference server never answered
    cause: It crashed, is still loading, or wasn't started, since rl starts one only if there is an [inference] table.
    fixes:
      - {text: 'Open inference.log, in the logs folder of the run, with rltui tail'}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/tree/v0.8.0/src/prime_rl/utils]
    sample: |
      Traceback (most recent call last):
        File "/srv/prime-rl/src/prime_rl/utils/client.py", line 200, in check_health
      TimeoutError: Inference server is not ready after 1800 (>1800) seconds. Aborting...

  - id: prime-rl-process-failed
    category: config
    role: summary
    match: {line: 'Error: (?P<process>Trainer|Orchestrator|Inference) failed with exit code (?P<code>-?\d+)'}
    title: '{process} ended with exit code {code}'
    cause: Each process writes its own log, and rl shows only one of them. The cause is in that of the one that failed.
    fixes:
      - {text: 'Open the logs folder of the run, under output_dir, with rltui tail'}
    sources: [https://github.com/PrimeIntellect-ai/prime-rl/blob/v0.8.0/src/prime_rl/utils/process.py]
    sample: |
      12:00:41   ERROR Error: Trainer failed with exit code 1
