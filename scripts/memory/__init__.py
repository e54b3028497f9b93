"""Measure training memory with torch, on a CPU."""
