# Sequences that outgrow one of verl's limits.
version: 1
rules:
  - id: verl-prompt-too-long
    category: sequence-length
    match:
      - {message: 'sequence_length=(?P<length>\d+) is larger than max_length=(?P<limit>\d+)'}
      - {message: 'Prompt length (?P<length>\d+) is longer than (?P<limit>\d+)'}
      - {message: 'prompt produced (?P<length>\d+) tokens, exceeding rollout\.prompt_length=(?P<limit>\d+)'}
    title: A prompt has {length} tokens, and the limit is {limit}
    cause: >-
      With data.truncation=error, the first overlong prompt ends the run. The chat template and image tokens count, and
      later prompts may be longer still.
    fixes:
      - text: Drop overlong prompts at start-up with data.filter_overlong_prompts
        set: {data.filter_overlong_prompts: true}
        effect: experiment
        trainers: [verl]
      - {text: 'Raise data.max_prompt_length to at least {length}', set: {data.max_prompt_length: '{length}'}}
      - text: Cut text prompts with data.truncation=left
        set: {data.truncation: left}
        effect: experiment
        trainers: [verl]
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/torch_functional.py
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/dataset/rl_dataset.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/experimental/agent_loop/agent_loop.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      NotImplementedError: sequence_length=700 is larger than max_length=512

  - id: verl-token-budget-below-sequence
    category: sequence-length
    match: {message: 'max_token_len=(?P<budget>\d+) and max_seq_len=(?:tensor\()?(?P<length>\d+)'}
    title: A budget of {budget} tokens can't hold a sequence of {length}
    cause: >-
      With use_dynamic_bsz, a micro-batch must hold at least one whole prompt and response. The log-prob passes have
      their own budgets.
    fixes:
      - text: Raise ppo_max_token_len_per_gpu to at least {length}
        set: {'@token_budget': '{length}'}
        effect: weighting
      - {text: 'Raise log_prob_max_token_len_per_gpu for the rollout and the reference too, if you set them'}
      - {text: 'Raise ulysses_sequence_parallel_size, which multiplies the budget'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/seqlen_balancing.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: max_token_len must be greater than the sequence length. Got max_token_len=16384 and max_seq_len=22528

  - id: verl-prefill-budget-below-context
    category: sequence-length
    match: {message: 'Enable chunked prefill, max_num_batched_tokens is smaller than max_model_len'}
    title: max_num_batched_tokens is below the prompt plus response length
    cause: Under chunked prefill, verl wants it to cover a whole sequence. Its default is 8192.
    keys: [actor_rollout_ref.rollout.max_num_batched_tokens]
    fixes:
      - {text: Raise actor_rollout_ref.rollout.max_num_batched_tokens to max_prompt_length + max_response_length}
      - text: Turn off enable_chunked_prefill; vLLM's V0 engine still needs the larger value
        set: {actor_rollout_ref.rollout.enable_chunked_prefill: false}
        confirmed: false
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/vllm_rollout/vllm_rollout_spmd.py
      - https://github.com/verl-project/verl/pull/259
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Enable chunked prefill, max_num_batched_tokens is smaller than max_model_len, please increase max_num_batched_tokens

  - id: verl-beyond-model-context
    category: sequence-length
    match:
      - {message: 'model context length should be greater than total sequence length'}
      - {message: 'should be less than or equal to max_position_embeddings'}
    title: Prompt plus response is longer than the model's context
    cause: >-
      verl compares the lengths with max_position_embeddings in the model's config.json. Qwen2.5-Math has only 4096.
    keys: [data.max_prompt_length, data.max_response_length]
    fixes:
      - {text: Lower data.max_response_length or data.max_prompt_length until their sum fits, effect: experiment}
      - text: Raise max_position_embeddings in a local copy of config.json, if the model copes with longer text
        effect: experiment
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/vllm_rollout/vllm_rollout.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/rollout/vllm_rollout/vllm_async_server.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: model context length should be greater than total sequence length

  - id: verl-no-room-to-generate
    category: sequence-length
    match:
      message: 'Prompt length \((?P<length>\d+)\) (?:leaves no room to generate|exceeds the model''s maximum context length)'
    title: A prompt of {length} tokens leaves no room for a response
    cause: It fills rollout.max_model_len. In a multi-turn run the prompt includes every earlier turn and tool reply.
    fixes:
      - {text: 'Raise actor_rollout_ref.rollout.max_model_len above {length}'}
      - text: Lower actor_rollout_ref.rollout.multi_turn.max_assistant_turns or max_tool_response_length
        effect: experiment
      - text: Drop overlong prompts with data.filter_overlong_prompts
        set: {data.filter_overlong_prompts: true}
        effect: experiment
    sources:
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/rollout/vllm_rollout/vllm_async_server.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/rollout/sglang_rollout/async_sglang_server.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Prompt length (9000) exceeds the model's maximum context length (8192).

  - id: verl-agent-loop-ragged
    category: sequence-length
    match:
      message: 'Sizes of tensors must match except in dimension 0\. Expected size (?P<first>\d+) but got size (?P<second>\d+)'
      frame: agent_loop
    title: Rollouts of {first} and {second} tokens can't be batched
    cause: >-
      The agent loop pads prompts to data.max_prompt_length but doesn't cut them. Tool schemas and images can push one
      past it after filtering.
    fixes:
      - {text: Raise data.max_prompt_length, set: {data.max_prompt_length: '{double}'}}
      - {text: Turn on data.filter_overlong_prompts, set: {data.filter_overlong_prompts: true}, effect: experiment}
    sources:
      - https://github.com/verl-project/verl/pull/5506
      - https://github.com/verl-project/verl/pull/5965
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/experimental/agent_loop/agent_loop.py", line 154, in _postprocess
          prompt_ids = torch.cat(prompts, dim=0)
      RuntimeError: Sizes of tensors must match except in dimension 0. Expected size 1024 but got size 1100 for tensor number 3 in the list.

  - id: verl-overlong-buffer
    category: config
    match:
      message: 'max_resp_len must be (?:larger than overlong_buffer|provided if)|overlong_buffer\.len must be positive'
    title: DAPO's overlong buffer doesn't fit the response length
    cause: >-
      The penalty covers the last overlong_buffer.len tokens of max_resp_len, so it needs both, and the buffer must be
      the shorter.
    fixes:
      - text: Set max_resp_len in reward_kwargs to data.max_response_length, and overlong_buffer.len below it
        effect: experiment
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/reward_manager/dapo.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/workers/reward_manager/dapo.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: max_resp_len must be larger than overlong_buffer.len
