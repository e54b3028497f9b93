"""Print the accuracy figures of the manual."""
