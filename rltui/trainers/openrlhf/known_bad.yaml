# Versions that are known to fail with it. rltui/planning/checks/known_bad.yaml describes the fields.
version: 1
combinations:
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
