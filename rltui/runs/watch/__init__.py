"""Follows a run or a log as it grows."""
