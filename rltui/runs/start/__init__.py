"""From a plan to a running job."""
