"""What a fit says: its terms, effects, predictions and rivals."""
