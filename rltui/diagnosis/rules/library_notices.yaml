# Harmless lines from Hugging Face's libraries, DeepSpeed and reward parsers.
version: 1
rules:
  - id: tokenizer-length-notice
    category: sequence-length
    role: harmless
    match:
      - {line: Token indices sequence length is longer than the specified maximum}
    title: A text is longer than the tokenizer's nominal limit
    cause: Trainers filter or truncate after tokenizing.
    sources: [https://github.com/huggingface/transformers/blob/main/src/transformers/tokenization_utils_base.py]
    sample: |
      Token indices sequence length is longer than the specified maximum sequence length for this model (9000 > 8192).

  - id: old-kernel-notice
    category: dependency
    role: harmless
    match:
      - {line: which is below the recommended minimum of}
    title: accelerate finds the Linux kernel old
    cause: It prints this on every kernel before 5.5.
    sources: [https://github.com/huggingface/accelerate/blob/main/src/accelerate/utils/other.py]
    sample: |
      Detected kernel version 5.4.0, which is below the recommended minimum of 5.5.0; this can cause the process to hang.

  - id: zero3-trace-notice
    category: code
    role: harmless
    match:
      - {line: Invalidate trace cache @ step}
    title: ZeRO-3 records its prefetch order again
    cause: Switching between generating and training causes it.
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/runtime/zero/partitioned_param_coordinator.py]
    sample: |
      Invalidate trace cache @ step 0 and module 740: cache has only 0 modules

  - id: deepspeed-start-notices
    category: dependency
    role: harmless
    match:
      - {line: 'Unable to find hostfile, will proceed|\.triton/autotune.?: No such file or directory'}
    title: DeepSpeed looks for files that it doesn't need
    cause: It uses the local GPUs, and creates the folder itself.
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/master/deepspeed/launcher/runner.py]
    sample: |
      Unable to find hostfile, will proceed with training with local resources only.

  - id: gold-answer-notice
    category: data
    role: harmless
    match:
      - {line: Failed to parse gold solution}
    title: One row's answer couldn't be parsed
    cause: The reward function goes on. If most rows print this, the accuracy reward teaches nothing.
    sources: [https://github.com/huggingface/open-r1/blob/main/src/open_r1/rewards.py]
    sample: |
      Failed to parse gold solution:  see the figure
