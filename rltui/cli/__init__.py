"""Read arguments; start a screen or print a report."""
