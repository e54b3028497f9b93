# Sources: slime/backends/megatron_utils/model.py and slime/observability/, and miles/backends/training_utils/.
version: 1
trainers:
  miles: [/miles/, miles.ray., miles.backends.]
  slime: [/slime/, slime.ray., slime.backends., MegatronTrainRayActor, RolloutManager]
launch: [--rollout-batch-size]
packages: [slime, miles]
# A step is one rollout. The rollout manager's own `perf` line is left out: with train_async.py it is a step ahead.
lines:
  - kind: metrics
    literal: ": {'rollout/"
    pattern: '(?:.{0,120} - )?rollout (?P<step>\d{1,12}): (?P<pairs>\{.rollout/.+)'
    pairs: dict
  # These count optimizer steps, of which a rollout may have several.
  - kind: evaluation
    literal: ": {'train/"
    pattern: '(?:.{0,120} - )?(?:critic-)?step \d{1,12}: (?P<pairs>\{.train/.+)'
    pairs: dict
    recognizes: false
  - kind: evaluation
    literal: ": {'perf/"
    pattern: '(?:.{0,120} - )?perf \d{1,12}: (?P<pairs>\{.perf/.+)'
    pairs: dict
    recognizes: false
  - kind: evaluation
    literal: ": {'eval/"
    pattern: '(?:.{0,120} - )?eval \d{1,12}: (?P<pairs>\{.eval/.+)'
    pairs: dict
    recognizes: false
frames:
  start-up: ['ray/placement_group\.py:create_(?:training_models|actor_model|rollout_manager)']
  weight-sync: ['_utils/actor\.py:update_weights']
  rollout: ['rollout/sglang_rollout\.py:']
  log-probs: ['megatron_utils/model\.py:forward_only']
  actor-update: ['megatron_utils/model\.py:train_one_step']
  checkpoint: ['_utils/actor\.py:save_model']
series:
  reward: [rollout/raw_reward]
  length: [rollout/response_lengths]
  clipped: [rollout/truncated]
  entropy: [train/entropy_loss, rollout/entropy]
  kl: [train/kl_loss]
  grad_norm: [train/grad_norm]
  loss: [train/pg_loss, train/loss]
  validation: [eval/*]
  step_time: [perf/step_time]
# Waiting covers the rollout, the weight sync and any evaluation.
phases: [perf/train_wait_time, perf/ref_log_probs_time, perf/log_probs_time, perf/actor_train_time]
