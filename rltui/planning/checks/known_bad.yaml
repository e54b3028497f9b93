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
version: 1
# Their workers build environments of their own, so the launching one says nothing of the engine or flash-attn.
separate_workers: [nemo-rl]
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

  - id: tensordict-lacks-membership
    when: {tensordict: "<0.2"}
    uses: tensordict
    severity: warning
    title: tensordict is too old for verl
    cause: pip falls back to 0.1 where later releases have no wheel, as on arm64. verl's `in` checks then fail.
    fixes:
      - text: Build tensordict 0.6.2 from its source
        command: pip install git+https://github.com/pytorch/tensordict.git@v0.6.2
    sources: [https://github.com/verl-project/verl/pull/1776]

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
    fixes: [&transformers-4 {text: Go back to transformers 4, command: "pip install 'transformers<5'"}]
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

  # TRL. Only GRPO, and RLOO from 0.22, have num_generations.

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
    fixes: [*transformers-4, {text: Upgrade TRL, command: "pip install 'trl>=0.27.2'"}]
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

  # verl and Search-R1

  - id: search-r1-vllm-unsupported
    when: {vllm: &patched-vllm "!=0.3.1,!=0.4.2,!=0.5.4,!=0.6.3"}
    uses: vllm
    trainers: [search-r1]
    severity: warning
    title: Search-R1 has no code for the installed vLLM
    cause: Unless this fork adds another, it accepts exactly 0.3.1, 0.4.2, 0.5.4 and 0.6.3.
    fixes: &vllm-063 [{text: Install vLLM 0.6.3, command: pip install vllm==0.6.3}]
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/third_party/vllm/__init__.py]

  - id: verl-0.1-vllm-unsupported
    when: {vllm: *patched-vllm}
    uses: vllm
    trainers: [verl]
    releases: "<0.2"
    severity: error
    title: verl 0.1 has no code for the installed vLLM
    cause: It accepts exactly 0.3.1, 0.4.2, 0.5.4 and 0.6.3.
    fixes: *vllm-063
    sources: [https://github.com/verl-project/verl/blob/v0.1/verl/third_party/vllm/__init__.py]

  - id: verl-vllm-between-supported
    when: {vllm: ">=0.6.4,<=0.6.6.post1"}
    uses: vllm
    trainers: [verl]
    releases: ">=0.2,<0.5"
    severity: error
    title: verl supports vLLM 0.6.3 and 0.7, but none between
    cause: It patches the first, and runs the second unchanged.
    fixes: *vllm-063
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/third_party/vllm/__init__.py]

  - id: verl-needs-vllm-0.7
    when: {vllm: "<0.7"}
    uses: vllm
    trainers: [verl]
    releases: ">=0.5,<0.9"
    severity: error
    title: This verl needs vLLM 0.7 or later
    cause: verl 0.5 removed its code for older ones.
    fixes: &verls-vllm
      - {text: "From verl's folder, install the vLLM that it pins", command: "pip install -e '.[vllm]'"}
    sources: [https://github.com/verl-project/verl/blob/v0.5.0/verl/third_party/vllm/__init__.py]

  - id: verl-needs-vllm-0.18
    when: {vllm: "<0.18"}
    uses: vllm
    trainers: [verl]
    releases: ">=0.9"
    severity: warning
    title: This verl needs vLLM 0.18 or later
    cause: It refuses older ones, unless SGLang is installed too.
    fixes: *verls-vllm
    sources: [https://github.com/verl-project/verl/blob/v0.9.0/verl/third_party/vllm/__init__.py]

  - id: verl-0.4-vllm-too-new
    when: {vllm: ">=0.11.2"}
    uses: vllm
    trainers: [verl]
    releases: ">=0.4,<0.5"
    severity: error
    title: vLLM is too new for verl 0.4
    cause: verl imports vllm.worker.worker_base, which is gone.
    fixes: &vllm-085 [{text: Install vLLM 0.8.5, command: pip install vllm==0.8.5}]
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/vllm_rollout/vllm_rollout_spmd.py]

  - id: verl-0.5-vllm-too-new
    when: {vllm: ">=0.11"}
    uses: vllm
    trainers: [verl]
    releases: ">=0.5,<0.6"
    severity: error
    title: vLLM is too new for verl 0.5
    cause: verl imports vllm.model_executor.sampling_metadata, which is gone.
    fixes: *vllm-085
    sources: [https://github.com/verl-project/verl/blob/v0.5.0/verl/workers/rollout/vllm_rollout/vllm_rollout_spmd.py]

  - id: verl-0.4-sglang-too-new
    when: {sglang: ">=0.4.8"}
    uses: sglang
    trainers: [verl]
    releases: ">=0.4,<0.5"
    severity: error
    title: SGLang is too new for verl 0.4
    cause: verl imports sglang.srt.openai_api, which is gone.
    fixes: &sglang-046
      - {text: Install the SGLang that it pins, command: "pip install 'sglang[srt,openai]==0.4.6.post5'"}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/sglang_rollout/sglang_rollout.py]

  - id: verl-0.5-sglang-too-new
    when: {sglang: ">=0.5.2"}
    uses: sglang
    trainers: [verl]
    releases: ">=0.5,<0.6"
    severity: error
    title: SGLang is too new for verl 0.5
    cause: verl imports ReleaseMemoryOccupationReqInput from its tokenizer manager, which no longer has it.
    fixes: *sglang-046
    sources: [https://github.com/verl-project/verl/blob/v0.5.0/verl/workers/rollout/sglang_rollout/sglang_rollout.py]

  - id: verl-too-old-for-transformers-5
    when: {transformers: ">=5"}
    trainers: [verl]
    releases: ">=0.6,<0.7.1"
    severity: error
    title: verl is too old for transformers 5
    cause: It imports AutoModelForVision2Seq, which transformers 5 removed.
    fixes: [*transformers-4]
    sources: [https://github.com/verl-project/verl/blob/v0.7.0/verl/utils/model.py]

  - id: verl-needs-tensordict-0.10
    when: {tensordict: "<0.10"}
    trainers: [verl]
    releases: ">=0.8"
    severity: warning
    title: This verl needs tensordict 0.10
    cause: Its setup.py allows older ones, but turning a batch into a TensorDict asserts 0.10.
    fixes: [{text: Upgrade tensordict, command: pip install tensordict==0.10.0}]
    sources: [https://github.com/verl-project/verl/blob/v0.8.0/verl/protocol.py]

  # OpenRLHF

  - id: openrlhf-misreads-vllm-version
    when: {vllm: ">=0.10,<0.40"}
    uses: vllm
    trainers: [openrlhf]
    releases: ">=0.5,<0.8.9"
    severity: error
    title: This OpenRLHF refuses vLLM 0.10 and later
    cause: It compares versions as text, so it takes 0.10 to be older than the least that it supports.
    fixes: [{text: Upgrade OpenRLHF, command: "pip install 'openrlhf[vllm]>=0.8.9'"}]
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.8.8/openrlhf/trainer/ray/vllm_engine.py]

  - id: openrlhf-needs-vllm-0.8.1
    when: {vllm: "<0.8.1"}
    uses: vllm
    trainers: [openrlhf]
    releases: ">=0.6.3,<0.9.1"
    severity: error
    title: vLLM is too old for this OpenRLHF
    cause: It asserts at least 0.8.1 before it makes the engines.
    fixes: &openrlhfs-vllm [{text: Install the vLLM that it pins, command: "pip install 'openrlhf[vllm]'"}]
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.6.4/openrlhf/trainer/ray/vllm_engine.py]

  - id: openrlhf-needs-vllm-past-0.8.5
    when: {vllm: "<=0.8.5"}
    uses: vllm
    trainers: [openrlhf]
    releases: ">=0.9.1"
    severity: error
    title: vLLM is too old for this OpenRLHF
    cause: Each engine asserts a release after 0.8.5.
    fixes: *openrlhfs-vllm
    sources: [https://github.com/OpenRLHF/OpenRLHF/blob/v0.9.1/openrlhf/trainer/ray/vllm_engine.py]

  - id: openrlhf-breaks-weight-sync
    when: {vllm: ">=0.16"}
    uses: vllm
    trainers: [openrlhf]
    releases: ">=0.8.9,<0.9.5"
    severity: warning
    title: This OpenRLHF can't send weights to vLLM 0.16 or later
    cause: With the NCCL back end it forces NCCL_CUMEM_ENABLE=0, and the weight-sync group then fails to start.
    fixes: [{text: Upgrade OpenRLHF, command: "pip install 'openrlhf>=0.9.5'"}]
    sources: [https://github.com/OpenRLHF/OpenRLHF/issues/1193]
