"""A model's shape, from its config.json or, failing that, from its name."""
