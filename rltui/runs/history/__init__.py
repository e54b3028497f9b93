"""The runs that were started, and what became of them."""
