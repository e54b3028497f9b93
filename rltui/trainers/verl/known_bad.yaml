# Versions that are known to fail with it. rltui/planning/checks/known_bad.yaml describes the fields.
version: 1
combinations:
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
    fixes: [{text: Go back to transformers 4, command: "pip install 'transformers<5'"}]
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
