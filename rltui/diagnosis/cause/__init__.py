"""From the errors that a scan found to one root cause, in words."""
