"""The rules on an ms-swift job's values and keys."""
