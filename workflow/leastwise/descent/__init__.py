"""Least squares by training one neuron."""
