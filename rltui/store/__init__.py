"""Run folders and settings on disk."""
