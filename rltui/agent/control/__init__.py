"""Starts, reports on, retries and stops a run."""
