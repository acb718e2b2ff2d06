"""A file becomes a typed table."""
