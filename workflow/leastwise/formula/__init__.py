"""The language of formulas and filters."""
