"""What NeMo-RL refuses, or silently gets wrong."""
