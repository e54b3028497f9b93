# Sources: verl/utils/logger/aggregate_logger.py, verl/trainer/ppo/ray_trainer.py and metric_utils.py.
version: 1
trainers:
  search-r1: [search_r1/, Search-R1, retriever.url, retriever.topk, max_obs_length, ACTIVE_TRAJ_NUM]
  verl: [verl/, verl.trainer, actor_rollout_ref, WorkerDict, (TaskRunner pid]
launch: [verl.trainer., recipe.]
program: python3 -m verl.trainer.main_ppo
program_frame: '(?:verl|recipe)/(?:(?!verl/|recipe/)\w+/)*main_\w+\.py'
printed_config: "{'actor_rollout_ref':"
packages: [verl]
lines:
  - {kind: metrics, trigger: '(?:^|[^_/])step:\d', literal: 'step:', pattern: 'step:(?P<step>\d{1,12}) - (?P<pairs>.+)', pairs: dashes}
  - {kind: total, pattern: 'Total training steps: (?P<total>\d{1,12})'}
  - {kind: total, pattern: 'Total steps: (?P<total>\d{1,12}), num_warmup_steps', literal: num_warmup_steps}
  - {kind: bar, pattern: 'Training Progress:'}
  - {kind: finished, pattern: '\(?["'']?Final validation metrics'}
series:
  reward: [critic/score/mean, critic/rewards/mean]
  max_reward: [critic/score/max]
  min_reward: [critic/score/min]
  length: [response_length/mean]
  max_length: [response_length/max]
  clipped: [response_length/clip_ratio]
  prompt_length: [prompt_length/mean]
  max_prompt_length: [prompt_length/max]
  entropy: [actor/entropy, actor/entropy_loss]
  kl: [actor/kl_loss, actor/reward_kl_penalty, critic/kl]
  grad_norm: [actor/grad_norm]
  loss: [actor/pg_loss]
  validation: [val-core/*, val/test_score/*, test_score/*]
  step_time: [timing_s/step, perf/time_per_step]
  gpu_memory: [perf/max_memory_reserved_gb]
  host_memory: [perf/cpu_memory_used_gb]
# The timers that lie side by side within a step. Others are parts of these.
phases:
  - timing_s/gen
  - timing_s/gen_max
  - timing_s/reward
  - timing_s/old_log_prob
  - timing_s/ref
  - timing_s/values
  - timing_s/adv
  - timing_s/update_critic
  - timing_s/update_actor
  - timing_s/update_weights
  - timing_s/testing
  - timing_s/save_checkpoint
  - timing/*
# The functions on a stack that tell which phase an error was raised in.
frames:
  start-up: [init_workers, _build_rollout, _build_model]
  weight-sync: [rollout_mode, 'sharding_manager/\S+:__enter__']
  log-probs: [compute_values, compute_rm_score]
  rollout: [generate_sequences]
