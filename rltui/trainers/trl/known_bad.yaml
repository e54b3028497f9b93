# Versions that are known to fail with it. rltui/planning/checks/known_bad.yaml describes the fields.
version: 1
# Only GRPO, and RLOO from 0.22, have num_generations.
combinations:
  - id: trl-sampler-signature
    when: {trl: ">=0.15,<0.17", transformers: ">=4.52.1"}
    uses: trl
    key: num_generations
    severity: warning
    title: This TRL's sampler doesn't suit transformers 4.52 or later
    cause: transformers now passes the dataset to _get_train_sampler. Unless your trainer overrides it, that fails.
    fixes:
      - {text: Go back to a transformers of its time, command: pip install transformers==4.48.2}
      - {text: Upgrade TRL, command: "pip install 'trl>=0.18'"}
    sources: [https://github.com/huggingface/trl/blob/v0.16.1/trl/trainer/grpo_trainer.py]

  - id: trl-too-old-for-transformers-5
    when: {trl: ">=0.14,<0.27.2", transformers: ">=5.1"}
    uses: trl
    key: num_generations
    severity: error
    title: TRL is too old for transformers 5.1 or later
    cause: Its trainer sets model.warnings_issued, which models no longer have.
    fixes:
      - {text: Go back to transformers 4, command: "pip install 'transformers<5'"}
      - {text: Upgrade TRL, command: "pip install 'trl>=0.27.2'"}
    sources: [https://github.com/huggingface/trl/blob/v0.27.1/trl/trainer/grpo_trainer.py]

  - id: trl-too-old-for-vllm
    when: {trl: ">=0.18,<0.27", vllm: ">=0.12"}
    uses: trl
    key: num_generations
    severity: error
    title: TRL is too old for the installed vLLM
    cause: Whenever vLLM is installed, used or not, it imports GuidedDecodingParams, which vLLM 0.12 removed.
    fixes: [{text: Upgrade TRL, command: "pip install 'trl>=0.27'"}]
    sources: [https://github.com/huggingface/trl/blob/v0.26.2/trl/trainer/grpo_trainer.py]

  - id: trl-too-old-for-x-r1
    when: {trl: ">=0.15,<0.16"}
    trainers: [x-r1]
    severity: warning
    title: TRL 0.15 is too old for X-R1
    cause: Since 26 February 2025 its trainer reads num_iterations and epsilon, which this GRPOConfig lacks.
    fixes: [{text: Install the TRL that X-R1 pins, command: pip install -r requirements.txt}]
    sources: [https://github.com/dhcode-cpp/X-R1/issues/72]
