"""Least squares by linear algebra."""
