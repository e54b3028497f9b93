# Megatron Core, Transformer Engine and Apex.
version: 1
rules:
  - id: megatron-world-not-divisible
    category: config
    match:
      message: 'world_size \((?P<dividend>\d+)\) is not divisible by (?:[a-z_ ]+\()?(?P<divisor>\d+)'
      frame: parallel_state.py
    title: '{dividend} GPUs can''t hold model copies of {divisor} GPUs each'
    cause: >-
      Tensor × pipeline × context parallel sizes must divide the GPU count, and so must expert × expert-tensor ×
      pipeline.
    fixes:
      - {text: 'Lower the tensor, pipeline, context or expert parallel size until the product divides {dividend}'}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/parallel_state.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/megatron/core/parallel_state.py", line 121, in initialize_model_parallel
          raise RuntimeError(message)
      RuntimeError: world_size (8) is not divisible by 16

  - id: megatron-heads-not-divisible
    category: config
    match:
      message: '(?P<what>num_attention_heads|num_query_groups) \((?P<dividend>\d+)\) must be a multiple of tensor_model_parallel_size \((?P<divisor>\d+)\)'
    title: '{what} ({dividend}) can''t be split over {divisor} GPUs'
    cause: Megatron divides both the query heads and the key-value heads among its tensor-parallel GPUs.
    fixes:
      - text: Lower the trainer's tensor_model_parallel_size to a divisor of {dividend}, and use more pipeline stages
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: num_query_groups (4) must be a multiple of tensor_model_parallel_size (8).

  - id: megatron-layers-not-divisible
    category: config
    match:
      - message: 'num_layers should be divisible by pipeline_model_parallel_size|number of (?:middle )?layers.{0,200}must be divisible by|left over layers must be divisible'
      - {exception: AssertionError, frame: [num_layers %, pipeline]}
    title: The model's layers can't be split evenly into pipeline stages
    cause: The layer count must divide by the pipeline size, times the virtual pipeline size if there is one.
    fixes:
      - {text: Choose a pipeline_model_parallel_size that divides the number of layers}
      - {text: Give the remainder to num_layers_in_first_pipeline_stage and num_layers_in_last_pipeline_stage}
    sources:
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_block.py
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: num_layers should be divisible by pipeline_model_parallel_size

  - id: megatron-experts-not-divisible
    category: config
    match:
      - {exception: AssertionError, frame: num_moe_experts %}
      - {message: 'num_moe_experts must be non None to use expert-parallel'}
    title: The expert-parallel size doesn't fit the model
    cause: It must divide the number of experts, and be 1 for a dense model.
    fixes:
      - {text: 'Set expert_model_parallel_size to a divisor of the number of experts, or to 1'}
    sources:
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/moe/moe_layer.py
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: num_moe_experts must be non None to use expert-parallel.

  - id: megatron-sequence-parallel
    category: config
    match:
      message: 'use sequence paral+elism without tensor parallelism|tensor parallelism, sequence parallelism must be used|are enabled without also enabling sequence parallelism'
    title: sequence_parallel doesn't match the tensor-parallel size
    cause: It needs a tensor-parallel size above 1, and a mixture of experts with such a size needs it.
    fixes:
      - {text: 'Turn sequence_parallel on when tensor_model_parallel_size is above 1, and off when it is 1'}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/model_parallel_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Can not use sequence paralllelism without tensor parallelism

  - id: megatron-length-not-divisible
    category: sequence-length
    match: {message: 'First dimension of the tensor should be divisible by tensor parallel size'}
    title: A sequence's length doesn't divide by the tensor-parallel size
    cause: Sequence parallelism cuts each sequence into equal parts.
    fixes:
      - text: Pad sequences to a multiple of the tensor-parallel size, times twice the context-parallel size if above 1
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/tensor_parallel/mappings.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: First dimension of the tensor should be divisible by tensor parallel size

  - id: megatron-recompute-incomplete
    category: config
    match:
      message: 'Using recompute_granularity: \w+ so recompute_method must be|recompute_num_layers must be between'
    title: Full recomputation lacks its method or layer count
    cause: recompute_granularity=full needs both.
    fixes:
      - {text: Set recompute_method=uniform and recompute_num_layers=1 beside it}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: Using recompute_granularity: full so recompute_method must be "block" or "uniform"

  - id: megatron-apex-missing
    category: dependency
    match: {message: 'fused_weight_gradient_mlp_cuda'}
    title: Apex's fused gradient kernel isn't installed
    cause: gradient_accumulation_fusion needs Apex built with its CUDA extensions. The apex on PyPI is another project.
    fixes:
      - {text: Turn off gradient_accumulation_fusion in the transformer config}
      - {text: 'Build NVIDIA''s Apex with --cpp_ext and --cuda_ext, or use the trainer''s image'}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/tensor_parallel/layers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      RuntimeError: ColumnParallelLinear was called with gradient_accumulation_fusion set to True but the custom CUDA extension fused_weight_gradient_mlp_cuda module is not found.

  - id: megatron-needs-transformer-engine
    category: dependency
    match:
      - message: 'Please install TE >=|Only transformer-engine>=|is not supported by (?:FusedLayerNorm|torch LayerNorm)|sequence parallel not supported by torch LayerNorm'
      - {message: 'name ''TE\w+'' is not defined|Found empty `transformer-engine` meta package'}
      - {message: '(?:libtransformer_engine|transformer_engine_torch)\S*: (?:undefined symbol|cannot open)'}
    title: Transformer Engine is missing, too old or doesn't load
    cause: Megatron falls back quietly when it can't be imported, and fails later on a feature that needs it.
    fixes:
      - {text: See whether it loads, command: python -c 'import transformer_engine.pytorch'}
      - text: Build the release that your trainer pins against this torch, or use its image
        command: pip install --no-build-isolation 'transformer_engine[pytorch]'
    sources:
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py
      - https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/torch_norm.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: apply_rope_fusion is not available. Please install TE >= 1.4 or Apex.

  - id: transformer-engine-no-attention
    category: dependency
    match: {message: 'No dot product attention (?:backend is available|support) for the provided inputs'}
    title: Transformer Engine has no attention kernel for this model
    cause: >-
      Packed sequences need flash-attn or cuDNN. The installed ones are missing, outside its supported range, or lack
      this head size, as with DeepSeek's MLA.
    fixes:
      - {text: Have it say why each backend was ruled out, env: {NVTE_DEBUG: '1', NVTE_DEBUG_LEVEL: '2'}}
      - text: Install a flash-attn that it supports, or for MLA a newer cuDNN with attention_backend=fused
        confirmed: false
    sources:
      - https://github.com/verl-project/verl/issues/4038
      - https://github.com/NVIDIA/TransformerEngine/issues/2285
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: No dot product attention backend is available for the provided inputs.

  - id: megatron-attention-variables
    category: config
    match: {message: 'NVTE_\w+ set to \d, but expected \d for attention backend'}
    title: An NVTE_ variable contradicts attention_backend
    cause: Megatron sets these itself, and refuses other values from the image or an earlier model.
    fixes:
      - text: Unset NVTE_FLASH_ATTN, NVTE_FUSED_ATTN and NVTE_UNFUSED_ATTN, and give every model one attention_backend
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/models/common/language_module/language_module.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: NVTE_FUSED_ATTN set to 0, but expected 1 for attention backend type auto.

  - id: megatron-schedule-changed
    category: checkpoint
    match: {message: 'OptimizerParamScheduler: class input value'}
    title: The learning-rate schedule differs from the checkpoint's
    cause: Megatron compares them on resuming. Changing the number of steps changes the schedule.
    fixes:
      - {text: Keep the saved schedule with use_checkpoint_opt_param_scheduler=True}
      - {text: Use the new one with override_opt_param_scheduler=True, effect: experiment}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/optimizer_param_scheduler.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: OptimizerParamScheduler: class input value 2000 and checkpointvalue 1000 for total number of iterations do not match

  - id: megatron-checkpoint-error
    category: checkpoint
    fallback: true
    match: {exception: CheckpointingException}
    title: Megatron's distributed checkpoint doesn't fit this run
    cause: >-
      The folder isn't a complete checkpoint, or it was saved for another model, vocabulary padding or Megatron release.
    fixes:
      - {text: 'Check that the folder has metadata.json, and is the same on every node'}
      - {text: Convert the Hugging Face model again with the installed Megatron, confirmed: false}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/dist_checkpointing/validation.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      megatron.core.dist_checkpointing.core.CheckpointingException: /ckpt/qwen is not a distributed checkpoint

  - id: megatron-api-changed
    category: dependency
    fallback: true
    match:
      - {exception: [TypeError, AttributeError, ImportError], frame: megatron/core/}
      - message: 'TransformerConfig\.__init__\(\) got an unexpected|cannot import name ''\w+'' from ''megatron|No module named ''megatron\.'
    title: Megatron and its caller disagree on an interface
    cause: It was raised at {frame}. Megatron Core changes its arguments between minor releases.
    fixes:
      - text: Install the megatron-core, bridge and Transformer Engine releases that your trainer pins
        confirmed: false
      - {text: Check any keys that you pass through to the transformer config, confirmed: false}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      TypeError: TransformerConfig.__init__() got an unexpected keyword argument 'moe_router_dtype'

  - id: megatron-refused-settings
    category: config
    fallback: true
    match: {exception: [ValueError, AssertionError], frame: [megatron/core/, __post_init__]}
    title: Megatron refused its settings
    cause: The check at {frame} failed before the model was built.
    fixes:
      - {text: 'Correct the setting that the message names, in the trainer''s Megatron config', confirmed: false}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/core_v0.13.1/megatron/core/transformer/transformer_config.py]
    sample: |
      Traceback (most recent call last):
        File "/env/site-packages/megatron/core/transformer/transformer_config.py", line 115, in __post_init__
          raise ValueError(message)
      ValueError: CUDA graphs not supported with activation recomputation.

  - id: megatron-weight-not-saved
    category: checkpoint
    match: {message: '(?P<name>[\w.]{1,200}) from model not in (?:state dict|checkpoint)', exception: KeyError}
    title: The Megatron checkpoint lacks a weight that the model has
    cause: >-
      It has no {name}. It was made for another layer layout, or by another Megatron release, or without the adapters
      or optimizer state that this run wants.
    fixes:
      - {text: 'Convert the model again with these settings and versions, into a new folder', confirmed: false}
    sources: [https://github.com/NVIDIA/Megatron-LM/blob/main/megatron/core/dist_checkpointing/strategies/torch.py]
    sample: |
      Traceback (most recent call last):
        File "/env/megatron/core/dist_checkpointing/strategies/torch.py", line 52, in _validate_global_shapes
      KeyError: "output_layer.weight from model not in state dict: ['embedding.weight']"
