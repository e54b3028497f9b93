"""The machine's GPUs, memory, limits and processes."""
