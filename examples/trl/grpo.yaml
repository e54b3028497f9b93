model_name_or_path: Qwen/Qwen2.5-7B-Instruct
dtype: bfloat16
dataset_name: trl-lib/DeepMath-103K
reward_funcs: [accuracy_reward]

# 8 GPUs x 4 x 8 = 256 samples a step: 32 prompts, 8 responses to each.
per_device_train_batch_size: 4
gradient_accumulation_steps: 8
num_generations: 8
max_completion_length: 2048

use_vllm: true
vllm_mode: colocate
vllm_gpu_memory_utilization: 0.35
vllm_max_model_length: 4096
vllm_enable_sleep_mode: true # gives its memory back for the update

bf16: true
gradient_checkpointing: true
learning_rate: 1.0e-6
max_steps: 500
logging_steps: 1
save_steps: 50
output_dir: output
