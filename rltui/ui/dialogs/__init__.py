"""Questions and pages that open over a screen."""
