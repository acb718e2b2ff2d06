"""A module for each step. The types in its signature say which settings and which earlier steps it needs."""
