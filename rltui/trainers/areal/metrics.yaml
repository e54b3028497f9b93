# Sources: areal/utils/stats_logger.py, areal/trainer/rl_trainer.py and areal/trainer/ppo/actor.py.
version: 1
trainers:
  areal: [(AReaL), areal/, areal.infra, areal.launcher, ppo_actor/, StatsLogger]
launch: [areal.launcher., areal.infra.launcher., scheduler.type=]
packages: [areal]
lines:
  # The table of a step's metrics follows this line.
  - {kind: begins, pattern: '.{0,160}Epoch \d+/\d+ Step \d+/\d+ Train step (?P<step>\d{1,9})/(?P<total>\d{1,9}) done', literal: ' Train step '}
  - {kind: values, pattern: '.{0,80}?(?P<pairs>│ +[a-z][\w-]*/.+│)', literal: '│ ', pairs: cells, recognizes: false}
  - {kind: finished, pattern: '.{0,160}Training completes! Total time elapsed'}
series:
  reward: [ppo_actor/task_reward/avg, grpo_actor/task_reward/avg, rollout/reward]
  max_reward: [ppo_actor/task_reward/max]
  min_reward: [ppo_actor/task_reward/min]
  length: [ppo_actor/seq_len/avg, grpo_actor/seq_len/avg]
  prompt_length: [ppo_actor/prompt_len/avg]
  max_prompt_length: [ppo_actor/prompt_len/max]
  entropy: [ppo_actor/update/entropy/avg]
  grad_norm: [ppo_actor/update/grad_norm]
  loss: [ppo_actor/update/actor_loss/avg]
  validation: [eval-rollout/reward]
# The timers that lie side by side within a step.
phases:
  - timeperf/rollout
  - timeperf/critic_values
  - timeperf/ref_logp
  - timeperf/teacher_logp
  - timeperf/recompute_logp
  - timeperf/compute_advantage
  - timeperf/train_step
  - timeperf/critic_train_step
  - timeperf/update_weights
  - timeperf/save
  - timeperf/checkpoint_for_recover
  - timeperf/eval
# The functions on a stack that tell which phase an error was raised in.
frames:
  critic-update: ['ppo/critic\.py:_?ppo_update']
  actor-update: ['ppo/actor\.py:_?ppo_update']
  log-probs: ['ppo/actor\.py:_?compute_logp']
  weight-sync: ['_update_weights_from_(?:distributed|disk)']
