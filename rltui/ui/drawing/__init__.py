"""Pure functions from a frozen value and a width to lines of styled text."""
