"""Everything slow that a plan needs, gathered once."""
