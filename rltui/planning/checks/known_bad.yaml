version: 1
combinations:
  - id: tensordict-too-old
    trainers: [verl, search-r1]
    when: {tensordict: "<=0.5.0", torch: ">=2.5"}
    severity: error
    title: tensordict is too old for the installed torch
    cause: It imports ForkingPickler from a torch module that no longer has it.
    fixes:
      - {text: Upgrade tensordict, command: pip install tensordict==0.6.2}
    sources: [https://github.com/verl-project/verl/pull/1898]
