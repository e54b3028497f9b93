"""Reads and edits YAML and JSON, keeping comments and order."""
