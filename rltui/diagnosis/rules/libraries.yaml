version: 1
rules:
  - id: tensordict-too-old
    category: dependency
    match: {exception: ImportError, message: "cannot import name 'ForkingPickler'"}
    title: tensordict is too old for the installed torch
    cause: tensordict 0.5.0 and earlier import ForkingPickler from a torch module that no longer has it.
    fixes:
      - {text: Upgrade tensordict, command: pip install tensordict==0.6.2}
    sources: [https://github.com/verl-project/verl/pull/1898]
    sample: |
      Traceback (most recent call last):
        File "/env/lib/python3.12/site-packages/tensordict/memmap.py", line 25, in <module>
          from torch.multiprocessing.reductions import ForkingPickler
      ImportError: cannot import name 'ForkingPickler' from 'torch.multiprocessing.reductions' (/env/lib/python3.12/site-packages/torch/multiprocessing/reductions.py)

  - id: view-of-non-contiguous-tensor
    category: code
    match: {message: "view size is not compatible with input tensor's size and stride"}
    title: .view() was called on a tensor that isn't contiguous
    cause: >-
      {frame} calls .view on a slice, such as logits[:, :-1]. That works for a batch of one sequence and fails for more.
    fixes:
      - {text: 'At {frame}, write .reshape(...) or .contiguous().view(...), for the labels too'}
    sources: [https://docs.pytorch.org/docs/stable/generated/torch.Tensor.view.html]
    sample: |
      Traceback (most recent call last):
        File "/srv/chat/coati/trainer/ppo.py", line 103, in training_step
          loss = self.ptx_loss_fn(logits.view(-1, logits.size(-1)), label.view(-1))
      RuntimeError: view size is not compatible with input tensor's size and stride (at least one dimension spans across two contiguous subspaces). Use .reshape(...) instead.

  - id: right-padding-check-in-log-probs
    category: dependency
    match: {message: "batched generation with padding_side='right'", phase: [log-probs, actor-update]}
    title: transformers mistakes a log-prob pass for generation
    cause: >-
      The message's advice doesn't help: completions are rightly padded on the right here. Qwen2 in transformers 4.49
      to 4.52 makes this check under flash_attention_2 whenever the cache is on, as it is without gradient
      checkpointing.
    fixes:
      - {text: Pass use_cache=False to the model in the log-prob pass}
      - text: Upgrade transformers past the check, unless your trainer pins it
        command: pip install 'transformers>=4.53'
    sources: [https://github.com/huggingface/transformers/blob/v4.49.0/src/transformers/models/qwen2/modeling_qwen2.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/X-R1/src/x_r1/x_grpo_trainer.py", line 390, in _get_per_token_logps
          logits = model(input_ids=input_ids, attention_mask=attention_mask).logits
        File "/env/lib/python3.10/site-packages/transformers/models/qwen2/modeling_qwen2.py", line 620, in _update_causal_mask
          raise ValueError(
      ValueError: You are attempting to perform batched generation with padding_side='right' this may lead to unexpected behaviour for Flash Attention version of Qwen2.
