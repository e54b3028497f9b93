# Saving and loading torch's files.
version: 1
rules:
  - id: checkpoint-write-failed
    category: disk
    match: {message: 'PytorchStreamWriter failed writing file|unexpected pos \d+ vs \d+'}
    title: A checkpoint couldn't be written to the end
    cause: >-
      The disk or quota is full, or a network file system dropped the write. With the optimizer, a checkpoint takes
      about 12 bytes a parameter.
    fixes:
      - {text: 'Free some space, and delete the half-written checkpoint', command: df -h}
      - {text: 'Save less often with {@save_every}', set: {'@save_every': '{double}'}}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/serialization.py
      - https://github.com/verl-project/verl/issues/3346
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: [enforce fail at inline_container.cc:603] . unexpected pos 704 vs 598

  - id: checkpoint-truncated
    category: checkpoint
    match:
      - {message: 'PytorchStreamReader failed'}
      - {exception: [EOFError, UnpicklingError], frame: [torch/serialization.py, _legacy_load]}
    title: A checkpoint file is incomplete or damaged
    cause: Its save or download was cut short, or it is a Git LFS pointer.
    fixes:
      - {text: 'Resume from the checkpoint before it, or download the file again'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/serialization.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory

  - id: checkpoint-weights-only
    category: checkpoint
    match: {message: 'Weights only load failed'}
    title: torch.load refuses the objects in a checkpoint
    cause: From torch 2.6 it loads only tensors by default, and this code or file is older.
    fixes:
      - {text: 'If you trust the file, restore the old behaviour', env: {TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD: '1'}}
      - {text: 'Pass weights_only=False at {own_frame}'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/serialization.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      _pickle.UnpicklingError: Weights only load failed. This file can still be loaded, to do so you have two options.

  - id: checkpoint-lora-keys
    category: checkpoint
    match: {message: 'key\(s\) in state_dict: [\s\S]{0,400}lora_[AB]'}
    title: The checkpoint and the model differ in LoRA
    cause: One has adapter weights that the other lacks.
    fixes:
      - {text: Build the model with the lora_rank that the checkpoint was trained with}
      - {text: 'Merge the adapter into the weights, and load the result'}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/nn/modules/module.py
      - https://github.com/hpcaitech/ColossalAI/issues/4031
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Error(s) in loading state_dict for RewardModel:
          Unexpected key(s) in state_dict: "model.layers.0.self_attn.q_proj.lora_A".

  - id: checkpoint-shape-differs
    category: checkpoint
    match:
      - {message: 'size mismatch for (?P<name>\S+): copying a param with shape'}
      - {message: 'Size mismatch between saved torch\.Size\S* .{0,100} for (?P<name>\S+)'}
    title: A saved weight has another shape than the model's
    cause: >-
      It is {name}. The checkpoint is of another model size, vocabulary or LoRA rank. A saved shape of 0 means that
      shards weren't gathered.
    fixes:
      - text: Load it with the model and config that saved it; a reused output folder may hold another run's checkpoint
      - {text: 'If the saved shape is 0, consolidate the ZeRO-3 or FSDP shards first'}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/nn/modules/module.py
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/checkpoint/default_planner.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Error(s) in loading state_dict for Qwen2ForCausalLM:
          size mismatch for lm_head.weight: copying a param with shape torch.Size([151665, 896]) from checkpoint

  - id: checkpoint-keys-differ
    category: checkpoint
    match: {message: 'in loading state_dict|Missing key in checkpoint state_dict'}
    title: The checkpoint's weights don't match the model's
    cause: It was saved from another architecture or wrapper, or by a library release that names layers differently.
    fixes:
      - {text: 'Load it with the model, settings and library versions that saved it'}
      - {text: 'If only a prefix or an unused buffer differs, rename the keys or pass strict=False'}
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/nn/modules/module.py
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/checkpoint/default_planner.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Error(s) in loading state_dict for Critic:
          Missing key(s) in state_dict: "value_head.weight".

  - id: checkpoint-optimizer-differs
    category: checkpoint
    match:
      message: 'loaded state dict (?:contains a parameter group that doesn''t match|has a different number of parameter groups)'
    title: The saved optimizer is for other parameters
    cause: Frozen layers, LoRA or the way the model is wrapped changed since the save.
    fixes:
      - {text: 'Resume with the settings that saved it, or load the weights alone'}
    sources: [https://github.com/pytorch/pytorch/blob/main/torch/optim/optimizer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: loaded state dict contains a parameter group that doesn't match the size of optimizer's group

  - id: checkpoint-error
    category: checkpoint
    fallback: true
    match:
      - {exception: CheckpointException}
      - exception: [RuntimeError, ValueError, KeyError, AssertionError, FileNotFoundError, EOFError, UnpicklingError]
        frame: load_checkpoint
      - exception: [RuntimeError, ValueError, KeyError, AssertionError, FileNotFoundError, EOFError, UnpicklingError]
        frame: torch/serialization.py
    title: A checkpoint couldn't be loaded or saved
    cause: No rule knows this error. It was raised at {frame}.
    fixes:
      - text: Check that the folder is complete and the same on every node, and that its disk has room
        confirmed: false
      - text: Resume with the GPU count, model and versions that saved it, or from an earlier checkpoint
        confirmed: false
    sources:
      - https://github.com/pytorch/pytorch/blob/main/torch/distributed/checkpoint/api.py
      - https://github.com/pytorch/pytorch/blob/main/torch/serialization.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 184, in load_checkpoint
          scheduler.load_state_dict(state["lr_scheduler"])
      KeyError: 'lr_scheduler'
