"""Reads a damaged or pasted script as it was meant."""
