# Settings that verl refuses.
version: 1
rules:
  - id: verl-cuda-graph-with-freed-cache
    category: config
    match: {message: 'disable CUDA graph \(enforce_eager = False\) if free cache engine'}
    title: CUDA graphs can't be combined with free_cache_engine
    cause: Up to verl 0.4, enforce_eager=False needs free_cache_engine=False. The message has it backwards.
    fixes:
      - {text: Turn off free_cache_engine, set: {actor_rollout_ref.rollout.free_cache_engine: false}}
      - text: Or go without CUDA graphs, with enforce_eager=True
        set: {actor_rollout_ref.rollout.enforce_eager: true}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/vllm_rollout/vllm_rollout_spmd.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: disable CUDA graph (enforce_eager = False) if free cache engine

  - id: verl-ulysses-needs-packing
    category: config
    match: {message: 'When using sequence parallelism for (?:actor|critic)'}
    title: Sequence parallelism needs use_remove_padding
    cause: Ulysses splits packed sequences, so it can't work on padded batches.
    fixes:
      - text: Turn on use_remove_padding; the critic has its own, in critic.model
        set: {actor_rollout_ref.model.use_remove_padding: true}
      - text: Set ulysses_sequence_parallel_size to 1
        set: {actor_rollout_ref.actor.ulysses_sequence_parallel_size: 1}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: When using sequence parallelism for actor/ref policy, you must enable `use_remove_padding`.

  - id: verl-rollout-name-unset
    category: config
    match: {message: 'Missing mandatory value: (?:actor_rollout_ref\.)?rollout\.name'}
    title: No rollout engine is chosen
    cause: rollout.name lost its default, so older scripts must now state it.
    fixes:
      - {text: Set actor_rollout_ref.rollout.name to vllm or sglang, set: {actor_rollout_ref.rollout.name: vllm}}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/trainer/config/rollout/rollout.yaml]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      omegaconf.errors.MissingMandatoryValue: Missing mandatory value: actor_rollout_ref.rollout.name

  - id: verl-sync-rollout-removed
    category: config
    match:
      message: 'Rollout mode ''sync'' has been removed|does not support synchronous generate_sequences|Rollout \w+ with mode sync not found'
    title: This verl has no synchronous rollout
    cause: >-
      Generation now always goes through the agent loop's servers. Scripts and recipes that call generate_sequences on
      the workers predate that.
    fixes:
      - {text: Set actor_rollout_ref.rollout.mode=async, set: {actor_rollout_ref.rollout.mode: async}}
      - {text: Run an older recipe on verl 0.6, command: pip install verl==0.6.1}
    sources:
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/config/rollout.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/rollout/vllm_rollout/vllm_rollout.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Rollout mode 'sync' has been removed. Please set `actor_rollout_ref.rollout.mode=async`.

  - id: verl-unknown-choice
    category: config
    match:
      - message: '(?:Unknown advantage estimator(?: simply)?|Unsupported loss mode|Invalid loss_agg_mode|Unknown reward manager): (?P<name>[\w.-]+)'
      - {message: 'Agent loop (?P<name>\S+) not registered'}
    title: This verl doesn't know the choice {name}
    cause: >-
      It is misspelt, comes from a later release or a fork, or is registered in a module that the workers never import.
    fixes:
      - {text: 'Check {name} where you set it: adv_estimator, loss_mode, loss_agg_mode, reward_manager or agent_name'}
      - text: >-
          Register your own in a module that workers import; list agent loops in rollout.agent.agent_loop_config_path
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/core_algos.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/experimental/agent_loop/agent_loop.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Unsupported loss mode: gspo. Supported modes are: ['clip_cov', 'kl_cov']

  - id: verl-multi-turn-needs-tools
    category: config
    match: {message: 'tool_config_path (?:or interaction_config_path )?must be set when enabling multi_turn'}
    title: Multi-turn rollout has no tools or interaction
    cause: Something must answer the model between its turns.
    fixes:
      - {text: Set actor_rollout_ref.rollout.multi_turn.tool_config_path}
      - {text: Turn multi-turn off, set: {actor_rollout_ref.rollout.multi_turn.enable: false}, effect: experiment}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: tool_config_path must be set when enabling multi_turn with tool, due to no role-playing support

  - id: verl-validation-temperature
    category: config
    match: {message: 'validation gen temperature should be greater than 0'}
    title: Sampled validation needs a temperature above 0
    cause: val_kwargs.do_sample is on, and verl checks it against rollout.temperature, which is 0.
    fixes:
      - text: Raise actor_rollout_ref.rollout.temperature
        set: {actor_rollout_ref.rollout.temperature: 1.0}
        effect: experiment
      - {text: Validate greedily, set: {actor_rollout_ref.rollout.val_kwargs.do_sample: false}}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: validation gen temperature should be greater than 0 when enabling do_sample

  - id: verl-lora-base-not-loaded
    category: config
    match:
      - {message: 'To use layered_summon, you must make sure base-model is preloaded'}
      - {message: 'KeyError: ''[\w.]*base_layer\.\w+''', frame: load_weights}
    title: vLLM can't take the LoRA model's base weights from the trainer
    cause: >-
      With a dummy load_format, the base weights are sent under PEFT's names, which must match the layers that vLLM
      wrapped.
    fixes:
      - text: Have vLLM read the base model itself, with load_format=safetensors
        set: {actor_rollout_ref.rollout.load_format: safetensors}
      - text: For a vision model, keep LoRA off the vision tower with actor_rollout_ref.model.exclude_modules
        confirmed: false
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/utils/fsdp_utils.py
      - https://github.com/verl-project/verl/blob/v0.6.1/docs/advance/ppo_lora.rst
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/vllm/model_executor/models/qwen2.py", line 115, in load_weights
          param = params_dict[name]
      KeyError: 'layers.0.self_attn.qkv_proj.base_layer.weight'

  - id: verl-weight-above-bucket
    category: config
    match: {message: 'is too large to fit in the bucket'}
    title: One weight is larger than the transfer bucket
    cause: Weights reach the engine in buckets of a fixed size. A large embedding in fp32 can exceed one.
    fixes:
      - text: Raise update_weights_bucket_megabytes, under rollout.checkpoint_engine
        set: {actor_rollout_ref.rollout.checkpoint_engine.update_weights_bucket_megabytes: 6144}
    sources: [https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/rollout/vllm_rollout/bucketed_weight_transfer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Weight model.embed_tokens.weight(torch.Size([151936, 4096]), torch.float32) is too large to fit in the bucket.

  - id: verl-frozen-config
    category: code
    match: {message: 'Field ''(?P<name>\w+)'' is frozen and cannot be modified'}
    title: Code assigned to the frozen setting {name}
    cause: From verl 0.5, config dataclasses are read-only but for listed fields. Older recipes still assign to them.
    fixes:
      - {text: 'Set {name} on the command line, or use dataclasses.replace at {own_frame}'}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/base_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      dataclasses.FrozenInstanceError: Field 'ppo_mini_batch_size' is frozen and cannot be modified

  - id: verl-path-ends-in-slash
    category: config
    match: {message: 'Make sure the last char in src is not /'}
    title: A model or data path ends in a slash
    cause: verl refuses it, although the folder exists.
    keys: [actor_rollout_ref.model.path]
    fixes:
      - text: >-
          Remove the slash from the end of actor_rollout_ref.model.path, critic.model.path or the path in the message
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/fs.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Make sure the last char in src is not / because it will cause error. Got /models/Qwen2.5-3B/

  - id: verl-default-model-path
    category: config
    match: {message: 'models/deepseek-llm-7b-chat', exception: [OSError, HFValidationError, ValueError]}
    title: A model path was left at verl's placeholder
    cause: >-
      The default is ~/models/deepseek-llm-7b-chat. The default estimator, gae, also loads a critic, which has a path of
      its own.
    keys: [critic.model.path, actor_rollout_ref.model.path]
    fixes:
      - {text: Set critic.model.path and actor_rollout_ref.model.path}
      - text: For GRPO, which has no critic, set algorithm.adv_estimator=grpo
        set: {algorithm.adv_estimator: grpo}
        effect: experiment
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/config/ppo_trainer.yaml]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      OSError: Incorrect path_or_model_id: '~/models/deepseek-llm-7b-chat'. Please provide the path to a local folder.

  - id: verl-setting-not-a-number
    category: config
    match:
      - message: '(?:unsupported operand type|not supported between instances of).{0,40}''(?:NoneType|str)'''
        frame: [verl/, batch_size]
      - message: '(?:unsupported operand type|not supported between instances of).{0,40}''(?:NoneType|str)'''
        frame: [verl/, n_gpus]
    title: A size in the config is empty or text
    cause: >-
      {own_frame} did arithmetic on it. A micro-batch size was left null, or an unset shell variable, such as $N_GPUS,
      gave an empty value.
    fixes:
      - {text: 'Give that setting a number, and export the variables that the script uses'}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/fsdp_workers.py
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/fsdp_workers.py", line 202, in __init__
          self.config.rollout.log_prob_micro_batch_size //= size
      TypeError: unsupported operand type(s) for //=: 'NoneType' and 'int'

  - id: verl-turns-tokenized-differently
    category: data
    role: warning
    match: {line: 'Inconsistent training and inference tokenization'}
    title: A conversation is tokenized differently turn by turn and whole
    cause: >-
      The chat template rewrites earlier turns, as Qwen3's does by dropping their reasoning. Training uses the
      turn-by-turn tokens.
    fixes:
      - text: If only whitespace differs, set tokenization_sanity_check_mode to ignore_strippable
        set: {actor_rollout_ref.rollout.multi_turn.tokenization_sanity_check_mode: ignore_strippable}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/rollout/schemas.py]
    sample: |
      Inconsistent training and inference tokenization detected (strict). This may lead to unexpected behavior during training.

  - id: verl-refused-settings
    category: config
    fallback: true
    match:
      - {exception: [AssertionError, ValueError, NotImplementedError], frame: [verl/, validate_config]}
      - {exception: [AssertionError, ValueError, NotImplementedError], frame: verl/workers/config/}
    title: verl refused its settings
    cause: The check at {frame} failed before training began.
    fixes:
      - text: Correct the setting that the message or the failing line names; `rltui plan` checks a script before launch
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/utils/config.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/config/rollout.py
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/config/rollout.py", line 160, in __post_init__
          assert self.expert_parallel_size == size
      AssertionError: expert_parallel_size must be equal to tensor_model_parallel_size * data_parallel_size

  - id: verl-tools-need-grpo
    category: config
    match: {message: 'only GRPO is tested for multi-turn with tool'}
    title: This verl allows multi-turn rollouts only with GRPO
    cause: verl 0.4 refuses every other advantage estimator there.
    fixes:
      - {text: 'Upgrade to verl 0.5, which drops the check'}
      - {text: Set algorithm.adv_estimator=grpo, set: {algorithm.adv_estimator: grpo}, effect: experiment}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/trainer/ppo/ray_trainer.py", line 479, in _validate_config
      AssertionError: only GRPO is tested for multi-turn with tool

  - id: verl-reference-reload
    category: code
    match: {message: 'Checkpoint loading is only supported for Actor'}
    title: A checkpoint was loaded into the reference model's worker
    cause: Only the actor's worker loads checkpoints. The SPIN recipe tries it to refresh the reference model.
    fixes:
      - {text: 'In SPIN, keep the reference fixed with trainer.ref_update_freq=-1', effect: experiment}
    sources: [https://github.com/verl-project/verl/blob/v0.5.0/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/fsdp_workers.py", line 889, in load_checkpoint
      AssertionError: Checkpoint loading is only supported for Actor or standalone Rollout Workers, but got False and False
