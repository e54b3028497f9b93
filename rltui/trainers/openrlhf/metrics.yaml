# Sources: openrlhf/trainer/ppo_trainer.py, ppo_trainer_async.py and trainer/ray/ppo_actor.py.
version: 1
trainers:
  openrlhf: [openrlhf, OpenRLHF, LLMRayActor, ModelRayActor, ReferenceModelActor, PolicyModelActor, act_lr=]
launch: [openrlhf.cli.]
packages: [openrlhf]
lines:
  # The asynchronous trainer prints no sparkles.
  - {kind: metrics, pattern: '(?:.{0,120}✨ )?Global step (?P<step>\d{1,12}): (?P<pairs>\{.+)', pairs: dict}
  - {kind: evaluation, pattern: '.{0,200}, global_step \d+, eval_metrics: (?P<pairs>.+)', pairs: dict, recognizes: false}
  # Older releases print no line a step, only the last micro-batch's values beside a bar.
  - {kind: postfix, pattern: 'Train epoch \[\d+/\d+\]: 100%(?P<pairs>.+act_lr=.+)', literal: ']: 100%', pairs: postfix}
  - {kind: bar, pattern: 'Episode \[(?P<epoch>\d{1,6})/(?P<epochs>\d{1,6})\]:', recognizes: false}
series:
  reward: [reward, rollout/reward_mean, rm]
  reward_spread: [group_reward_std, rollout/reward_std]
  length: [response_length, rollout/response_length_mean, gen_len, glen]
  clipped: [response_clip_ratio, rollout/truncated_rate]
  entropy: [entropy_loss, ent_loss]
  kl: [kl]
  grad_norm: [actor_grad_norm, grad_norm]
  loss: [policy_loss, act_loss, pg]
  validation: [eval_*_pass1]
  step_time: [timing/step_total]
phases: [timing/*]
# The functions on a stack that tell which phase an error was raised in.
frames:
  critic-update: ['ppo_critic\.py:(?:fit|ppo_train|training_step)']
  actor-update: ['ppo_(?:actor|trainer)\.py:_?training_step']
  log-probs: ['make_experience(?![\s\S]*:generate)']
