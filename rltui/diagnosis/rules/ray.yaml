# Starting Ray, reaching it, and passing objects through it.
version: 1
rules:
  - id: ray-worker-not-registered
    category: cluster
    ends_job: true
    match: {line: 'Unable to register worker with raylet|Failed to register worker \S* ?to Raylet'}
    title: Ray's first workers couldn't register
    cause: >-
      Ray starts a worker for every core of the machine, which can be far more than Slurm or the container allows. A
      crash of its agent has the same effect.
    fixes:
      - {text: 'Pass num_cpus to ray.init, or --num-cpus to ray start'}
      - {text: Read raylet.err and dashboard_agent.log, command: rltui tail /tmp/ray/session_latest}
    sources:
      - https://github.com/verl-project/verl/blob/v0.9.0/docs/faq/faq.rst
      - https://github.com/ray-project/ray/issues/21479
    sample: |
      core_worker.cc:201: Failed to register worker 01000000ff to Raylet. IOError: [RayletClient] Unable to register worker with raylet. No such file or directory

  - id: ray-node-start-timeout
    category: cluster
    transient: true
    match:
      message: 'The current node (?:timed out during startup|has not been updated within)|seconds while waiting for node to startup'
    title: Ray's own processes didn't come up in time
    cause: >-
      The raylet or its agent crashed or started slowly. Few CPUs, a slow file system and leftovers of an earlier Ray
      all do it.
    fixes:
      - {text: Read raylet.err and dashboard_agent.log, command: rltui tail /tmp/ray/session_latest}
      - text: If no other Ray job of yours is on this node, clear the leftovers
        command: ray stop --force
        confirmed: false
      - {text: 'Pass the CPUs that you were granted as num_cpus, and keep RAY_TMPDIR on a local disk', confirmed: false}
    sources:
      - https://github.com/ray-project/ray/blob/master/python/ray/_private/node.py
      - https://github.com/ray-project/ray/issues/65983
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      Exception: The current node timed out during startup. This could happen because some of the raylet failed to startup.

  - id: ray-agent-failed
    category: dependency
    match: {line: 'The raylet exited immediately because (?:one|the) Ray agent failed'}
    title: Ray's agent crashed, and took the node with it
    cause: Usually grpcio, aiohttp or opentelemetry doesn't match this Ray, or one of the agent's ports is taken.
    fixes:
      - {text: Read dashboard_agent.log and runtime_env_agent.log, command: rltui tail /tmp/ray/session_latest}
      - {text: Install what the agent needs, command: 'pip install ''ray[default]''', confirmed: false}
    sources: [https://github.com/ray-project/ray/issues/21479]
    sample: |
      agent_manager.cc:84: The raylet exited immediately because one Ray agent failed, agent_name = dashboard_agent.

  - id: ray-no-cluster
    category: cluster
    match: {message: 'Could not find any running Ray instance'}
    title: No Ray cluster is running here
    cause: The address is "auto", which looks for one started on this node, with the same temporary folder.
    fixes:
      - {text: Start one, command: ray start --head}
      - {text: 'Set RAY_ADDRESS to the head node, or remove it to get a local Ray'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/services.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ConnectionError: Could not find any running Ray instance. Please specify the one to connect to by setting `--address` flag.

  - id: ray-several-clusters
    category: cluster
    match: {message: 'Found multiple active Ray instances'}
    title: Several Ray clusters are running on this node
    cause: Other users' and leftover ones count, so "auto" can't choose.
    fixes:
      - {text: 'Set RAY_ADDRESS to yours, or to local for a fresh one', env: {RAY_ADDRESS: 'local'}}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/services.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ConnectionError: Found multiple active Ray instances: {'192.0.2.5:6379', '192.0.2.5:61022'}.

  - id: ray-head-unreachable
    category: cluster
    transient: true
    match:
      - {line: 'Failed to connect to GCS within \d+ seconds'}
      - message: 'Failed to (?:start|connect to) GCS\. |Did GCS start successfully|Timed out while waiting for GCS to become available'
    title: Ray's head node doesn't answer
    cause: >-
      It was stopped, hasn't started yet, or is behind a firewall. A stale RAY_ADDRESS or /tmp/ray/ray_current_cluster
      can name one that is long gone.
    fixes:
      - {text: See whether it is up, command: ray status}
      - {text: 'On one node, ignore old clusters', env: {RAY_ADDRESS: 'local'}}
      - {text: 'Add the nodes to no_proxy, and open the head''s port to them', confirmed: false}
    sources:
      - https://github.com/ray-project/ray/blob/master/python/ray/_private/node.py
      - https://github.com/ray-project/ray/blob/master/python/ray/_private/utils.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Failed to connect to GCS. Last connection error: RPC Error message: Deadline Exceeded

  - id: ray-job-server-unreachable
    category: cluster
    match: {message: 'Failed to connect to Ray at address'}
    title: Ray's job server doesn't answer
    cause: >-
      `ray job submit` talks to the dashboard, on port 8265 of the head. Ray isn't started, or is installed without it.
    fixes:
      - {text: Start the head first, command: ray start --head}
      - {text: Install the dashboard, command: 'pip install ''ray[default]'''}
      - {text: 'Check the address, and add it to no_proxy if you use a proxy'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/dashboard/modules/dashboard_sdk.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ConnectionError: Failed to connect to Ray at address: http://127.0.0.1:8265.

  - id: ray-head-has-no-token
    category: cluster
    match: {line: 'Token authentication is enabled but no authentication token was found'}
    title: Ray won't start without a token
    cause: Recent releases turn token authentication on by default, and `ray start` doesn't make a token.
    fixes:
      - {text: 'Make one, and copy ~/.ray/auth_token to every node', command: ray get-auth-token --generate}
      - {text: 'On a network that you trust, do without', env: {RAY_AUTH_MODE: disabled}}
    sources: [https://docs.ray.io/en/latest/ray-security/token-auth.html]
    sample: |
      Token authentication is enabled but no authentication token was found. Run `ray get-auth-token --generate` to create one, then put that token on every node of the cluster before starting it.

  - id: ray-token-missing-or-unwanted
    category: cluster
    match:
      - {message: 'Token authentication is enabled on this client|Unauthorized: Missing authentication token'}
      - {message: 'InvalidAuthToken: Authentication token is missing'}
      - {exception: AuthenticationError, message: 'RAY_AUTH_(?:MODE|TOKEN)'}
    title: Ray's client and cluster disagree about a token
    cause: >-
      Either the cluster wants a token that this client lacks, or it has none and the client expects one, as recent
      releases do by default.
    fixes:
      - {text: 'Set RAY_AUTH_TOKEN to the cluster''s, which this prints on its head', command: ray get-auth-token}
      - {text: If the cluster has no token, env: {RAY_AUTH_MODE: disabled}}
    sources: [https://docs.ray.io/en/latest/ray-security/token-auth.html]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            ray.init(address="auto")
        ray.exceptions.AuthenticationError: Token authentication is enabled on this client, but it has no token or the cluster has token authentication disabled.
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 79, in main
            client.submit_job(entrypoint=command)
        RuntimeError: Request failed with status code 401: Unauthorized: Missing authentication token.

  - id: ray-token-wrong
    category: cluster
    match:
      - {message: 'Token authentication is enabled but the authentication token is invalid or incorrect'}
      - {message: 'Forbidden: Invalid authentication token'}
    title: Ray rejected the token
    cause: It is another cluster's, or the head has made a new one. RAY_AUTH_TOKEN beats the file ~/.ray/auth_token.
    fixes:
      - {text: 'Set RAY_AUTH_TOKEN to the cluster''s, which this prints on its head', command: ray get-auth-token}
    sources: [https://docs.ray.io/en/latest/ray-security/token-auth.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          client.submit_job(entrypoint=command)
      ray.exceptions.AuthenticationError: Authentication failed: Forbidden: Invalid authentication token

      Token authentication is enabled but the authentication token is invalid or incorrect. To connect, copy the token to a file that RAY_AUTH_TOKEN_PATH points to.

  - id: ray-file-not-uploaded
    category: cluster
    role: warning
    match:
      - line: '^\S+: (?:line \d+: )?(?:cd: )?(?P<path>[^/\s:][^\s:]*): No such file or directory$'
        before: 'Running entrypoint for job|Runtime env is setting up'
    title: '{path} is not in the folder that Ray was given'
    cause: A Ray job runs in a copy of its working folder, without the files that .gitignore or .rayignore names.
    fixes:
      - {text: 'Take it out of the ignore file, or give a path that every node has'}
    sources: [https://docs.ray.io/en/latest/ray-core/handling-dependencies.html]
    sample: |
      Running entrypoint for job raysubmit_abc: bash train.sh
      train.sh: line 2: local/env.sh: No such file or directory

  - id: ray-no-job-agent
    category: cluster
    transient: true
    match: {message: 'No available agent to submit job'}
    title: Ray has no agent to run the job
    cause: The head's dashboard agent is still starting, or has failed, as it does when another Ray holds its port.
    fixes:
      - {text: 'Wait a little after ray start, then submit again'}
      - {text: 'Give ray start a free --dashboard-agent-listen-port, and read dashboard_agent.log', confirmed: false}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/dashboard/modules/job/job_head.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Request failed with status code 500: No available agent to submit job, please try again later..

  - id: ray-job-request-refused
    category: cluster
    fallback: true
    match: {message: 'Request failed with status code (?P<status>\d+)', frame: ray/dashboard/}
    title: Ray's job server answered {status}
    cause: The dashboard failed on the request, or an HTTP proxy answered in its place.
    fixes:
      - {text: Add the head's address to no_proxy, confirmed: false}
      - {text: Read dashboard.log on the head, command: rltui tail /tmp/ray/session_latest}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/dashboard/modules/dashboard_sdk.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/ray/dashboard/modules/dashboard_sdk.py", line 121, in _raise_error
          raise RuntimeError(message)
      RuntimeError: Request failed with status code 503: .

  - id: ray-version-mismatch
    category: dependency
    match: {message: 'Version mismatch: The cluster was started with'}
    title: This Ray or Python differs from the cluster's
    cause: The cluster was started from another environment. On a shared machine it may be someone else's.
    fixes:
      - {text: 'On one node, start a Ray of your own', env: {RAY_ADDRESS: 'local'}}
      - {text: 'Restart the cluster from this environment, with the same Ray and Python on every node'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Version mismatch: The cluster was started with:
          Ray: 2.10.0

  - id: ray-head-already-running
    category: cluster
    match: {message: 'does not match persisted value|Ray is trying to start at \S+ but is already running'}
    title: A Ray head is already running on that port
    cause: An earlier run left it behind, or it is another user's.
    fixes:
      - {text: 'Use the running one, or give ray start another --port'}
      - {text: 'If it is yours and idle, stop it; this ends all your Ray jobs here', command: ray stop}
    sources:
      - https://github.com/ray-project/ray/blob/master/python/ray/_private/node.py
      - https://github.com/ray-project/ray/blob/master/python/ray/scripts/scripts.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Session name session_2 does not match persisted value b'session_1'. Perhaps there was an error connecting to Redis.

  - id: ray-ports-overlap
    category: cluster
    transient: true
    match: {message: 'Ray component \w+ is trying to use a port number (?P<port>\d+)'}
    title: Two parts of Ray want port {port}
    cause: A port that was chosen at random, or by you, lies in the workers' range.
    fixes:
      - {text: Give ray start fixed ports outside --min-worker-port and --max-worker-port}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/parameter.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Ray component worker_ports is trying to use a port number 12345 that is used by other components.

  - id: ray-socket-path-too-long
    category: cluster
    match: {message: 'AF_UNIX path (?:length cannot exceed|too long)'}
    title: The temporary folder's path is too long for a socket
    cause: A socket's path is limited to 107 bytes, and Ray adds about 65 to RAY_TMPDIR or TMPDIR.
    fixes:
      - {text: 'Point RAY_TMPDIR, and TMPDIR if you set it, at a short path', env: {RAY_TMPDIR: '/tmp/rl'}}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      OSError: AF_UNIX path length cannot exceed 107 bytes: '/a/long/path/ray/session_1/sockets/plasma_store'

  - id: ray-temp-folder-not-ours
    category: cluster
    match: {message: 'Permission denied: ''/tmp/ray'}
    title: /tmp/ray belongs to another user
    cause: Every Ray on the machine uses that folder unless told otherwise.
    fixes:
      - {text: Set RAY_TMPDIR to a short folder of your own}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/node.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      PermissionError: [Errno 13] Permission denied: '/tmp/ray/ray_current_cluster'

  - id: ray-resources-on-existing-cluster
    category: config
    match: {message: 'When connecting to an existing cluster, (?P<name>\w+)'}
    title: '{name} can''t be set when joining a running Ray'
    cause: A running cluster's resources were fixed by ray start.
    fixes:
      - {text: 'Pass it to ray start instead, or start a Ray of your own', env: {RAY_ADDRESS: 'local'}}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: When connecting to an existing cluster, num_cpus and num_gpus must not be provided.

  - id: ray-more-gpus-than-visible
    category: cluster
    match: {message: 'Attempting to start raylet with (?P<gpus>\d+) \w+, but'}
    title: Ray was told of {gpus} GPUs, and fewer are visible
    cause: --num-gpus may not exceed the entries of CUDA_VISIBLE_DEVICES.
    fixes:
      - {text: 'Lower --num-gpus, or list more GPUs in CUDA_VISIBLE_DEVICES'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/resource_and_label_spec.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Attempting to start raylet with 8 GPU, but CUDA_VISIBLE_DEVICES contains ['0', '1'].

  - id: ray-object-store-too-large
    category: host-memory
    match:
      message: 'exceeds /dev/shm size|requested object store memory size is greater than|amount of memory on this node available for tasks and actors'
    title: Ray's object store doesn't fit in this node's memory
    cause: It lives in /dev/shm, and must leave RAM for the workers.
    fixes:
      - {text: 'Start the container with a larger --shm-size, or lower --object-store-memory'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/services.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: The configured object store size (100.0 GB) exceeds /dev/shm size (16.0 GB).

  - id: ray-object-store-full
    category: host-memory
    match: {exception: ObjectStoreFullError}
    title: Ray's object store is full
    cause: Batches that are still referenced fill it, and couldn't be spilled to disk. Images make them large.
    fixes:
      - {text: 'Raise --object-store-memory, and /dev/shm with it'}
      - {text: See what holds the objects, command: ray memory}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.ObjectStoreFullError: Failed to put object 00ff in object store because it is full.

  - id: ray-spill-disk-full
    category: disk
    match: {exception: OutOfDiskError}
    title: Ray has no disk left to spill objects to
    cause: Objects that don't fit in memory go to its temporary folder, whose disk is over 95% full.
    fixes:
      - {text: 'Point RAY_TMPDIR at a larger local disk, or delete old sessions', command: du -sh /tmp/ray/*}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.OutOfDiskError: Local disk is full

  - id: ray-disk-nearly-full
    category: disk
    role: warning
    match: {line: 'is over \d+% full, available space'}
    title: The disk under Ray's temporary folder is over 95% full
    cause: The run goes on, unless Ray has to spill objects there.
    fixes:
      - {text: Point RAY_TMPDIR at a disk with more room}
    sources: [https://github.com/ray-project/ray/blob/master/src/ray/common/file_system_monitor.cc]
    sample: |
      (raylet) file_system_monitor.cc:116: /tmp/ray/session_1 is over 95% full, available space: 20.1 GB; capacity: 900 GB.

  - id: ray-request-unsatisfiable
    category: cluster
    role: warning
    match: {line: 'No available node types can fulfill|The actor or task with ID \S+ cannot be scheduled right now'}
    title: Ray has no node for what the job asks
    cause: The job waits for ever unless such a node joins. It wants more GPUs or CPUs than a node has free.
    fixes:
      - {text: Compare the demands with what the nodes have, command: ray status}
      - {text: 'Ask for fewer GPUs a node, or give ray start more --num-cpus and --num-gpus'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/autoscaler/_private/autoscaler.py]
    sample: |
      (autoscaler +9s) Error: No available node types can fulfill resource request {'GPU': 8.0, 'CPU': 8.0}.

  - id: ray-unschedulable
    category: cluster
    match:
      - {exception: [ActorUnschedulableError, TaskUnschedulableError]}
      - {message: 'Cannot schedule \S+ with the placement group because the resource request'}
    title: Ray can't place a worker
    cause: It asks for more than its placement group reserved, or for a node that has gone.
    fixes:
      - {text: Compare the GPUs and CPUs that each role asks for with what the nodes have, command: ray status}
    sources:
      - https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py
      - https://github.com/ray-project/ray/blob/master/python/ray/util/placement_group.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.ActorUnschedulableError: The actor is not schedulable: The node specified via NodeAffinitySchedulingStrategy doesn't exist any more

  - id: ray-working-dir-too-large
    category: cluster
    match: {message: 'Package size \([^)]+\) exceeds the maximum size|status code 413'}
    title: The job's working folder is too large to upload
    cause: Ray zips working_dir and sends it to the cluster, with any data, checkpoints and .git in it.
    fixes:
      - {text: 'List data, checkpoints and .git under excludes in the runtime environment, or move them out'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/runtime_env/packaging.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Package size (812.00MiB) exceeds the maximum size of 512.00MiB.

  - id: ray-runtime-env-conflict
    category: config
    match: {message: 'Failed to merge the Job''s runtime env'}
    title: The job and the trainer both set one runtime variable
    cause: Ray refuses a key that is in both `ray job submit`'s runtime environment and ray.init's.
    fixes:
      - {text: Let the trainer's win, env: {RAY_OVERRIDE_JOB_RUNTIME_ENV: '1'}}
      - {text: Remove the repeated variable from the job's runtime environment}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Failed to merge the Job's runtime env {'env_vars': {'NCCL_DEBUG': 'INFO'}} with a ray.init's runtime env

  - id: ray-runtime-env-not-text
    category: config
    match: {message: 'runtime_env\[''env_vars''\] must be of type'}
    title: A variable in Ray's runtime environment isn't text
    cause: YAML and Hydra read 1 and true as a number and a boolean.
    fixes:
      - {text: 'Quote every value under env_vars; in an override, write "''1''"'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/runtime_env/validation.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      TypeError: runtime_env['env_vars'] must be of type Dict[str, str], but the value 1 is of type <class 'int'>

  - id: ray-runtime-env-failed
    category: cluster
    fallback: true
    match: {exception: RuntimeEnvSetupError}
    title: Ray couldn't prepare a worker's environment
    cause: Installing its packages or fetching its working folder failed on a node.
    fixes:
      - {text: Read runtime_env_setup-*.log on that node, command: rltui tail /tmp/ray/session_latest}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.RuntimeEnvSetupError: Failed to set up runtime environment.

  - id: ray-cannot-pickle
    category: code
    match:
      - {message: 'Could not serialize the (?:argument|function|actor class|put value)'}
      - {message: 'cannot pickle ''[\w.]+'' object', frame: ray/}
      - {message: 'Can''t pickle <function \w+.{0,200}(?:custom_module|attribute lookup|not the same object)'}
    title: An object can't be sent to another process
    cause: >-
      Arguments, and whatever a function refers to, are pickled. Locks, clients and functions loaded from a file path
      can't be.
    fixes:
      - {text: 'Create the object inside the worker, or move the function into an importable module'}
      - {text: Find the member at fault with ray.util.inspect_serializability}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/util/check_serialize.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/ray/cloudpickle/cloudpickle.py", line 112, in dump
          return super().dump(obj)
      TypeError: cannot pickle '_thread.RLock' object

  - id: ray-module-missing-on-worker
    category: dependency
    match:
      - {message: 'No module named ''(?P<module>[\w.]+)''', frame: ray/_private/serialization.py}
      - {message: 'No module named ''(?P<module>[\w.]+)''', frame: ray/_private/function_manager.py}
      - {message: 'System error: No module named ''(?P<module>[\w.]+)'''}
    title: A Ray worker can't import {module}
    cause: The driver can, but workers use the environment and folder that Ray was started from.
    fixes:
      - {text: 'Install it on every node, or put its folder on PYTHONPATH before ray start'}
      - text: For transformers_modules, use one shared HF_HOME and put its modules folder on PYTHONPATH
        confirmed: false
    sources:
      - https://github.com/ray-project/ray/blob/master/python/ray/_private/serialization.py
      - https://github.com/ray-project/ray/blob/master/python/ray/_private/function_manager.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.RaySystemError: System error: No module named 'my_rewards'

  - id: ray-cuda-tensor-on-cpu-worker
    category: code
    match: {message: 'Attempting to deserialize object on (?:a )?CUDA device'}
    title: A GPU tensor reached a process without that GPU
    cause: >-
      A worker returned it, or a file holds it. Ray hides GPUs from processes that didn't ask for one, such as the
      driver.
    fixes:
      - {text: 'Call .cpu() or .item() on what the worker returns, metrics included'}
      - {text: 'When loading a file, pass map_location="cpu"'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/serialization.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Attempting to deserialize object on a CUDA device but torch.cuda.is_available() is False.

  - id: ray-actor-import-failed
    category: dependency
    role: follow-on
    match:
      message: 'The actor with name \w+ failed to import on the worker|You set the async flag, but the actor does not have any coroutine'
    title: A Ray actor's class couldn't be imported on its worker
    cause: Ray put a stand-in in its place. The import's own error is in the worker's log.
    fixes:
      - {text: 'Import the actor''s module by hand on that node, in the environment that started Ray'}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/_private/function_manager.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: The actor with name LLMRayActor failed to import on the worker.

  - id: ray-actor-name-taken
    category: cluster
    match:
      message: 'The name \S+ \(namespace=\S+\) is already taken|Actor with name ''\S+'' already exists|placement group ''?\S+ because name .{1,100} already exists'
    title: A named Ray actor already exists
    cause: An earlier run left it behind, or two jobs share the cluster and its namespace.
    fixes:
      - {text: 'End the earlier job, or give each job a Ray of its own', command: ray list actors --filter state=ALIVE}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/actor.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: The name vllm_server_0 (namespace=None) is already taken.

  - id: ray-click-too-new
    category: dependency
    match: {message: 'is not a valid Sentinel'}
    title: Ray's command line doesn't work with click 8.3
    cause: Ray copies its commands when it starts, which click 8.3.0 broke.
    fixes:
      - {text: Go back to click 8.2, command: pip install click==8.2.1}
    sources: [https://github.com/ray-project/ray/issues/56747]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: <object object at 0x7f00> is not a valid Sentinel

  - id: open-file-limit
    category: cluster
    match: {line: 'Too many open files'}
    title: A process reached its limit on open files
    cause: >-
      Ray keeps a socket to every worker, and data loaders share tensors as files. The usual limit of 1024 is too low.
    fixes:
      - {text: 'Raise it before Ray starts, on every node', command: ulimit -n 65535}
    sources:
      - https://github.com/NVIDIA-NeMo/RL/issues/988
      - https://github.com/pytorch/pytorch/blob/main/torch/utils/data/dataloader.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      OSError: [Errno 24] Too many open files

  - id: thread-limit
    category: cluster
    match:
      - line: 'thread: Resource temporarily unavailable|pthread_create failed|Thread creation failed: Resource temporarily'
      - {message: 'can''t start new thread|ThreadPoolBuildError'}
    title: The job reached its limit on threads
    cause: >-
      Ray starts a worker for every core that it sees, and each starts thread pools as large. `ulimit -u` or the
      container's pids limit stops them.
    fixes:
      - {text: Raise the limit before Ray starts, command: ulimit -u 65535}
      - text: Keep the thread pools small
        env: {OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1', RAYON_NUM_THREADS: '4'}
      - {text: 'In a container, raise --pids-limit, or give ray start fewer --num-cpus'}
    sources:
      - https://github.com/verl-project/verl/issues/719
      - https://github.com/ray-project/ray/issues/8546
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: can't start new thread

  - id: ray-object-lost
    category: cluster
    role: follow-on
    transient: true
    match:
      exception: [ObjectLostError, ObjectFetchTimedOutError, ObjectReconstructionFailedError, LocalRayletDiedError]
    title: Ray lost an object or its node's raylet
    cause: The node that held it died, ran out of RAM, or can't be reached.
    fixes:
      - {text: 'See which nodes are left, and read their raylet.out', command: ray status}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.LocalRayletDiedError: The task's local raylet died. Check raylet.out for more information.

  - id: ray-wait-timed-out
    category: cluster
    fallback: true
    transient: true
    match: {exception: GetTimeoutError}
    title: A Ray call didn't finish in time
    cause: '{own_frame} waited for it. At start-up that usually means that the GPUs or CPUs it asked for aren''t free.'
    fixes:
      - {text: Look for pending demands, command: ray status}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.GetTimeoutError: Get timed out: some object(s) not ready.

  - id: ray-internal-check
    category: cluster
    fallback: true
    role: follow-on
    match: {line: 'An unexpected system state has occurred|Check failed: objects_valid'}
    title: Ray stopped on one of its own checks
    cause: It often follows another failure, such as an exception that couldn't be pickled, or a signal inside a task.
    fixes:
      - {text: Read the workers' own logs, command: rltui tail /tmp/ray/session_latest}
      - {text: 'Remove signal.alarm timeouts from reward code, or try another Ray release', confirmed: false}
    sources:
      - https://github.com/verl-project/verl/issues/2380
      - https://github.com/ray-project/ray/issues/65983
    sample: |
      task_receiver.cc:219: Check failed: objects_valid

  - id: ray-error
    category: cluster
    fallback: true
    match:
      - {exception: [RaySystemError, RpcError]}
      - exception: [ConnectionError, RuntimeError, ValueError, TimeoutError, OSError, Exception]
        frame: ray/_private/node.py
      - exception: [ConnectionError, RuntimeError, ValueError, TimeoutError, OSError, Exception]
        frame: ray/_private/services.py
    title: Ray itself failed
    cause: No rule knows this error. It was raised at {frame}.
    fixes:
      - {text: Read Ray's own logs, command: rltui tail /tmp/ray/session_latest}
      - {text: See whether the cluster is whole, command: ray status}
    sources: [https://github.com/ray-project/ray/blob/master/python/ray/exceptions.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ray.exceptions.RaySystemError: System error: Broken pipe
