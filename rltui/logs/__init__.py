"""Index and parse any source of log bytes."""
