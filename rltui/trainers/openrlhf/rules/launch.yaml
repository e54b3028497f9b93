# OpenRLHF's own checks, and faults of its weight sync. Later releases group the flags, as in --vllm.num_engines.
version: 1
rules:
  - id: openrlhf-rollout-batch
    category: batch-split
    match:
      - message: rollout_bac?t?c?h_size must be divisible by actor_world_size, got (?P<dividend>\d+) and (?P<divisor>\d+)
    title: '{dividend} prompts don''t split over {divisor} actor GPUs'
    cause: Each actor GPU takes an equal share of the rollout batch.
    keys: [rollout_batch_size]
    fixes:
      - {text: 'Make --rollout_batch_size a multiple of {divisor}', effect: experiment}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.5.7/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 36, in main
      AssertionError: rollout_bach_size must be divisible by actor_world_size, got 128 and 6

  - id: openrlhf-worlds-not-divisible
    category: config
    match:
      - {message: 'actor_world_size must be divisible by (?P<what>\w+), got (?P<dividend>\d+) and (?P<divisor>\d+)'}
    title: '{dividend} actor GPUs don''t split over {what} ({divisor})'
    cause: Actor ranks are paired evenly with the engines and with the critic's ranks.
    fixes:
      - {text: 'Change --actor_num_gpus_per_node, or make {what} a divisor of {dividend}'}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.5.7/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 33, in main
      AssertionError: actor_world_size must be divisible by vllm_num_engines, got 4 and 3

  - id: openrlhf-colocated-sizes-differ
    category: config
    match:
      - {message: 'must be the same when colocate (?P<first>\w+) and (?P<second>\w+) model'}
    title: The {first} and {second} models share GPUs, but ask for different counts
    cause: Colocated models use the same placement group.
    fixes:
      - {text: 'Give the {second} the num_nodes and num_gpus_per_node of the {first}'}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.5.7/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 49, in main
      AssertionError: num_nodes and num_gpus_per_node must be the same when colocate actor and ref model.

  - id: openrlhf-needs-vllm
    category: config
    match:
      - {message: ZeRO-3 is only supported when vLLM enabled|Only support `--packing_samples` with vLLM}
    title: ZeRO-3 and packing need vLLM engines
    cause: Without engines the actor generates by itself, which works with neither.
    fixes:
      - {text: 'Set --vllm_num_engines, or use --zero_stage 2 without --packing_samples'}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.5.7/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 78, in main
      AssertionError: ZeRO-3 is only supported when vLLM enabled

  - id: openrlhf-engines-not-on-all-gpus
    category: config
    match:
      - message: must be equal to vllm_num_engines \* vllm_tensor_parallel_size, got (?P<actor>\d+) and (?P<engines>\d+)
    title: The actor has {actor} GPUs, and the colocated engines {engines}
    cause: With all models colocated, the engines must cover exactly the actor's GPUs.
    fixes:
      - {text: 'Make the number of engines times {@engine_parallel} equal {actor}'}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.7.5/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 82, in main
      AssertionError: actor_num_nodes * actor_num_gpus_per_node must be equal to vllm_num_engines * vllm_tensor_parallel_size, got 8 and 4

  - id: openrlhf-one-sample
    category: config
    match:
      - {message: requires n_samples_per_prompt > 1|n_samples_per_prompt must be greater than 1}
    title: A group baseline needs more than one sample for each prompt
    cause: RLOO, GRPO, REINFORCE with a baseline and dynamic filtering compare a prompt's samples with each other.
    fixes:
      - {text: 'Raise {@samples_per_prompt}', set: {'@samples_per_prompt': 4}, effect: experiment}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.7.5/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 80, in main
      AssertionError: group_norm requires n_samples_per_prompt > 1

  - id: openrlhf-fewer-batches-than-gpus
    category: batch-split
    match:
      - message: number of sample batches must be greater than or equal|must be greater than or equal to effective actors|Insufficient batch size for async_run_method_batch
    title: A rollout has fewer micro-batches than there are GPUs
    cause: Each GPU needs at least one. The last batch of an epoch, or a filtered one, can be short too.
    fixes:
      - {text: 'Lower {@log_prob_micro_batch}', set: {'@log_prob_micro_batch': '{dividing}'}}
      - {text: Raise --rollout_batch_size (--rollout.batch_size), effect: experiment}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.7.5/openrlhf/trainer/ray/launcher.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 48, in main
      ValueError: Insufficient batch size for async_run_method_batch: total_length=2, effective_actors=8

  - id: openrlhf-async-with-sleep
    category: config
    match:
      - {message: Async RLHF is not supported with}
    title: Asynchronous training can't put vLLM to sleep
    cause: The engines generate while the actor trains.
    fixes:
      - &no-sleep {text: Run without --vllm_enable_sleep (--vllm.enable_sleep)}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.8.10/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 89, in main
      AssertionError: Async RLHF is not supported with --vllm_enable_sleep.

  - id: openrlhf-needs-reward-function
    category: config
    match:
      - message: '`--eval_dataset` (?:is only supported with|requires either)|remote_rm_url or agent_func_path must be specified'
    title: Evaluation and dynamic filtering need a reward function
    cause: They score samples as they are generated, which a reward model in the cluster doesn't do.
    fixes:
      - {text: 'Point --remote_rm_url at a reward function or server, or drop that option'}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.8.10/openrlhf/cli/train_ppo_ray.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 24, in main
      AssertionError: `--eval_dataset` is only supported with `--remote_rm_url`.

  - id: openrlhf-vllm-too-old
    category: dependency
    match:
      - message: (?:OpenRLHF only supports v(?:llm|LLM)|Streaming VLLM version must be) (?P<need>(?:>=?|greater than) [\d.]+)
    title: This OpenRLHF needs vLLM {need}
    cause: It uses engine interfaces that older releases lack.
    fixes:
      - {text: Install the vLLM that it pins, command: 'pip install ''openrlhf[vllm]'''}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.8.10/openrlhf/trainer/ray/vllm_engine.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 71, in main
      AssertionError: OpenRLHF only supports vllm > 0.8.2

  - id: openrlhf-agent-file
    category: config
    match:
      - {message: Agent module must contain|Agent path must be a Python file|AgentExecutor must inherit}
    title: The agent file isn't what this release expects
    cause: It must be a .py file that defines AgentExecutor, a subclass of AgentExecutorBase.
    fixes:
      - {text: Follow examples/python/agent_func.py of the installed release}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/main/openrlhf/trainer/ray/vllm_engine.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 81, in main
      AssertionError: Agent module must contain AgentExecutor class

  - id: openrlhf-reward-server
    category: service
    transient: true
    match:
      - {message: Request error for \d+ times}
    title: The reward server didn't answer
    cause: Every retry failed. The lines before this one say how.
    fixes:
      - {text: 'Check that the workers'' nodes can reach --remote_rm_url, and that no_proxy lists its host'}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.5.7/openrlhf/utils/remote_rm_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 32, in main
      Exception: Request error for 5 times, returning None. Please check the API server.

  - id: openrlhf-dataset-key
    category: data
    match:
      - {message: 'KeyError: ''(?P<column>\w+)''', frame: openrlhf/datasets/}
    title: The dataset has no column {column}
    cause: OpenRLHF reads the columns named by --input_key and --label_key, or by the like for pairs.
    fixes:
      - {text: Set --input_key and --label_key to the dataset's columns}
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.8.10/openrlhf/datasets/prompts_dataset.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/openrlhf/datasets/prompts_dataset.py", line 37, in preprocess_data
      KeyError: 'input'

  - id: openrlhf-lora-with-vllm
    category: config
    match:
      - {message: base_model, frame: _broadcast_to_vllm, exception: [ValueError, KeyError]}
      - {message: base_model, frame: vllm_worker_wrap.py, exception: [ValueError, KeyError]}
    title: OpenRLHF can't send LoRA weights to vLLM
    cause: It sends parameters under PEFT's names, which the engine's model doesn't have.
    fixes:
      - {text: 'Train without LoRA: --lora_rank 0 (--ds.lora.rank 0)', effect: experiment}
    sources: [https://github.com/OpenRLHF/OpenRLHF/issues/991]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/openrlhf/trainer/ray/vllm_worker_wrap.py", line 63, in update_weight
      KeyError: 'base_model.model.lm_head.weight'

  - id: openrlhf-cumem-off
    category: communication
    match:
      - {message: 'NCCL error: unhandled cuda error', frame: ncclCommInitRank, before: LLMRayActor}
      - {message: 'NCCL error: unhandled cuda error', frame: [ncclCommInitRank, openrlhf/]}
    title: vLLM's NCCL couldn't start under OpenRLHF
    cause: >-
      Before 0.9.5 OpenRLHF sets NCCL_CUMEM_ENABLE=0, which breaks this call from vLLM 0.16. With an older vLLM the
      reason is another.
    fixes:
      - {text: 'With vLLM 0.16 or later, upgrade OpenRLHF', command: pip install 'openrlhf>=0.9.5'}
      - {text: Have NCCL say which CUDA call failed, env: {NCCL_DEBUG: INFO}}
    sources: [https://github.com/OpenRLHF/OpenRLHF/issues/1193]
    sample: |
      Traceback (most recent call last):
        File "/env/openrlhf/vllm/pynccl_wrapper.py", line 35, in ncclCommInitRank
      RuntimeError: NCCL error: unhandled cuda error (run with NCCL_DEBUG=INFO for details)

  - id: openrlhf-engine-illegal-access
    category: dependency
    match:
      - {message: an illegal memory access was encountered, frame: [openrlhf/trainer/ray/vllm_engine.py, vllm/]}
    title: A vLLM engine touched GPU memory that wasn't mapped
    cause: With sleep on, OpenRLHF before 0.6.0.post2 could generate before every engine had woken.
    fixes:
      - {text: 'If yours is older, upgrade OpenRLHF to 0.6.0.post2 or later'}
      - *no-sleep
      - {text: Find the kernel at fault, env: {CUDA_LAUNCH_BLOCKING: '1'}}
    sources: [https://github.com/OpenRLHF/OpenRLHF/issues/817]
    sample: |
      Traceback (most recent call last):
        File "/srv/vllm/openrlhf/trainer/ray/vllm_engine.py", line 86, in add_requests
      RuntimeError: CUDA error: an illegal memory access was encountered
