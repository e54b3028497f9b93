# Sources: ConsoleLogger in skyrl/train/utils/tracking.py, and RayPPOTrainer.train in skyrl/train/trainer.py.
version: 1
trainers:
  skyrl: [skyrl_train, skyrl/train/, skyrl.train., skyrl_entrypoint, Training Batches Processed]
launch: [skyrl_train.entrypoints., skyrl.train.entrypoints.]
# Only Hydra lists the overrides of a job that failed, so this is the program of its releases.
program: python -m skyrl_train.entrypoints.main_base
program_frame: 'skyrl_train/entrypoints/main_\w+\.py'
packages: [skyrl, skyrl-train, skyrl-gym]
lines:
  - {kind: begins, literal: ' - Step ', pattern: '.*tracking:log:\d+ +- Step (?P<step>\d{1,9}): *$'}
  - kind: value
    literal: ["'reward/", "'loss/", "'policy/", "'critic/", "'generate/", "'timing/", "'eval/"]
    pattern: "[{ ]*'(?P<name>(?:reward|loss|policy|critic|generate|timing|eval)/[^']{1,160})': '?(?P<value>-?\\d+\\.?\\d*|nan|-?inf)'?[,}]$"
    recognizes: false
  - {kind: total, literal: 'Total steps: ', pattern: '(?:.* - )?Total steps: (?P<total>\d{1,12})$', recognizes: false}
  - {kind: bar, pattern: 'Training Batches Processed:'}
  - {kind: finished, literal: 'Training done!', pattern: '.*skyrl\S+ +- Training done!'}
series:
  reward: [reward/avg_raw_reward, loss/avg_final_rewards]
  length: [generate/avg_num_tokens]
  max_length: [generate/max_num_tokens]
  entropy: [policy/policy_entropy]
  kl: [policy/policy_kl, loss/avg_kl]
  grad_norm: [policy/grad_norm, policy/raw_grad_norm]
  loss: [policy/policy_loss]
  validation: [eval/all/avg_score]
  step_time: [timing/step]
# The timers that lie side by side within a step. Others are parts of these.
phases:
  - timing/generate
  - timing/postprocess_generator_output
  - timing/convert_to_training_input
  - timing/fwd_logprobs_values_reward
  - timing/compute_advantages_and_returns
  - timing/train_critic_and_policy
  - timing/sync_weights
# The functions on a stack that tell which phase an error was raised in.
frames:
  start-up: ['skyrl\S*:build_models$']
  weight-sync: [broadcast_to_inference_engines]
  log-probs: [fwd_logprobs_values_reward]
  actor-update: ['PolicyWorker\w*\.(?:ppo_train|forward_backward|optim_step)']
  critic-update: ['CriticWorker\w*\.(?:ppo_train|forward_backward|optim_step)']
