"""Typed results in the data's units. A figure that does not exist is None."""
