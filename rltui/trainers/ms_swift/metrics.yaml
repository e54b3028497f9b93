# Sources: ms-swift's ProgressCallbackNew, its Megatron PrintCallback, and `_metrics` in its GRPO trainers.
version: 1
trainers:
  ms-swift: [':swift]', swift/cli/, swift/pipelines/, swift/llm/, swift/rlhf_trainers/, swift/trainers/, swift/megatron/, swift rlhf,
    'train_speed(', global_step/max_steps]
fork_of: trl
launch: [swift rlhf, megatron rlhf]
commands: [{name: swift, module: swift.cli.main}, {name: megatron, module: swift.cli._megatron.main}]
packages: [ms-swift]
lines:
  - kind: metrics
    literal: "'elapsed_time': "
    pattern: '(?P<pairs>\{''(?!eval_|train_runtime).+''(?:global_step/max_steps|iteration)'': ''(?P<step>\d+)/.+)'
    pairs: dict
  - {kind: evaluation, literal: "'elapsed_time': ", pattern: '(?P<pairs>\{''eval_.+''elapsed_time'': .+)', pairs: dict}
  - {kind: finished, literal: "'elapsed_time': ", pattern: '\{''train_runtime'': .+''elapsed_time'': '}
  - {kind: bar, literal: 'Train: ', pattern: 'Train: +\d+%\|', recognizes: false}
series:
  reward: [reward]
  reward_spread: [reward_std]
  length: [completions/mean_length, completion_length]
  max_length: [completions/max_length]
  clipped: [completions/clipped_ratio]
  entropy: [entropy/mean]
  kl: [kl]
  grad_norm: [grad_norm]
  loss: [loss]
  validation: [eval_reward]
frames:
  start-up: [_prepare_vllm_engine]
  rollout: [':_fast_infer', ':_colocate_rollout', ':_server_rollout']
