"""Checks that are the same for every trainer, made against what it says it needs."""
