"""Configs that Hydra composes from a trainer's own files, the user's files and the command's overrides.

A trainer describes its `Program` and each release's `StockConfigs`. It takes its layers from `layers.hydra_layers`, and
its findings on keys from `findings.HydraChecks`.
"""
