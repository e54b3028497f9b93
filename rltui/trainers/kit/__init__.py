"""What every trainer shares: finding the release, layering settings, running rules and searching for fixes."""
