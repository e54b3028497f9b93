"""Changes a launch by changing only the text that wins."""
