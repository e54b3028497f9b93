"""Finds, samples and tokenizes a job's data."""
