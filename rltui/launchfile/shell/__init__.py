"""The subset of bash that launch scripts use, parsed and evaluated without running anything."""
