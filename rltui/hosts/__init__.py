"""Read files and run commands, here or over SSH."""
