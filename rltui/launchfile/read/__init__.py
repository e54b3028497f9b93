"""Follows a script to its trainer, and reports the faults met on the way."""
