"""The fixes that only the planner can work out."""
