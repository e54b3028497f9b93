version: 1
help:
  Batch:
    prompts: Prompts in one step, over all GPUs.
    group: Responses sampled for each prompt.
    micro_batch: Samples in one pass, on one GPU.
  Lengths:
    max_length: Most tokens in a prompt and its response.
  Model:
    model: A folder or a hub id.
  Hardware:
    gpus: GPUs to train on.
settings:
  tinyrl: {micro_batch: micro_batch, samples_per_prompt: group}
