version: 1
rules:
  - id: nemo-rl-no-room-to-generate
    category: sequence-length
    match: {exception: IndexError, message: 'argmax\(\): Expected reduction dim', frame: log_plot_token_mult_prob_error}
    title: A prompt filled the whole sequence, so nothing was generated
    cause: >-
      The log-prob error plot takes the argmax of a sample with no generated tokens. That happens when its prompt alone
      reaches policy.max_total_sequence_length.
    keys: [policy.max_total_sequence_length]
    fixes:
      - text: Raise policy.max_total_sequence_length
        set: {policy.max_total_sequence_length: '{double}'}
        effect: experiment
      - text: Upgrade NeMo-RL to 0.3.0 or later, which skips the plot; such samples still teach nothing
    sources: [https://github.com/NVIDIA-NeMo/RL/blob/v0.3.0/nemo_rl/utils/logger.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/RL/nemo_rl/utils/logger.py", line 768, in log_plot_token_mult_prob_error
          max_abs_error_idx = torch.argmax(diff_i).item()
      IndexError: argmax(): Expected reduction dim to be specified for input.numel() == 0.
