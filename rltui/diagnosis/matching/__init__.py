"""What a log is read with: the rules for known errors, and each trainer's log format."""
