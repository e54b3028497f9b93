"""One pass over a log: its steps, its errors and where it states the launch."""
