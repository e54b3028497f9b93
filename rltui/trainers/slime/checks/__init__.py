"""The rules on a slime or miles job."""
