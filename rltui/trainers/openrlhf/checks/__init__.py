"""What OpenRLHF refuses, or silently gets wrong."""
