"""The checks, and what each finding does to the conclusion."""
