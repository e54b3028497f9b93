"""Read and edit shell scripts and YAML without running them."""
