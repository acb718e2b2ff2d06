"""A table and a formula become a design matrix."""
