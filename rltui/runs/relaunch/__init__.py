"""Starts a run again."""
