"""One folder per trainer family: its keys, batch arithmetic and checks."""
