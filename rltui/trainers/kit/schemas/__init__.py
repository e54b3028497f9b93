"""Readers of the settings that a trainer declares in its source."""
