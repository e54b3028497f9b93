version: 1
rules:
  - id: tinyrl-no-spread
    category: config
    match: {message: 'a group of (?P<size>\d+) has no spread'}
    title: Groups of {size} are too small to rank
    cause: TinyRL scores each response against the others for its prompt.
    fixes:
      - {text: 'Raise {@samples_per_prompt}', set: {'@samples_per_prompt': '{double}'}, effect: experiment}
