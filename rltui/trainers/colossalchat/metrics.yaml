# Sources: coati/trainer/base.py and ppo.py, and coati/distributed/grpo_consumer.py.
version: 1
trainers:
  colossalchat: [coati, colossalai, ColossalAI, GRPOConsumer, SimpleProducer, Collect steps, Sample_utilization]
launch: [colossalai run, train_prompts.py, train_ppo.py, rl_example.py]
commands: [{name: colossalai, launches_with: run}]
packages: [colossalai]
lines:
  - {kind: postfix, pattern: 'Train epoch(?: \[[\d/]+\])?: 100%(?P<pairs>.+, reward=[^,]+\])$', literal: ', reward=', pairs: postfix}
  - {kind: bar, pattern: 'Episode \[(?P<epoch>\d{1,6})/(?P<epochs>\d{1,6})\]:', recognizes: false}
  - {kind: bar, pattern: 'Episodes: ', recognizes: false}
  - kind: value
    pattern: '(?P<name>Loss|Reward|format Reward|Acc Reward|Advantages|Response Length|Sample_utilization|Overlength samples ratio|Entropy|KL): (?P<value>-?\d+\.\d{4}|nan|-?inf)$'
    literal: ['Loss: ', 'Reward: ', 'Advantages: ', 'Length: ', 'utilization: ', 'samples ratio: ', 'Entropy: ', 'KL: ']
    recognizes: false
series:
  reward: [Reward, reward]
  length: [Response Length]
  clipped: [Overlength samples ratio]
  entropy: [Entropy]
  kl: [KL]
  loss: [Loss]
# The functions on a stack that tell which phase an error was raised in.
frames:
  weight-sync: [sync_model_weights]
  actor-update: ['(?:ppo|grpo)\.py:_?training_step']
  log-probs: ['make_experience(?![\s\S]*:generate)']
