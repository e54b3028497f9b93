model_name_or_path: HuggingFaceTB/SmolLM2-135M-Instruct
dataset_name: prompts.jsonl
target_words: 5 # train.py's own setting: the answer length that earns the most

use_cpu: true
bf16: false # most CPUs are faster in fp32
gradient_checkpointing: false

# Each step trains on 2 x 2 = 4 answers, all to one prompt.
# Set num_generations to 3 to see `rltui plan` catch the crash before launch.
per_device_train_batch_size: 2
gradient_accumulation_steps: 2
num_generations: 4
max_completion_length: 24
loss_type: dapo

learning_rate: 1.0e-5
max_steps: 4
logging_steps: 1
report_to: none
output_dir: output
save_steps: 4
save_only_model: true
