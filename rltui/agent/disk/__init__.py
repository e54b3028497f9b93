"""Reads and saves the files of the job's machine."""
