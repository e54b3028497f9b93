"""What SkyRL refuses."""
