"""Write the generated pages and pictures."""
