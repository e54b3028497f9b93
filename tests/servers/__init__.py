"""Real servers on loopback, for the tests that need one. Each module has a fixture to import."""
