"""The screen that edits a launch."""
