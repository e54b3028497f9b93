"""From log events to a root cause and its fixes."""
