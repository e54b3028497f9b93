"""What holds for a library, whichever trainer drives it."""
