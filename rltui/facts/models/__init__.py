"""A model's shape, from its config.json or, failing that, from its name."""

from rltui.facts.models.lookup import config_fault, find_model, model_folder

__all__ = ["config_fault", "find_model", "model_folder"]
