"""Which processes are a run's job, and how it stands."""
