"""What verl refuses, or silently gets wrong."""
