# Sources: prime_rl/trainer/rl/train.py, prime_rl/orchestrator/orchestrator.py and prime_rl/entrypoints/rl.py.
version: 1
trainers:
  prime-rl:
    - 'prime_rl/'
    - 'uv run rl @'
    - 'Starting RL run'
    - 'Starting orchestrator'
    - 'Starting RL trainer'
    - 'Max Off-Policy'
    - 'Max. Off-Policy Level'
    - '| Mismatch KL'
launch: ['uv run rl ', 'rl @ ', prime_rl.entrypoints.rl]
commands: [{name: rl}]
packages: [prime-rl, verifiers]
lines:
  - kind: metrics
    pattern: '(?:[\d:]{8} +)?(?:SUCCESS +)?Step (?P<step>\d{1,12}) (?P<pairs>\|[^|]{1,30}\| Reward:? .+)'
    literal: '| Reward'
    pairs: pipes
  - kind: metrics
    pattern: '(?:\[\w+\]:)?(?:[\d:]{8} +)?(?:SUCCESS +)?Step (?P<step>\d{1,12}) (?P<pairs>\|[^|]{1,30}\| Loss:? .+\| Entropy.+)'
    literal: '| Entropy'
    pairs: pipes
  - kind: total
    pattern: '(?:\[\w+\]:)?(?:[\d:]{8})? *(?:INFO +)?Starting (?:training|orchestrator) loop \(max_steps=(?P<total>\d{1,12})\)'
    literal: ' loop (max_steps='
  - {kind: finished, pattern: '(?:[\d:]{8} +)?(?:SUCCESS +)?Orchestrator finished\.', literal: 'Orchestrator finished.'}
series:
  reward: [Reward]
  clipped: [Truncation]
  entropy: [Entropy]
  grad_norm: [Grad. Norm]
  loss: [Loss]
  step_time: [Time]
  gpu_memory: [Peak Mem.]
