"""What a run's numbers show: step time, lengths, and trouble that raises nothing."""
