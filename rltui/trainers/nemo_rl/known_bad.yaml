# Versions that are known to fail with it. rltui/planning/checks/known_bad.yaml describes the fields.
version: 1
# Its workers build environments of their own, so the launching one says nothing of the engine or flash-attn.
separate_workers: true
