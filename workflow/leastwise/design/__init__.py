"""The rows to fit, as blocks of columns."""
