"""Rebuild the bundled tables of each trainer's releases."""
