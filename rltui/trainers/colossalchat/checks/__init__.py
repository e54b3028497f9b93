"""What ColossalChat refuses, or silently gets wrong."""
