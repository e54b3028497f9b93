model_name_or_path: Qwen/Qwen2.5-3B
torch_dtype: bfloat16
# flash_attention_2 fails with padding_side='right' under transformers 4.49 to 4.52.
attn_implementation: sdpa
dataset_name: xiaodongguaAIGC/X-R1-7500

# The group must divide 7 GPUs x 4. Accumulation doesn't count here.
per_device_train_batch_size: 4
gradient_accumulation_steps: 8
num_generations: 7
max_prompt_length: 256
max_completion_length: 1024

use_vllm: true
vllm_device: auto
vllm_gpu_memory_utilization: 0.7

bf16: true
learning_rate: 3.0e-6
num_train_epochs: 1
logging_steps: 1
save_steps: 50
output_dir: output
