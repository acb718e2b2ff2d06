"""The `leastwise` command: a thin layer over the same workflow."""
