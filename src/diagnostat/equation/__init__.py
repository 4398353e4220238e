"""A model as one equation: its terms, effects and points."""
