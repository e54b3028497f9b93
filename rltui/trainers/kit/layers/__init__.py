"""The places where settings are written."""
