# Batch sizes and parallel layouts that don't divide.
version: 1
rules:
  - id: verl-uneven-chunk
    category: batch-split
    match:
      - {message: 'only support equal chunk\. Got size of DataProto (?P<dividend>\d+) and chunk (?P<divisor>\d+)'}
      - {message: 'expecting td with length divisible by chunks, but got (?P<dividend>\d+) and (?P<divisor>\d+)'}
    title: A batch of {dividend} can't be split evenly over {divisor} workers
    cause: verl hands each worker an equal share of every batch. In validation, the last batch can be the odd one.
    keys: [data.train_batch_size, trainer.n_gpus_per_node]
    fixes:
      - {text: 'Make data.train_batch_size a multiple of {divisor}, or change trainer.n_gpus_per_node'}
      - {text: 'If it failed in validation, make data.val_batch_size and the validation set multiples of {divisor}'}
      - {text: 'With async rollout, choose an actor_rollout_ref.rollout.agent.num_workers that divides {dividend}'}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/protocol.py
      - https://github.com/verl-project/verl/blob/v0.9.0/verl/utils/tensordict_utils.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: only support equal chunk. Got size of DataProto 100 and chunk 8.

  - id: verl-train-batch-not-divisible
    category: batch-split
    match:
      message: 'real_train_batch_size \((?P<dividend>\d+)\) must be divisible by (?:total n_gpus|minimal possible batch size) \((?P<divisor>\d+)\)'
    title: '{dividend} sequences a step can''t be split {divisor} ways'
    cause: >-
      data.train_batch_size × rollout.n must be a multiple of the GPU count. Under Megatron, it must be a multiple of
      the data-parallel size times the micro-batch.
    keys: [data.train_batch_size, actor_rollout_ref.rollout.n, trainer.n_gpus_per_node]
    fixes:
      - text: Change data.train_batch_size or actor_rollout_ref.rollout.n until their product is a multiple of {divisor}
        effect: experiment
      - {text: 'Choose a trainer.n_gpus_per_node that divides {dividend}'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: real_train_batch_size (320) must be divisible by total n_gpus (6).

  - id: verl-mini-batch-empty
    category: batch-split
    match: {message: 'ppo_mini_batch_size 0 should be larger than 0 after normalization'}
    title: The mini-batch leaves each GPU no sequence
    cause: ppo_mini_batch_size × rollout.n is divided among the data-parallel GPUs and rounded down, here to 0.
    keys: [actor_rollout_ref.actor.ppo_mini_batch_size]
    fixes:
      - text: >-
          Raise actor_rollout_ref.actor.ppo_mini_batch_size or rollout.n until their product is a multiple of the GPU
          count
        effect: experiment
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: ppo_mini_batch_size 0 should be larger than 0 after normalization

  - id: verl-micro-batch-not-a-divisor
    category: batch-split
    match:
      message: 'ppo_mini_batch_size \(?(?P<dividend>\d+)\)? (?:should|must) be (?:divisible by|larger than) ppo_micro_batch_size(?:_per_gpu)? \(?(?P<divisor>\d+)'
    title: A micro-batch of {divisor} doesn't divide the mini-batch of {dividend}
    cause: >-
      With ppo_micro_batch_size_per_gpu, what must divide is one GPU's share, ppo_mini_batch_size × rollout.n ÷ the
      data-parallel size. The critic has the same rule.
    keys: ['@micro_batch', actor_rollout_ref.actor.ppo_mini_batch_size]
    fixes:
      - {text: 'Set {@micro_batch} to a divisor of {dividend}', effect: weighting}
      - {text: Raise actor_rollout_ref.actor.ppo_mini_batch_size, effect: experiment}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/fsdp_workers.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/config/actor.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: normalized ppo_mini_batch_size 20 should be divisible by ppo_micro_batch_size_per_gpu 8

  - id: verl-micro-batch-bare-assert
    category: batch-split
    match: {exception: AssertionError, frame: ppo_mini_batch_size %}
    title: The micro-batch doesn't divide the mini-batch
    cause: Both are compared after being divided among the GPUs, so sizes that divide as written can still fail.
    keys: ['@micro_batch', actor_rollout_ref.actor.ppo_mini_batch_size]
    fixes:
      - text: Set {@micro_batch} so that a GPU's share of it divides that GPU's share of ppo_mini_batch_size
        effect: weighting
    sources: [https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/workers/actor/dp_actor.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/workers/actor/dp_actor.py", line 244, in update_policy
          assert config.ppo_mini_batch_size % config.ppo_micro_batch_size == 0
      AssertionError

  - id: verl-mini-batch-above-batch
    category: batch-split
    match:
      - {message: 'train_batch_size \((?P<batch>\d+)\) must be >= actor\.ppo_mini_batch_size'}
      - {message: 'must be >= critic\.ppo_mini_batch_size'}
      - {exception: AssertionError, frame: data.train_batch_size >=}
    title: The mini-batch is larger than the step's batch
    cause: Both count prompts, and each step's batch is cut into mini-batches. The default mini-batch is 256.
    keys: [actor_rollout_ref.actor.ppo_mini_batch_size, data.train_batch_size]
    fixes:
      - text: Lower actor_rollout_ref.actor.ppo_mini_batch_size to {batch}
        set: {actor_rollout_ref.actor.ppo_mini_batch_size: '{batch}'}
        effect: experiment
      - text: Keep data.train_batch_size at or above the actor's and the critic's ppo_mini_batch_size
        effect: experiment
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/config/actor.py
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: train_batch_size (64) must be >= actor.ppo_mini_batch_size (256)

  - id: verl-global-micro-batch-below-gpus
    category: batch-split
    match:
      - {message: 'ppo_micro_batch_size \(\d+\) \* \S*ulysses\w+ \(\d+\) must be >= n_gpus'}
      - {exception: AssertionError, frame: ppo_micro_batch_size * sp_size}
      - {exception: ZeroDivisionError, frame: [ppo_mini_batch_size, ppo_micro_batch_size]}
      - message: 'split_size can only be 0 if dimension size is 0|range\(\) arg 3 must not be zero'
        frame: verl/workers/
    title: A micro-batch came to 0 sequences on each GPU
    cause: The sizes without _per_gpu count sequences over all GPUs. They are divided by the GPU count and rounded down.
    keys: [actor_rollout_ref.actor.ppo_micro_batch_size]
    fixes:
      - text: >-
          Raise ppo_micro_batch_size, ppo_mini_batch_size and each log_prob_micro_batch_size to at least the GPU count
      - {text: Or use ppo_micro_batch_size_per_gpu and log_prob_micro_batch_size_per_gpu, trainers: [verl]}
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/config/actor.py
      - https://github.com/PeterGriffinJin/Search-R1/blob/main/verl/workers/fsdp_workers.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: ppo_micro_batch_size (4) * ulysses_sequence_parallel_size (1) must be >= n_gpus (8)

  - id: verl-micro-batch-unset
    category: config
    match: {message: 'Please set at least one of ''(?P<old>[\w.]*micro_batch_size)'' or'}
    title: No value is set for {old}_per_gpu
    cause: It has no default, and is needed unless batches are made by token count.
    fixes:
      - {text: 'Set {old}_per_gpu, starting from 1'}
      - {text: Batch by tokens instead, set: {actor_rollout_ref.actor.use_dynamic_bsz: true}, effect: weighting}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/config/actor.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: [critic] Please set at least one of 'critic.micro_batch_size' or 'critic.micro_batch_size_per_gpu'.

  - id: verl-micro-batch-set-twice
    category: config
    match: {message: 'You have set both ''(?P<old>[\w.]*micro_batch_size)'' AND'}
    title: Both forms of one micro-batch size are set
    cause: '{old} is the old form, counted over all GPUs. verl refuses it beside the _per_gpu form.'
    fixes:
      - {text: 'Remove {old}, or set it to null, and keep the micro_batch_size_per_gpu form'}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      ValueError: [actor] You have set both 'actor.ppo_micro_batch_size' AND 'actor.ppo_micro_batch_size_per_gpu'.

  - id: verl-balance-not-divisible
    category: batch-split
    match:
      - {message: 'AssertionError: (?P<dividend>\d+) % (?P<divisor>\d+) != 0', frame: verl/}
      - {message: 'number of items:\[(?P<dividend>\d+)\] < k_partitions:\[(?P<divisor>\d+)\]'}
    title: '{dividend} sequences can''t be cut into equal parts by {divisor}'
    cause: >-
      verl cuts a step's sequences equally among the GPUs, and then into mini-batches. Filtering or adding samples after
      the rollout changes the count too.
    keys: [data.train_batch_size]
    fixes:
      - text: >-
          Make data.train_batch_size × rollout.n a multiple of the GPU count, and train_batch_size one of
          ppo_mini_batch_size
        effect: experiment
      - {text: 'If your code drops or adds samples, pad the batch with pad_dataproto_to_divisor'}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/seqlen_balancing.py
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/protocol.py
    sample: |
      Traceback (most recent call last):
        File "/srv/verl/utils/seqlen_balancing.py", line 169, in karmarkar_karp
          assert len(seqlen_list) % k_partitions == 0
      AssertionError: 90 % 8 != 0

  - id: verl-rollout-parallel-not-a-divisor
    category: config
    match: {message: 'rollout world_size: (?P<dividend>\d+) is not divisible by infer_\w+: (?P<divisor>\d+)'}
    title: '{dividend} GPUs can''t form rollout groups of {divisor}'
    cause: The engine's tensor-parallel size must divide the GPU count. Its default is 2, which fails on one GPU.
    fixes:
      - {text: 'Set {@engine_parallel} to 1, or another divisor of {dividend}', set: {'@engine_parallel': 1}}
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/fsdp_workers.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: rollout world_size: 1 is not divisible by infer_tp: 2

  - id: verl-rollout-parallel-above-gpus
    category: config
    match:
      message: 'tensor parallel size should be less than or equal to the world size|gpus_per_node should be divisible by tensor_model_parallel_size'
    title: The rollout's tensor-parallel size doesn't fit the GPUs
    cause: It can't exceed the GPU count, and must divide a node's GPUs.
    fixes:
      - {text: 'Set {@engine_parallel} to 1, or another divisor of a node''s GPUs', set: {'@engine_parallel': 1}}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/workers/rollout/vllm_rollout/vllm_rollout.py
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/workers/rollout/vllm_rollout/vllm_async_server.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: tensor parallel size should be less than or equal to the world size

  - id: verl-megatron-layout
    category: config
    match: {message: 'n_gpus \((?P<gpus>\d+)\) must be divisible by model_parallel_size'}
    title: Megatron's parallel sizes don't divide {gpus} GPUs
    cause: >-
      Tensor × pipeline × context parallel sizes make one copy of the model, and the GPUs must hold a whole number of
      them.
    fixes:
      - text: >-
          Lower tensor_model_parallel_size, pipeline_model_parallel_size or context_parallel_size in
          actor_rollout_ref.actor.megatron
    sources: [https://github.com/verl-project/verl/blob/v0.4.1/verl/trainer/ppo/ray_trainer.py]
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: n_gpus (8) must be divisible by model_parallel_size (16) times context_parallel_size (1)

  - id: verl-ulysses-heads
    category: config
    match:
      message: 'heads \(?(?P<dividend>\d+)\)? must be divisible by ulysses(?:_sp_size | sequence size\()(?P<divisor>\d+)'
    title: '{dividend} attention heads can''t be split {divisor} ways for Ulysses'
    cause: Ulysses sequence parallelism gives each GPU an equal share of the heads.
    fixes:
      - text: Lower ulysses_sequence_parallel_size to a divisor of {dividend}
        set: {actor_rollout_ref.actor.ulysses_sequence_parallel_size: '{dividing}'}
    sources:
      - https://github.com/verl-project/verl/blob/v0.6.1/verl/models/transformers/monkey_patch.py
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/utils/ulysses.py
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: num_attention_heads 28 must be divisible by ulysses_sp_size 8

  - id: verl-batches-differ
    category: code
    match:
      message: 'Two tensor dict must have identical batch size\. Got torch\.Size\(\[(?P<first>\d+)\]\) and torch\.Size\(\[(?P<second>\d+)'
    title: A batch of {first} rows was joined with one of {second}
    cause: >-
      Prompts are repeated rollout.n times by the engine up to verl 0.4, and by the trainer from 0.5. A recipe written
      for the other, or sampled validation in an early release, repeats them twice or never.
    keys: ['@samples_per_prompt']
    fixes:
      - {text: Run the recipe on the verl release that it was written for, confirmed: false}
      - text: In Search-R1, keep rollout.n at 1 and sample with rollout.n_agent
        set: {actor_rollout_ref.rollout.n: 1}
        trainers: [search-r1]
      - {text: 'In your own trainer, call batch.repeat(n, interleave=True) once before the union'}
    sources:
      - https://github.com/verl-project/verl/blob/v0.4.1/verl/protocol.py
      - https://github.com/verl-project/verl/issues/148
    sample: |
      Traceback (most recent call last):
        File "/srv/train.py", line 79, in main
          trainer.fit()
      AssertionError: Two tensor dict must have identical batch size. Got torch.Size([64]) and torch.Size([320])
