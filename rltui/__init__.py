"""Plan, launch and diagnose RL post-training of language models from the terminal."""

__version__ = "0.1.0"
