"""Frozen descriptions of a job and its machine, shared by every layer."""
