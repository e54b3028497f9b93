"""What a launch or retry checks so that it destroys nothing and runs the right files."""
