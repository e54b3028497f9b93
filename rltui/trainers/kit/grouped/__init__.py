"""The batch arithmetic of trainers that run in transformers' Trainer and generate groups of responses."""
