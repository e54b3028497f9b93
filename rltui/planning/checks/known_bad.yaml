# Versions that are known to fail together. An entry applies when all of its conditions hold:
#
#   when       A range for each name. A name is a distribution, or `cuda` (what torch was built with), `driver`,
#              `capability` (the GPU's) or `python`.
#   uses       A package that the job must use: its engine, flash-attn, ray, or one of `Needs.packages`.
#   trainers   The fault is in the trainer's own code, and `releases` may narrow it. In a checkout, which may be a
#              fork or lie between releases, it is only a warning.
#   key        A setting that the job's config must have.
#   gpu        A word of the GPU's name.
#   command    A program that the script must run.
#
# A range ends where the source or a report shows the fault, so it may be narrower than the fault itself.
#
# A trainer's own entries are in a known_bad.yaml in its folder. That may also say `separate_workers: true`.
version: 1
combinations:
  # torch, the driver and the card

  - id: driver-too-old-for-cuda-13
    when: {cuda: ">=13,<14", driver: "<580"}
    severity: warning
    title: The NVIDIA driver is too old for this torch
    cause: CUDA 13 needs driver 580. Without NVIDIA's forward compatibility package, torch will find no GPU.
    fixes: [{text: 'Install a torch built with CUDA 12, or have the driver upgraded'}]
    sources: &drivers [https://docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html]

  - id: driver-too-old-for-cuda-12
    when: {cuda: ">=12,<13", driver: "<525"}
    severity: warning
    title: The NVIDIA driver is too old for this torch
    cause: CUDA 12 needs driver 525. Without NVIDIA's forward compatibility package, torch will find no GPU.
    fixes: [{text: 'Install a torch built with CUDA 11.8, or have the driver upgraded'}]
    sources: *drivers

  # The runtime's wheel marks an official build. One from source may carry PTX, which a newer card can compile.
  - id: card-too-new-for-torch
    when: {cuda: "<12.8", nvidia-cuda-runtime-cu12: "<12.8", capability: ">=10"}
    severity: error
    title: This torch has no kernels for Blackwell cards
    cause: They came with CUDA 12.8. The first kernel fails with "no kernel image is available".
    fixes: [{text: 'Install torch 2.7 or later built with CUDA 12.8 or later, and an engine to match'}]
    sources:
      - https://github.com/pytorch/pytorch/issues/145949
      - https://github.com/pytorch/pytorch/issues/157517

  - id: card-too-old-for-torch
    when: {cuda: ">=13", capability: "<7.5"}
    severity: error
    title: This torch has no kernels for Volta or older cards
    cause: CUDA 13 can't compile for anything before Turing.
    fixes: [{text: Install a torch built with CUDA 12.6}]
    sources: [https://github.com/pytorch/pytorch/issues/157517]

  - id: cublas-crashes-on-h20
    when: {nvidia-cublas-cu12: ">=12.1,<12.2"}
    gpu: H20
    severity: warning
    title: This cuBLAS can crash on H20 cards
    cause: Matrix products of some shapes die with "Floating point exception", and no traceback.
    fixes: [{text: Upgrade cuBLAS alone, command: pip install nvidia-cublas-cu12==12.4.5.8}]
    sources:
      - https://github.com/pytorch/pytorch/issues/133548
      - https://github.com/PeterGriffinJin/Search-R1/issues/134

  # Libraries against each other

  - id: numpy-too-new-for-torch
    when: {numpy: ">=2", torch: "<2.3"}
    severity: warning
    title: This torch can't use NumPy 2
    cause: Every conversion between tensors and arrays fails with "Numpy is not available".
    fixes: [{text: Go back to NumPy 1, command: "pip install 'numpy<2'"}]
    sources: [https://github.com/pytorch/pytorch/issues/132179]

  - id: tensordict-too-old
    when: {tensordict: ">=0.3,<0.6", torch: ">=2.6"}
    uses: tensordict
    severity: error
    title: tensordict is too old for the installed torch
    cause: It imports ForkingPickler from a torch module that no longer has it.
    fixes: [{text: Upgrade tensordict, command: pip install tensordict==0.6.2}]
    sources:
      - https://github.com/verl-project/verl/pull/1898
      - https://github.com/pytorch/pytorch/blob/v2.6.0/torch/multiprocessing/reductions.py

  - id: transformers-needs-torch-2.5
    when: {transformers: ">=4.52.3,<4.53", torch: ">=2.3,<2.5"}
    severity: warning
    title: This transformers can't load most models on torch before 2.5
    cause: Any model with a tensor-parallel plan fails with "argument of type 'NoneType' is not iterable".
    fixes: [{text: Go back to transformers 4.51, command: pip install transformers==4.51.3}]
    sources: [https://github.com/huggingface/transformers/blob/v4.52.4/src/transformers/modeling_utils.py]

  - id: flash-attn-abi
    when: {flash-attn: ">=2.8,<2.9", torch: ">=2.6,<2.7", cuda: "<12.6"}
    uses: flash-attn
    severity: warning
    title: flash-attn 2.8's wheels don't load with this torch
    cause: They use the other C++ ABI, so the import fails with an undefined symbol. A build from source works.
    fixes: [{text: Go back to 2.7.4, command: pip install flash-attn==2.7.4.post1 --no-build-isolation}]
    sources:
      - https://github.com/huggingface/open-r1/issues/684
      - https://github.com/Dao-AILab/flash-attention/issues/1832

  - id: vllm-registers-aimv2
    when: {vllm: ">=0.9,<0.10", transformers: ">=4.54"}
    uses: vllm
    severity: error
    title: vLLM 0.9 can't be imported with transformers 4.54 or later
    cause: Both register a model type named aimv2, and transformers refuses the second.
    fixes: [{text: Go back to transformers 4.53, command: pip install transformers==4.53.3}]
    sources:
      - https://github.com/vllm-project/vllm/blob/v0.9.0/vllm/transformers_utils/configs/ovis.py
      - https://github.com/vllm-project/vllm-ascend/issues/2046

  - id: vllm-too-old-for-transformers-5
    when: {vllm: ">=0.8.5,<0.12", transformers: ">=5"}
    uses: vllm
    severity: warning
    title: This vLLM can't load a tokenizer with transformers 5
    cause: It reads all_special_tokens_extended, which transformers 5 removed.
    fixes: [{text: Go back to transformers 4, command: "pip install 'transformers<5'"}]
    sources: [https://github.com/vllm-project/vllm/blob/v0.11.2/vllm/transformers_utils/tokenizer.py]

  - id: deepspeed-too-old-for-numpy
    when: {deepspeed: ">=0.12.6,<0.14.4", numpy: ">=2"}
    uses: deepspeed
    severity: error
    title: DeepSpeed is too old for NumPy 2
    cause: It imports BUFSIZE from NumPy, which no longer has it.
    fixes: &newer-deepspeed [{text: Upgrade DeepSpeed, command: "pip install 'deepspeed>=0.14.4'"}]
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/v0.14.3/deepspeed/autotuning/scheduler.py]

  - id: deepspeed-too-old-for-torch
    when: {deepspeed: ">=0.12.6,<0.14.4", torch: ">=2.4"}
    uses: deepspeed
    severity: error
    title: DeepSpeed is too old for the installed torch
    cause: It imports _get_socket_with_port from torch's elastic agent, which no longer has it.
    fixes: *newer-deepspeed
    sources: [https://github.com/deepspeedai/DeepSpeed/blob/v0.14.3/deepspeed/elasticity/elastic_agent.py]

  - id: click-breaks-ray
    when: {ray: "<=2.51.1", click: ">=8.3", python: "<3.11"}
    command: ray
    severity: warning
    title: The ray command fails with this click
    cause: It copies click's commands as it starts, which ends in "is not a valid Sentinel".
    fixes: [{text: Go back to click 8.2, command: pip install click==8.2.1}]
    sources: [https://github.com/ray-project/ray/issues/56747]
