# Refusals that come without a traceback.
version: 1
rules:
  - id: hydra-unknown-key
    category: config
    ends_job: true
    match: {line: 'Could not override ''(?P<key>[^'']+)'''}
    title: The config has no key {key}
    cause: It is misspelt, or belongs to another release. Hydra adds a key only when it is written with a leading +.
    keys: ['{key}']
    fixes:
      - {text: 'Remove {key}', unset: ['{key}']}
      - {text: 'If your code reads it, write +{key}'}
    sources: [https://github.com/facebookresearch/hydra/blob/main/hydra/_internal/config_loader_impl.py]
    sample: |
      Could not override 'trainer.total_epoch'.
      To append to your config use +trainer.total_epoch=3

  - id: bad-arguments
    category: config
    fallback: true
    ends_job: true
    match: {line: '^\S+: error: (?P<problem>(?:the following arguments|unrecognized arguments|argument |ambiguous option|one of the arg).{0,200})'}
    title: The trainer refused its arguments
    cause: 'It said: {problem}'
    fixes: [{text: 'Correct the command: {problem}'}]
    sources: [https://docs.python.org/3/library/argparse.html#invalid-arguments]
    sample: |
      usage: train.py [-h] [--lr LR]
      train.py: error: unrecognized arguments: --learning_rate 1e-6
