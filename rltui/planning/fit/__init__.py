"""Searches for the settings that make a launch valid and fit in memory."""
