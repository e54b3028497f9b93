"""Start, stop and relaunch a job."""
