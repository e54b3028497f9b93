"""What TRL and X-R1 refuse, or silently get wrong."""
