# Sources: transformers' ProgressCallback, and `_metrics` in TRL's GRPO, RLOO and PPO trainers.
version: 1
trainers:
  x-r1: [x_r1/, X-R1, XGRPOTrainer]
  trl: [trl/, trl.extras, GRPOTrainer, GRPOConfig, PPOConfig, open_r1/, transformers/trainer.py]
launch: [accelerate launch, grpo.py, trl grpo, trl rloo]
commands: [{name: trl, module: trl.cli}]
packages: [trl]
lines:
  - {kind: metrics, pattern: '(?P<pairs>\{''(?:loss|eps)'': .+)', pairs: dict}
  - {kind: evaluation, pattern: '(?P<pairs>\{''eval_.+)', pairs: dict}
  # The Trainer's bar has no label, and only it tells the step.
  - {kind: bar, trigger: '(?:^|[\r\n]|[\]Z|] |\d: ) {0,2}\d{1,3}%\|', literal: '%|', pattern: ' *\d+%\|', recognizes: false}
  - {kind: finished, pattern: '\{''train_runtime'': '}
series:
  reward: [reward, objective/scores]
  reward_spread: [reward_std]
  length: [completions/mean_length, completion_length]
  max_length: [completions/max_length]
  clipped: [completions/clipped_ratio]
  entropy: [entropy, policy/entropy_avg]
  kl: [kl]
  grad_norm: [grad_norm]
  loss: [loss, loss/policy_avg]
  validation: [eval_reward]
# The functions on a stack that tell which phase an error was raised in.
frames:
  start-up: [prepare_deepspeed]
