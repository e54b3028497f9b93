# Source: the prints of `grpo_train` and `validate` in nemo_rl/algorithms/grpo.py.
version: 1
trainers:
  nemo-rl: [nemo_rl, run_grpo, VllmGenerationWorker, PolicyWorker, Setting up compute cluster, Training Results]
launch: [examples/run_]
program: python examples/run_grpo.py --config {config}
program_frame: 'examples/run_\w+\.py'
config_line: 'Loaded configuration from: '
printed_config: "{'checkpointing':"
packages: [nemo-rl]
lines:
  - {kind: begins, pattern: '=+ Epoch (?P<epoch>\d{1,6})/(?P<epochs>\d{1,6}) =', literal: '==== Epoch ', recognizes: false}
  - {kind: begins, pattern: '={25} Step (?P<step>\d{1,9})/(?P<total>\d{1,9}) =', literal: '==== Step '}
  # In the printed config. Many recipes set far more epochs than this allows.
  - {kind: limit, pattern: '.*?\bmax_num_steps(?:'': |=)(?P<total>\d{1,12})', recognizes: false}
  - kind: value
    literal: '  • '
    pattern: ' *• (?P<name>[A-Z][\w ]+): (?P<value>-?\d+\.?\d*|nan|-?inf)(?:s| tokens| steps)?$'
    recognizes: false
  - kind: value
    literal: '  • '
    pattern: ' *• (?P<name>[a-z][\w/]+): (?P<value>\d+\.\d+)s \('
    name: 'timing/{}'
    recognizes: false
  - {kind: finished, pattern: 'Max number of steps has been reached|Timeout has been reached, stopping|Async GRPO training complete'}
series:
  reward: [Avg Reward, Avg Total Reward]
  length: [Mean Generation Length]
  loss: [Loss]
  validation: [Accuracy]
  step_time: [Total step time]
# The timers that lie side by side within a step. Others are parts of these.
phases:
  - timing/data_processing
  - timing/prepare_for_generation
  - timing/prepare_for_generation/total
  - timing/generation
  - timing/exposed_generation
  - timing/reward_calculation
  - timing/dynamic_sampling
  - timing/logprob_inference_prep
  - timing/policy_and_reference_logprobs
  - timing/advantage_calculation
  - timing/training_prep
  - timing/policy_training
  - timing/weight_sync
  - timing/checkpointing
# The functions on a stack that tell which phase an error was raised in.
frames:
  start-up: [init_policy, ':setup$']
  weight-sync: [refit]
  actor-update: ['policy_worker\S*:train$', 'Worker\w*\.train$']
