# Sources: verl/utils/logger/logger.py, verl/trainer/ray_trainer.py and verl/trainer/metrics.py.
version: 1
fork_of: verl
trainers:
  easyr1:
    - 'verl.trainer.main config='
    - 'verl/trainer/main.py'
    - 'verl/trainer/ray_trainer.py'
    - 'verl/workers/rollout/vllm_rollout_spmd.py'
    - 'verl/trainer/data_loader.py'
    - 'verl/workers/reward/function.py'
    - 'verl/utils/dataset.py'
    - 'EasyR1/verl/'
    - '_init_dist_mesh'
    - 'micro_batch_size_per_device_for_'
    - 'Start generating batch...'
    - 'timing_per_token_ms:'
    - '(Runner pid='
    - 'ray::Runner.run()'
launch: ['verl.trainer.main ', verl/trainer/main.py]
packages: [verl]
lines:
  - {kind: metrics, pattern: 'Step (?P<step>\d{1,12})$', literal: 'Step ', trigger: 'Step \d+(?:\r?\n|\x1b|\\n)', pairs: outline, recognizes: false}
  # experiment_log.jsonl, which the file logger writes.
  - kind: metrics
    pattern: '(?=\{"step": (?P<step>\d{1,12}), "(?:val|global_seqlen|reward)": \{)(?P<pairs>.+)'
    literal: '{"step": '
    pairs: json
  - {kind: total, pattern: 'Total training steps: (?P<total>\d{1,12})', recognizes: false}
  - {kind: finished, pattern: 'Final validation metrics', recognizes: false}
series:
  reward: [reward/overall, critic/score/mean]
  max_reward: [critic/score/max]
  min_reward: [critic/score/min]
  length: [response_length/mean]
  max_length: [response_length/max]
  clipped: [response_length/clip_ratio]
  prompt_length: [prompt_length/mean]
  max_prompt_length: [prompt_length/max]
  entropy: [actor/entropy_loss]
  kl: [actor/kl_loss, actor/kl_penalty, critic/kl]
  grad_norm: [actor/grad_norm]
  loss: [actor/pg_loss]
  validation: [val/reward_score]
  step_time: [timing_s/step, perf/time_per_step]
  gpu_memory: [perf/max_memory_reserved_gb]
  host_memory: [perf/cpu_memory_used_gb]
phases:
  - timing_s/gen
  - timing_s/gen_max
  - timing_s/reward
  - timing_s/old
  - timing_s/ref
  - timing_s/values
  - timing_s/adv
  - timing_s/update_critic
  - timing_s/update_actor
  - timing_s/validation
  - timing_s/save_checkpoint
