# Versions that are known to fail with it. rltui/planning/checks/known_bad.yaml describes the fields.
version: 1
# It is started with `uv run --isolated`, so the launching environment says nothing of the engine or flash-attn.
separate_workers: true
