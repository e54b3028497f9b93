"""Submits, follows and cancels jobs on Ray and Slurm."""
