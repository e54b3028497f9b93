"""What a script would do when it runs, found without running it."""
