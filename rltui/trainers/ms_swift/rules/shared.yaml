# Its trainer is a subclass of TRL's, and raises these in the same words.
version: 1
shares:
  - trl-batch-not-whole-groups
  - trl-generation-batch-not-whole-groups
  - trl-eval-batch-not-whole-groups
  - trl-generation-batch-not-whole-steps
  - trl-generation-batch-set-twice
  - trl-one-generation
  - trl-nan-weights-in-generate
  - trl-vllm-parallel
