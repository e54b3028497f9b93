data:
  train_files: hiyouga/math12k@train
  val_files: hiyouga/math12k@test
  prompt_key: problem
  answer_key: answer
  max_prompt_length: 1024
  max_response_length: 2048
  rollout_batch_size: 256

algorithm:
  adv_estimator: grpo
  use_kl_loss: true
  kl_penalty: low_var_kl

worker:
  actor:
    # A step samples 8 responses to each of 256 prompts, then makes 4 updates of 64 prompts.
    # Each GPU gets 64 x 8 / 8 = 64 samples of an update, and the micro-batch must divide that.
    global_batch_size: 64
    micro_batch_size_per_device_for_update: 4
    micro_batch_size_per_device_for_experience: 8
    padding_free: true
    offload:
      offload_params: true
      offload_optimizer: true
  rollout:
    n: 8
    tensor_parallel_size: 1
    gpu_memory_utilization: 0.6
  reward:
    reward_function: ./examples/reward_function/math.py:compute_score

trainer:
  total_epochs: 3
  logger: [console]
  val_freq: 10
  save_freq: 20
