# ColossalChat, and the ColossalAI beneath it.
version: 1
rules:
  - id: colossalchat-not-installed
    category: dependency
    match:
      - {message: 'No module named ''(?:coati|chatgpt)'''}
    title: ColossalChat's own package isn't installed
    cause: coati is separate from colossalai. The package of that name on PyPI isn't a substitute for the checkout's.
    fixes:
      - {text: Run `pip install .` in applications/ColossalChat (once applications/Chat)}
    sources: [https://github.com/hpcaitech/ColossalAI/issues/3503]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 64, in main
      ModuleNotFoundError: No module named 'coati'

  - id: colossalchat-versions-differ
    category: dependency
    match:
      - {message: 'cannot import name ''\w+'' from ''(?:colossalai|coati)|No module named ''(?:colossalai|coati)\.'}
      - message: launch(?:_from_torch)?\(\) (?:missing 1 required positional argument:|got an unexpected keyword argument) 'config'
      - message: Booster\.\w+\(\) (?:missing \d+ required|got an unexpected keyword)
      - {message: '(?:Trainer|Strategy|Plugin)\.__init__\(\) got an unexpected keyword', frame: Chat/examples/}
    title: The script, coati and colossalai are from different versions
    cause: They change together, and work only as one commit.
    fixes:
      - text: Install colossalai and coati from one checkout, with `pip install .` at its root and in its chat folder
    sources: [https://github.com/hpcaitech/ColossalAI/issues/3614]
    sample:
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 86, in main
        ImportError: cannot import name 'GeminiDDP' from 'colossalai.zero'
      - |
        Traceback (most recent call last):
          File "/srv/train.py", line 58, in main
        TypeError: Booster.save_model() got an unexpected keyword argument 'use_async'

  - id: colossalai-no-launcher
    category: config
    match:
      - {message: 'Could not find ''?\w+''? in the (?:torch|SLURM|OpenMPI) environment'}
    title: The script was started without a launcher
    cause: ColossalAI reads its rank from variables that plain `python` doesn't set.
    fixes:
      - {text: Start it with `colossalai run --nproc_per_node N` or torchrun}
    sources: [https://github.com/hpcaitech/ColossalAI/blob/v0.3.0/colossalai/initialize.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 80, in main
      RuntimeError: Could not find 'RANK' in the torch environment

  - id: colossalai-kernel-build
    category: dependency
    match:
      - message: \[extension\] (?:Failed to build|The nvcc compiler is not found|The argument cuda_dir is None|Could not find any kernel)|No module named 'colossalai\._C\.
    title: ColossalAI couldn't build its kernels
    cause: It compiles them on first use, with a CUDA toolkit that must match torch's.
    fixes:
      - text: Point CUDA_HOME at a toolkit of this version
        command: python -c 'import torch; print(torch.version.cuda)'
    sources: [https://github.com/hpcaitech/ColossalAI/blob/v0.3.0/op_builder/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 24, in main
      FileNotFoundError: [extension] The nvcc compiler is not found in /opt/cuda

  - id: colossalai-gemini-full
    category: gpu-memory
    match:
      - {message: Adjust layout failed! No enough CUDA memory}
    title: Gemini can't free enough GPU memory
    cause: Even with every idle chunk moved to the CPU, the step doesn't fit.
    fixes:
      - {text: 'Lower {@micro_batch}', set: {'@micro_batch': '{dividing}'}, effect: experiment}
      - {text: 'Turn on {@gradient_checkpointing}', set: {'@gradient_checkpointing': true}}
    sources: [https://github.com/hpcaitech/ColossalAI/blob/v0.3.0/colossalai/zero/gemini/placement_policy.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 28, in main
      RuntimeError: Adjust layout failed! No enough CUDA memory! Need 900, freed 300

  - id: colossalai-gemini-unused-parameters
    category: code
    match:
      - {message: the synchronization of gradients doesn't exit properly|failed at the gradient reduction}
    title: Gemini got no gradient for some parameters
    cause: It reduces whole chunks, so a frozen or unused parameter, as with LoRA, leaves one unfinished.
    fixes:
      - {text: Use the zero2 or ddp plugin (--strategy in older releases), confirmed: false}
    sources: [https://github.com/hpcaitech/ColossalAI/blob/v0.3.0/colossalai/zero/gemini/gemini_ddp.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 47, in main
      RuntimeError: ("ZERO DDP error: the synchronization of gradients doesn't exit properly.", 'The most possible reason is that the model is not compatible with ZeroDDP.')

  - id: colossalai-zero-with-frozen
    category: config
    match:
      - {message: fp32 param and grad have different shape}
    title: This ZeRO optimizer can't handle frozen parameters
    cause: LoRA freezes most of the model, and the early ZeRO optimizer expects a gradient for all of it.
    fixes:
      - {text: 'With LoRA, use --strategy naive or ddp in place of colossalai_zero2', set: {strategy: ddp}}
      - {text: Or train without LoRA, set: {lora_rank: 0}, effect: experiment}
    sources: [https://github.com/hpcaitech/ColossalAI/blob/v0.3.0/colossalai/zero/low_level/low_level_optim.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 45, in main
      AssertionError: fp32 param and grad have different shape torch.Size([4096]) vs torch.Size([64])

  - id: colossalchat-lora-checkpoint
    category: checkpoint
    match:
      - {message: 'loading state_dict for \w+(?:RM|Critic|Actor):[\s\S]{0,2000}?lora_[AB]'}
    title: The checkpoint and the model disagree about LoRA
    cause: One was built with a lora_rank and the other without. Before 0.3.2 the reward model never got one.
    fixes:
      - {text: 'Use the lora_rank that the checkpoint was trained with, and ColossalAI 0.3.2 or later'}
    sources: [https://github.com/hpcaitech/ColossalAI/issues/4031]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 63, in main
      RuntimeError: Error(s) in loading state_dict for OPTRM:
          Unexpected key(s) in state_dict: "model.fc1.lora_A".

  - id: colossalchat-conversation-order
    category: data
    match:
      - message: Message should iterate between user and assistant|conversation should (?:start with user|end with assistant)|last message in context should be from user
    title: A conversation's turns are out of order
    cause: Turns must start with the user and alternate. A system message belongs in the conversation template.
    fixes:
      - {text: 'Drop or repair those rows, and prepare the dataset again'}
    sources: [https://github.com/hpcaitech/ColossalAI/blob/main/applications/ColossalChat/coati/dataset/tokenization_utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 67, in main
      ValueError: conversation should start with user
