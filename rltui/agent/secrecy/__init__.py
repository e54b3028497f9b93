"""What is secret, and how it is kept out of output and records."""
