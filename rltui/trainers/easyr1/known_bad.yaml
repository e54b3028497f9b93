# Versions that are known to fail with it. rltui/planning/checks/known_bad.yaml describes the fields.
version: 1
combinations:
  - id: easyr1-omegaconf-tuples
    when: {omegaconf: ">=2.4,<2.5"}
    trainers: [easyr1]
    severity: warning
    title: EasyR1's config doesn't load with the installed OmegaConf
    cause: From 2.4 it takes trainer.logger's type, Tuple[str], for exactly one name, and the default has two.
    fixes: [{text: Install OmegaConf 2.3, command: "pip install 'omegaconf<2.4'"}]
    sources: [https://github.com/hiyouga/EasyR1/blob/v0.3.2/verl/trainer/config.py]
