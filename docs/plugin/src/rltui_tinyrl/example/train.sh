python -m tinyrl.train model=Qwen/Qwen2.5-1.5B-Instruct prompts=64 micro_batch=4 gpus=8
