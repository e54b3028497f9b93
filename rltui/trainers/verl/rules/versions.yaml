# Models and library versions that a verl release can't work with.
version: 1
rules:
  - id: verl-vllm-unsupported
    category: dependency
    match:
      message: 'vllm version (?P<version>\S+) not supported|vLLM version \S+ support has been removed|PPO LoRA is not supported before vllm'
    title: This verl doesn't support the installed vLLM
    cause: >-
      Each release works with a narrow range. Search-R1 and other forks of verl 0.1 carry code for vLLM 0.6.3 and
      earlier only.
    fixes:
      - {text: Install the vLLM that the fork was written for, command: pip install vllm==0.6.3, trainers: [search-r1]}
      - text: Use vllm 0.6.3 for verl 0.2 and its forks, 0.8.5 for verl 0.4 to 0.6.0, and 0.8.5 to 0.11.0 for 0.6.1
    sources:
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/third_party/vllm/__init__.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/third_party/vllm/__init__.py
      - https://github.com/verl-project/verl/blob/v0.6.1/setup.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: vllm version 0.8.5 not supported. Currently supported versions are 0.3.1, 0.4.2, 0.5.4 and 0.6.3.

  - id: verl-vllm-internals-moved
    category: dependency
    match:
      message: 'cannot import name ''\w+'' from ''(?:vllm|sglang)\b|No module named ''(?:vllm|sglang)\.(?!_version|_C)'
      frame: verl/
    title: verl imports something that this vLLM or SGLang doesn't have
    cause: >-
      verl uses the engine's internals, which move between releases. The installed engine is outside this verl's range.
    fixes:
      - text: From verl's folder, install the engine that it pins; for SGLang write [sglang]
        command: pip install -e '.[vllm]'
      - text: Use vllm 0.6.3 for verl 0.2 and its forks, 0.8.5 for verl 0.4 to 0.6.0, and 0.8.5 to 0.11.0 for 0.6.1
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/setup.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/utils/vllm/utils.py
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/utils/vllm/utils.py", line 154, in <module>
          from vllm.lora.models import LoRAModel
      ModuleNotFoundError: No module named 'vllm.lora.models'

  - id: verl-packing-unsupported
    category: model
    match: {message: 'Model architecture (?P<model>\S+) is not supported for now'}
    title: This verl can't pack sequences for {model} models
    cause: >-
      Early verl lists the architectures that use_remove_padding works for. Its vLLM 0.6.3 doesn't know newer ones such
      as Qwen3 either.
    fixes:
      - text: Turn off use_remove_padding, for the critic too
        set: {actor_rollout_ref.model.use_remove_padding: false}
      - {text: 'Use a Qwen2.5 or Llama model, or upgrade verl'}
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/models/registry.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Model architecture phi3 is not supported for now. RMPad supported architectures: dict_keys(['llama', 'qwen2'])

  - id: verl-architecture-unsupported
    category: model
    match:
      - {message: 'Model architectures? .{1,200} are not supported for now', frame: [verl/, weight_loader]}
      - {message: 'Model Type: \S+ not supported\. Supported models'}
      - {message: 'Model architectures? .{1,200} are not supported for now', frame: [verl/models/, registry.py]}
    title: verl has no weight mapping for this architecture
    cause: Its Megatron backend and its vLLM 0.6 bridge convert weights by hand, for a fixed list of models.
    fixes:
      - {text: Upgrade verl and vLLM; from vLLM 0.7 the FSDP backend needs no mapping}
      - text: With Megatron, try actor_rollout_ref.actor.megatron.use_mbridge=True
        confirmed: false
        trainers: [verl]
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/models/mcore/registry.py
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/third_party/vllm/vllm_v_0_6_3/dtensor_weight_loaders.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      NotImplementedError: Model Type: GptOssForCausalLM not supported. Supported models: ['LlamaForCausalLM']

  - id: verl-transformers-refused
    category: dependency
    match: {message: 'Transformers 4\.53\.\* is bugged|version doesn''t support ulysses patch'}
    title: verl refuses the installed transformers
    cause: It patches attention inside transformers, and this release is one that it can't patch.
    fixes:
      - {text: 'On verl 0.6, move past 4.53', command: 'pip install ''transformers>=4.54,<5''', trainers: [verl]}
      - {text: 'On verl 0.2 and its forks, go back to 4.47', command: pip install transformers==4.47.1}
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/models/transformers/monkey_patch.py
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/models/transformers/monkey_patch.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Transformers 4.53.* is bugged. Use transformers 4.54.0 or later.

  - id: verl-with-transformers-5
    category: dependency
    match: {message: 'cannot import name ''AutoModelForVision2Seq''', frame: verl/}
    title: This verl is too old for transformers 5
    cause: It imports AutoModelForVision2Seq, which transformers 5 removed.
    fixes:
      - {text: 'Go back to transformers 4, or upgrade verl', command: pip install 'transformers<5'}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/utils/model.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/utils/model.py", line 181, in <module>
          from transformers import AutoModelForVision2Seq
      ImportError: cannot import name 'AutoModelForVision2Seq' from 'transformers'

  - id: verl-vllm-063-illegal-access
    category: dependency
    match: {message: 'illegal memory access was encountered', frame: vllm_v_0_}
    title: vLLM 0.6's attention kernel read outside its memory
    cause: >-
      Its default flash attention backend is known to do this with Qwen2 models. verl's scripts for that release switch
      it off.
    fixes:
      - text: Set VLLM_ATTENTION_BACKEND=XFORMERS, on every node and before ray start
        env: {VLLM_ATTENTION_BACKEND: 'XFORMERS'}
    sources:
      - https://github.com/verl-project/verl/issues/184
      - https://github.com/verl-project/verl/blob/v0.3.0.post1/docs/faq/faq.rst
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/third_party/vllm/vllm_v_0_6_3/llm.py", line 184, in _run_engine
          outputs = super()._run_engine(use_tqdm=use_tqdm)
      RuntimeError: CUDA error: an illegal memory access was encountered

  - id: tensordict-no-membership
    category: dependency
    match: {message: 'TensorDict does not support membership checks'}
    title: tensordict is too old for verl
    cause: pip falls back to tensordict 0.1 where the pinned release has no wheel, as on arm64.
    fixes:
      - text: Build tensordict 0.6.2 from its source
        command: pip install git+https://github.com/pytorch/tensordict.git@v0.6.2
    sources: [https://github.com/verl-project/verl/blob/v0.9.0/docs/faq/faq.rst]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      NotImplementedError: TensorDict does not support membership checks with the `in` keyword.

  - id: verl-needs-newer-tensordict
    category: dependency
    match: {message: 'at least requires tensordict version'}
    title: This verl needs tensordict 0.10
    cause: Its model engines pass batches as TensorDicts with non-tensor columns.
    fixes:
      - {text: Upgrade tensordict, command: pip install tensordict==0.10.0}
    sources: [https://github.com/verl-project/verl/blob/v0.6.1/verl/protocol.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Convert DataProto to TensorDict at least requires tensordict version 0.10

  - id: tensordict-batch-mismatch
    category: code
    match: {message: 'batch dimension mismatch, got self\.batch_size=torch\.Size\(\[(?P<rows>\d+)'}
    title: A tensor doesn't have the batch's {rows} rows
    cause: >-
      Every tensor in a batch has one row a sequence. Often responses were sampled n times and the prompts weren't
      repeated to match.
    fixes:
      - {text: 'Check the first dimension of what is stored at {own_frame}'}
      - text: With the hf rollout or a custom one, try rollout.n=1 to see whether repeating is the fault
        confirmed: false
        effect: experiment
    sources: [https://github.com/pytorch/tensordict/blob/v0.6.2/tensordict/base.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: batch dimension mismatch, got self.batch_size=torch.Size([16]) and value.shape=torch.Size([80, 512]).

  - id: tensordict-key-missing
    category: code
    match: {message: 'key "(?P<name>\w+)" not found in \w*TensorDict with keys'}
    title: The batch has no {name}
    cause: The stage that adds it didn't run under these settings, or a recipe written for another verl expects it.
    fixes:
      - text: >-
          For ref_log_prob, turn on actor_rollout_ref.actor.use_kl_loss; for rollout_log_probs,
          rollout.calculate_log_probs
      - {text: Run the recipe on the verl release that it was written for, confirmed: false}
    sources: [https://github.com/pytorch/tensordict/blob/v0.6.2/tensordict/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      KeyError: 'key "ref_log_prob" not found in TensorDict with keys ['attention_mask', 'input_ids']'

  - id: tensordict-locked
    category: code
    match: {message: 'Cannot modify locked TensorDict'}
    title: A batch was changed while locked
    cause: A batch is consolidated when Ray sends it, which can lock it, depending on the tensordict release.
    fixes:
      - {text: Install the tensordict that verl's setup.py pins, confirmed: false}
      - {text: 'Call batch.unlock_() before the change at {own_frame}'}
    sources: [https://github.com/pytorch/tensordict/blob/v0.6.2/tensordict/utils.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: Cannot modify locked TensorDict. For in-place modification, consider using the `set_()` method.

  - id: verl-one-gpu-weight-sync
    category: dependency
    match: {message: 'load_format hf not implemented'}
    title: verl 0.2 can't sync weights to vLLM 0.7 on one GPU
    cause: On one GPU it switches to whole weights, which it can load only into vLLM 0.6.3 and earlier.
    fixes:
      - {text: Upgrade verl to 0.3 or later}
      - {text: 'Or use two GPUs, with the default load_format, or vLLM 0.6.3'}
    sources: [https://github.com/verl-project/verl/blob/v0.2/verl/workers/sharding_manager/fsdp_vllm.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/sharding_manager/fsdp_vllm.py", line 86, in __enter__
      NotImplementedError: load_format hf not implemented
