# NeMo-RL's own checks, its workers' environments and its weight sync.
version: 1
rules:
  - id: nemo-rl-cluster-too-small
    category: cluster
    role: warning
    match:
      - {line: 'Not enough [GC]PUs available\. Requested'}
      - {message: Timed out waiting for placement groups to be ready}
    title: The Ray cluster has less than the config asks for
    cause: A node hasn't joined, the counts are wrong, or another job holds the GPUs.
    keys: [cluster.num_nodes, cluster.gpus_per_node]
    fixes:
      - {text: Match cluster.num_nodes and cluster.gpus_per_node to what Ray has, command: ray status}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/distributed/virtual_cluster.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 28, in main
      nemo_rl.distributed.virtual_cluster.ResourceInsufficientError: Not enough GPUs available. Requested 8 GPUs, but only 4 are available in the cluster.

  - id: nemo-rl-placement-gave-up
    category: cluster
    role: follow-on
    match:
      - {message: Maximum number of retries reached \(\d+\)\. Cluster resources}
    title: NeMo-RL gave up waiting for its GPUs
    cause: Each try printed what the cluster lacked.
    keys: [cluster.num_nodes, cluster.gpus_per_node]
    fixes:
      - {text: Match cluster.num_nodes and cluster.gpus_per_node to what Ray has, command: ray status}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/distributed/virtual_cluster.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 89, in main
      nemo_rl.distributed.virtual_cluster.ResourceInsufficientError: Maximum number of retries reached (6). Cluster resources may be insufficient

  - id: nemo-rl-refit-failed
    category: communication
    role: follow-on
    match:
      - {message: Updating weights for the generation policy failed during refit}
    title: The new weights didn't reach the generation engine
    cause: >-
      The vLLM worker printed its own error just before this one. Expandable segments in a container are a common
      reason.
    fixes:
      - {text: Turn off expandable segments, env: {PYTORCH_CUDA_ALLOC_CONF: 'expandable_segments:False'}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/algorithms/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      RuntimeError: Error: Updating weights for the generation policy failed during refit.

  - id: nemo-rl-generation-resources
    category: config
    match:
      - {message: 'policy\.generation\.colocated\.resources\.(?P<key>\w+) must be'}
    title: The GPUs for non-colocated generation aren't set right
    cause: On one node, give generation some of its GPUs. On several, give it whole nodes.
    keys: ['policy.generation.colocated.resources.{key}']
    fixes:
      - {text: 'Set policy.generation.colocated.resources.{key} as the message says'}
      - {text: Or share the GPUs, set: {policy.generation.colocated.enabled: true}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/algorithms/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 32, in main
      AssertionError: policy.generation.colocated.resources.gpus_per_node must be > 0 when cluster.num_nodes = 1 and inference is non-colocated, but got None.

  - id: nemo-rl-rollout-not-whole-batches
    category: batch-split
    match:
      - {message: 'Total batch size \((?P<dividend>\d+)\) is not a multiple of batch_size \((?P<divisor>\d+)\)'}
    title: '{dividend} samples don''t split into training batches of {divisor}'
    cause: Prompts per step times generations per prompt must be a multiple of policy.train_global_batch_size.
    fixes:
      - text: Train on the whole rollout at once
        set: {policy.train_global_batch_size: '{dividend}'}
        effect: experiment
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/distributed/batched_data_dict.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 24, in main
      AssertionError: Total batch size (96) is not a multiple of batch_size (64)

  - id: nemo-rl-batch-not-whole-shards
    category: batch-split
    match:
      - {message: 'Batch size \((?P<dividend>\d+)\) is not a multiple of shards \((?P<divisor>\d+)\)'}
      - {message: '= (?P<dividend>\d+) must be divisible by data_parallel size (?P<divisor>\d+)'}
    title: '{dividend} samples don''t split over {divisor} data-parallel ranks'
    cause: The rollout, the training batch and each validation batch are shared out evenly.
    keys: [policy.train_global_batch_size, grpo.num_prompts_per_step]
    fixes:
      - text: Make policy.train_global_batch_size and grpo.num_prompts_per_step multiples of {divisor}
        effect: experiment
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/distributed/batched_data_dict.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 83, in main
      AssertionError: Batch size (32) is not a multiple of shards (6)

  - id: nemo-rl-micro-batch
    category: batch-split
    match:
      - message: Data dict size \((?P<dividend>\d+)\) is not a multiple of the provided microbatch size \((?P<divisor>\d+)\)
    title: A rank's {dividend} samples don't split into micro-batches of {divisor}
    cause: policy.train_micro_batch_size and policy.logprob_batch_size must each divide a rank's share.
    fixes:
      - {text: Use micro-batches of 1, set: {policy.train_micro_batch_size: 1, policy.logprob_batch_size: 1}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/distributed/batched_data_dict.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 38, in main
      AssertionError: Data dict size (6) is not a multiple of the provided microbatch size (4)

  - id: nemo-rl-token-budget
    category: sequence-length
    match:
      - {message: 'sequence length of (?P<length>\d+), however max microbatch size is (?P<budget>\d+)'}
    title: A sequence of {length} tokens exceeds the micro-batch's {budget}
    cause: Dynamic batching can't split one sequence.
    fixes:
      - {text: Raise train_mb_tokens and logprob_mb_tokens under policy.dynamic_batching to the longest padded sequence}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/distributed/batched_data_dict.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 61, in main
      AssertionError: got an input of padded (64) sequence length of 4160, however max microbatch size is 4096 tokens

  - id: nemo-rl-packing-and-dynamic
    category: config
    match:
      - message: Dynamic Batching is exclusive of Sequence Packing|Sequence Packing is exclusive of Dynamic|Dynamic batching is only supported for single pipeline
    title: Dynamic batching can't go with packing or a pipeline
    cause: >-
      Packing and dynamic batching are two ways to fill a micro-batch, and only packing works across pipeline stages.
    fixes:
      - {text: Turn off dynamic batching, set: {policy.dynamic_batching.enabled: false}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/models/policy/lm_policy.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 48, in main
      AssertionError: Sequence Packing is exclusive of Dynamic Batching. Please disable Dynamic Batching

  - id: nemo-rl-backend-choice
    category: config
    match:
      - {message: Configure either Megatron|Please either set policy\.megatron_cfg\.enabled}
    title: Exactly one training backend must be on
    cause: Turning on Megatron doesn't turn off DTensor.
    fixes:
      - {text: Use DTensor, set: {policy.dtensor_cfg.enabled: true, policy.megatron_cfg.enabled: false}}
      - {text: Use Megatron, set: {policy.dtensor_cfg.enabled: false, policy.megatron_cfg.enabled: true}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/models/policy/lm_policy.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 78, in main
      ValueError: Configure either Megatron (policy.megatron_cfg.enabled=true) or DTensor (policy.dtensor_cfg.enabled=true), not both.

  - id: nemo-rl-parallel-layout
    category: config
    match:
      - {message: 'World size \((?P<dividend>\d+)\) must be divisible by PP \* CP \* TP \((?P<divisor>\d+)\)'}
      - {message: 'Got world size (?P<dividend>\d+) and model parallel size \(TP \* PP\) (?P<divisor>\d+)'}
      - {message: 'World size \((?P<dividend>\d+)\) (?:is insufficient for the parallelism|must equal to dp_size)'}
    title: The parallel sizes don't fit {dividend} GPUs
    cause: The product of the tensor, pipeline and context parallel sizes must divide the number of GPUs.
    keys: [cluster.gpus_per_node, cluster.num_nodes]
    fixes:
      - {text: 'Lower tensor_parallel_size or the other sizes, or raise cluster.gpus_per_node'}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/models/policy/lm_policy.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 85, in main
      ValueError: World size (6) must be divisible by PP * CP * TP (4).

  - id: nemo-rl-arch-list
    category: config
    match:
      - {message: TORCH_CUDA_ARCH_LIST is not set\. This is required}
    title: The Megatron backend needs TORCH_CUDA_ARCH_LIST
    cause: NVIDIA's container sets it; other environments don't.
    fixes:
      - text: Export TORCH_CUDA_ARCH_LIST with the value this prints
        command: nvidia-smi --query-gpu=compute_cap --format=csv
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/models/policy/lm_policy.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      RuntimeError: TORCH_CUDA_ARCH_LIST is not set. This is required in Megatron backend.

  - id: nemo-rl-batch-variant
    category: config
    match:
      - {message: known batch-variant accuracy issue}
      - {exception: AssertionError, frame: 'config["train_micro_batch_size"] == config["logprob_batch_size"]'}
    title: At tensor parallel 4 or more, both micro-batch sizes must match
    cause: Log-probs then depend on the batch's size, so training and scoring would disagree.
    keys: [policy.logprob_batch_size, policy.train_micro_batch_size]
    fixes:
      - {text: Set policy.logprob_batch_size equal to policy.train_micro_batch_size}
      - {text: Or use a tensor_parallel_size of 1 or 2}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/main/nemo_rl/models/policy/lm_policy.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 61, in main
      AssertionError: There is a known batch-variant accuracy issue with TP>=4 for both DTensor and Megatron backend.

  - id: nemo-rl-heads
    category: config
    match:
      - message: num_(?:key_value|attention)_heads \((?P<dividend>\d+)\) must be divisible by TP size \((?P<divisor>\d+)\)
    title: '{dividend} heads don''t split over {divisor} GPUs'
    cause: DTensor gives each GPU whole heads, the key-value heads too.
    keys: [policy.dtensor_cfg.tensor_parallel_size]
    fixes:
      - {text: 'Set policy.dtensor_cfg.tensor_parallel_size to a divisor of {dividend}'}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/models/dtensor/parallelize.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 22, in main
      AssertionError: num_key_value_heads (2) must be divisible by TP size (4)

  - id: nemo-rl-no-tensor-parallel
    category: model
    match:
      - {message: Hugging Face tp plan is not supported for|that has tied weights \(num_tied_weights}
    title: DTensor can't split this model
    cause: It has no tensor-parallel plan, or has tied weights, which early releases refuse.
    fixes:
      - {text: Train without tensor parallelism, set: {policy.dtensor_cfg.tensor_parallel_size: 1}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/models/dtensor/parallelize.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 65, in main
      AssertionError: Hugging Face tp plan is not supported for MyModel, please set dtensor_cfg.tensor_parallel_size to 1

  - id: nemo-rl-context-parallel-needs-packing
    category: config
    match:
      - {message: Sequence Packing must be enabled to use Context Parallelism|\(CP>1\) requires sequence packing}
    title: Megatron's context parallelism needs sequence packing
    cause: It splits packed sequences only.
    fixes:
      - {text: Turn on packing, set: {policy.sequence_packing.enabled: true, policy.dynamic_batching.enabled: false}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/models/policy/workers/megatron_policy_worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 36, in main
      AssertionError: Sequence Packing must be enabled to use Context Parallelism with MCore

  - id: nemo-rl-conversion-not-shared
    category: checkpoint
    match:
      - {message: Pretrained run config not found at}
    title: This node can't see the model converted for Megatron
    cause: Rank 0 converts it once, into a folder that isn't shared or that an interrupted run left half written.
    fixes:
      - {text: Point NRL_MEGATRON_CHECKPOINT_DIR at an empty folder that every node mounts}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/models/policy/workers/megatron_policy_worker.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 60, in main
      FileNotFoundError: Pretrained run config not found at /cache/nemo_rl/m/iter_0000000/run_config.yaml on rank=8.

  - id: nemo-rl-stale-conversion
    category: checkpoint
    match:
      - {message: got an unexpected keyword argument|Error locating target, frame: instantiate_utils.py}
      - {message: unexpected keyword argument, exception: InstantiationException, before: '[Mm]egatron'}
    title: The cached Megatron conversion is from another release
    cause: NeMo-RL reuses the converted model, whose saved config names options that this Megatron doesn't have.
    fixes:
      - {text: 'Delete the model''s folder under HF_HOME/nemo_rl, or NRL_MEGATRON_CHECKPOINT_DIR'}
      - {text: 'In recent releases, set policy.megatron_cfg.force_reconvert_from_hf to true'}
    sources: [https://github.com/NVIDIA-NeMo/RL/issues/1228]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/megatron/bridge/utils/instantiate_utils.py", line 28, in _call_target
      TypeError: Provider.__init__() got an unexpected keyword argument 'old_option'

  - id: nemo-rl-worker-environment
    category: dependency
    match:
      - {message: Please check that the py_executable}
      - {message: No module named, frame: nemo_rl/models/}
      - {message: No module named 'ray', before: ray_venvs|nemo_rl}
    title: A worker's own environment lacks a package
    cause: Each kind of worker has a cached venv. It is stale, its build broke off, or the clone has no submodules.
    fixes:
      - {text: Fetch the submodules, command: git submodule update --init --recursive}
      - &rebuild {text: Rebuild the workers' environments once, env: {NRL_FORCE_REBUILD_VENVS: 'true'}}
    sources:
      - https://github.com/NVIDIA-NeMo/RL/issues/1244
      - https://github.com/NVIDIA-NeMo/RL/issues/662
    sample: |
      Traceback (most recent call last):
        File "/srv/RL/nemo_rl/models/policy/megatron_policy_worker.py", line 67, in <module>
      ModuleNotFoundError: No module named 'megatron'

  - id: nemo-rl-venv-build
    category: dependency
    match:
      - {exception: CalledProcessError, frame: nemo_rl/utils/venvs.py}
    title: uv couldn't build a worker's environment
    cause: >-
      uv's own message is just above. It needs the network, the submodules, and headers such as libibverbs' and cuDNN's.
    fixes:
      - {text: 'Install what uv says is missing, or use NVIDIA''s container'}
      - *rebuild
    sources: [https://github.com/NVIDIA-NeMo/RL/issues/3412]
    sample: |
      Traceback (most recent call last):
        File "/srv/RL/nemo_rl/utils/venvs.py", line 38, in create_local_venv
      subprocess.CalledProcessError: Command '['uv', 'sync']' returned non-zero exit status 1.

  - id: nemo-rl-dynamic-sampling-exhausted
    category: data
    match:
      - {message: Dynamic sampling has reached the maximum allowed number of batches}
    title: Too few prompts have rewards that differ
    cause: Dynamic sampling drops prompts whose samples all score alike, and ran out of tries to fill a batch.
    fixes:
      - text: Check that the reward isn't constant, then raise the limit
        set: {grpo.dynamic_sampling_max_gen_batches: '{double}'}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/algorithms/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 34, in main
      ValueError: Dynamic sampling has reached the maximum allowed number of batches (10).

  - id: nemo-rl-needs-importance-sampling
    category: config
    match:
      - {message: 'Importance sampling (?:correction )?must be enabled for'}
    title: Async and FP8 generation need importance sampling
    cause: Their samples don't come from quite the policy being trained.
    fixes:
      - {text: Turn on the correction, set: {loss_fn.use_importance_sampling_correction: true}, effect: experiment}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/algorithms/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 47, in main
      AssertionError: Importance sampling must be enabled for vLLM FP8 generation for good convergence!

  - id: nemo-rl-needs-async-engine
    category: config
    match:
      - message: async_engine must be set to True|requires vLLM backend with vllm_cfg\.async_engine|only be used when async_engine is enabled
    title: This set-up needs vLLM's asynchronous engine
    cause: Pipeline-parallel generation and async GRPO use it.
    fixes:
      - {text: Turn it on, set: {policy.generation.vllm_cfg.async_engine: true}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/algorithms/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 31, in main
      AssertionError: Async GRPO requires vLLM backend with vllm_cfg.async_engine=True.

  - id: nemo-rl-checkpoint-metric
    category: config
    match:
      - {message: 'must start with ''val:'' or ''train:''|Metric \S+ not found in \w+ metrics'}
    title: checkpointing.metric_name names no metric
    cause: Later releases write it as val:NAME or train:NAME.
    fixes:
      - {text: Keep checkpoints by validation accuracy, set: {checkpointing.metric_name: 'val:accuracy'}}
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.5.0/nemo_rl/algorithms/grpo.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 23, in main
      AssertionError: metric_name=val_reward must start with 'val:' or 'train:'
