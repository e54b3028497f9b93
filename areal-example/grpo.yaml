experiment_name: gsm8k
trial_name: ???
total_train_epochs: 2
tokenizer_path: ${actor.path}

cluster: {n_nodes: 1, n_gpus_per_node: 8, fileroot: ./runs}
scheduler:
  type: null

train_dataset:
  path: openai/gsm8k
  type: rl
  batch_size: 128  # prompts; a multiple of the d in actor.backend
  max_length: 512
valid_dataset: {path: openai/gsm8k, type: rl, batch_size: 128}

gconfig:
  n_samples: 8
  max_new_tokens: 1536

# The two pools add up to the eight GPUs.
rollout:
  backend: sglang:d4
  experiment_name: ${experiment_name}
  trial_name: ${trial_name}
  fileroot: ${cluster.fileroot}
  tokenizer_path: ${tokenizer_path}
  consumer_batch_size: ${train_dataset.batch_size}
  max_concurrent_rollouts: 256
  max_head_offpolicyness: 2  # generation may run two steps ahead
  scheduling_spec: ${actor.scheduling_spec}

actor:
  backend: fsdp:d4
  experiment_name: ${experiment_name}
  trial_name: ${trial_name}
  path: Qwen/Qwen2.5-1.5B-Instruct
  gradient_checkpointing: true
  ppo_n_minibatches: 2
  mb_spec:
    max_tokens_per_mb: 8192
  optimizer:
    lr: 5.0e-6
  kl_ctl: 0.0  # so no reference model is loaded
  use_decoupled_loss: true
  reward_norm: {mean_level: group, std_level: group, group_size: "${gconfig.n_samples}"}
  scheduling_spec:
    - {gpu: 1, cmd: python3 -m areal.infra.rpc.rpc_server}

sglang:
  model_path: ${actor.path}
  context_length: 4096
  mem_fraction_static: 0.8

# saver writes weights alone; recover writes what a run can go on from.
saver: {experiment_name: "${experiment_name}", trial_name: "${trial_name}", fileroot: "${cluster.fileroot}", freq_epochs: 1}
recover:
  mode: auto
  freq_secs: 1800
  experiment_name: ${experiment_name}
  trial_name: ${trial_name}
  fileroot: ${cluster.fileroot}
evaluator: {experiment_name: "${experiment_name}", trial_name: "${trial_name}", fileroot: "${cluster.fileroot}", freq_epochs: 1}
stats_logger: {experiment_name: "${experiment_name}", trial_name: "${trial_name}", fileroot: "${cluster.fileroot}"}
