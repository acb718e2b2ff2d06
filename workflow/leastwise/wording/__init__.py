"""Numbers and names as readers see them, in figures and in text."""
