"""Bytes per GPU in each phase of a workload."""
