version: 1
rules:
  - id: search-r1-context-cut
    category: sequence-length
    match: {exception: RuntimeError, message: batch size must be positive, frame: llm_agent/generation.py}
    title: The multi-turn context outgrew data.max_prompt_length
    cause: >-
      No batch size is wrong. Each turn adds a response and an observation, and a context past data.max_prompt_length
      is cut from the left, losing the question and position 0. With use_remove_padding, transformers finds sequences
      by that position, so a micro-batch of cut sequences seems to hold none.
    keys: [data.max_prompt_length, data.max_obs_length, max_turns]
    fixes:
      - text: Raise data.max_prompt_length to max_start_length + (max_response_length + max_obs_length) × max_turns
      - {text: Lower data.max_obs_length, set: {data.max_obs_length: '{half}'}, effect: experiment}
      - {text: Lower max_turns, set: {max_turns: '{half}'}, effect: experiment}
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/search_r1/llm_agent/generation.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/Search-R1/search_r1/llm_agent/generation.py", line 280, in run_llm_loop
          gen_output = self._generate_with_gpu_padding(rollings_active)
        File "/env/lib/python3.9/site-packages/flash_attn/flash_attn_interface.py", line 165, in _flash_attn_varlen_forward
          out, softmax_lse, S_dmask, rng_state = flash_attn_gpu.varlen_fwd(
      RuntimeError: batch size must be positive
