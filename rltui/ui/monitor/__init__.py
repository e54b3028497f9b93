"""The screen that follows a run or a log."""
