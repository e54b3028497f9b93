"""Recovers a launch from what its job printed."""
