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
      - {text: 'Add it with +, if your own code reads it', confirmed: false}
    sources: [https://github.com/facebookresearch/hydra/blob/main/hydra/_internal/config_loader_impl.py]
    sample: |
      Could not override 'trainer.total_epoch'.
      To append to your config use +trainer.total_epoch=3

  - id: bad-arguments
    category: config
    fallback: true
    ends_job: true
    match: {line: '^\S+(?: \S+)?: error: (?P<problem>(?:the following arguments|unrecognized arguments|argument |ambiguous option|one of the arg).{0,200})'}
    title: The trainer refused its arguments
    cause: 'It said: {problem}'
    fixes: [{text: 'Correct the command: {problem}'}]
    sources: [https://docs.python.org/3/library/argparse.html#invalid-arguments]
    sample:
      - |
        usage: train.py [-h] [--lr LR]
        train.py: error: unrecognized arguments: --learning_rate 1e-6
      - |
        usage: trl [-h] {dpo,env,grpo,kto,sft} ...
        TRL CLI: error: unrecognized arguments: --gpus 8

  - id: script-missing
    category: config
    role: warning
    match:
      - line: '^(?:\S*/)?(?:ba)?sh: (?P<path>\S+\.sh): No such file or directory'
      - line: 'can''t open file ''(?P<path>[^'']+)'': \[Errno 2\]'
    title: The script to run isn't there
    cause: >-
      {path} doesn't exist where the job starts. A job sent with `ray job submit` starts in its working_dir, or else in
      the folder where the head was started.
    fixes:
      - {text: 'Correct the path, or make it absolute and the same on every node'}
    sources: [https://docs.ray.io/en/latest/cluster/running-applications/job-submission/quickstart.html]
    sample:
      - |
        bash: scripts/launch.sh: No such file or directory
      - |
        python3: can't open file '/srv/train.py': [Errno 2] No such file or directory
